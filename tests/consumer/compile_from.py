"""A compiler launcher that runs the rest of its command in another folder.

Usage: compile_from.py FOLDER COMMAND...

ccache knows a compilation by its paths relative to the current folder. From the right one, a copy
of the checkout gets the objects that the checkout's own build has left in the cache.
"""

import os
import sys


def main() -> None:
    folder, *command = sys.argv[1:]
    for i, word in enumerate(command):
        if word in {"-o", "-MF"}:
            command[i + 1] = os.path.abspath(command[i + 1])
    os.chdir(folder)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
