#!/usr/bin/env python3
"""Checks that taking the swizzle out of a kernel fails its baseline, on the right lines.

The test must measure the kernel without its swizzle if UNSWIZZLED is set in the environment. Its
failure must then list the lines of the source that have the tag, and no others.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77  # CTest's SKIP_RETURN_CODE.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("test", help="its name for --gtest_filter; it may be disabled")
    parser.add_argument("source", type=Path)
    parser.add_argument("--tag", default="blamed")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:

        def run(status: int, update: str = "0", **environment: str) -> str:
            command = [arguments.program, f"--gtest_filter={arguments.test}"]
            command += ["--gtest_also_run_disabled_tests", f"--warpcheck_expectations={folder}"]
            command += ["--warpcheck_baseline=strict", f"--warpcheck_update={update}"]
            done = subprocess.run(
                command, env=os.environ | environment, capture_output=True, text=True, check=False
            )
            if done.returncode != status:
                sys.exit(
                    f"{done.stdout}{done.stderr}Its status is {done.returncode}, not {status}."
                )
            return done.stdout

        if "[  SKIPPED ]" in run(status=0, update="force"):
            sys.exit(SKIPPED)
        run(status=0)
        failure = run(status=1, UNSWIZZLED="1")

    print(failure)
    lines = enumerate(arguments.source.read_text().splitlines(), start=1)
    tagged = {number for number, line in lines if line.endswith(f"// warpcheck: {arguments.tag}")}
    place = rf"^    .*\b{re.escape(arguments.source.name)}:(\d+)"
    listed = {int(number) for number in re.findall(place, failure, re.MULTILINE)}
    if "regressed" not in failure or not tagged or listed != tagged:
        sys.exit(f"Expected a regression at lines {sorted(tagged)}, but saw {sorted(listed)}.")


if __name__ == "__main__":
    main()
