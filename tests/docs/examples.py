"""Holds the C++ examples of the README and the docs to what they say.

  examples.py extract FOLDER                 writes each one to FOLDER, and prints the files' names
  examples.py run NAME PROGRAM               runs one that has been built
  examples.py change NAME PROGRAM CHANGED    runs its changed copy, against the original's baselines
  examples.py links                          checks the links between the pages

Every C++ block is a whole program, and has a comment before it: `<!-- example: NAME.cu -->`. If a
block marked `<!-- output: NAME.cu -->` follows, the program must fail and print that. Otherwise it
must pass. `<!-- output: NAME.cu, where "OLD" becomes "NEW" -->` gives what a changed copy prints
under the model. In an output, a path under /src stands for any. The model tries its cures and a
GPU can't, so an output of one holds the other to all but the words after its last diagnosis.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (\w+): ([^\n]+) -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
CHANGE = re.compile(r'(\S+), where "(.*)" becomes "(.*)"')


def blocks(wanted: str) -> dict[str, str]:
    found = {}
    for page in PAGES:
        for role, name, language, text in BLOCK.findall(page.read_text()):
            if language in {"cpp", "cuda"} and role != "example":
                sys.exit(f"{page}: a C++ block lacks its <!-- example: NAME.cu --> comment.")
            if role == wanted:
                found[name] = text
    return found


def extract(folder: Path) -> None:
    examples = blocks("example")
    for change in filter(None, map(CHANGE.fullmatch, blocks("output"))):
        name, old, new = change.groups()
        examples[f"changed/{name}"] = examples[name].replace(old, new)
    for name, text in examples.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
    print(";".join(examples), end="")


def without_backend(text: str) -> str:
    return re.sub(r"\((gpu|trace|model): [^)]*\)|a (gpu|trace|model) Profile", "", text)


def expect(program: str, failure: str | None, **variables: str) -> None:
    """Requires the program to fail with this output, or without one to pass."""
    environment = {**os.environ, **variables}
    done = subprocess.run([program], env=environment, capture_output=True, text=True, check=False)
    print(done.stdout, done.stderr)
    if done.returncode != (0 if failure is None else 1):
        sys.exit(f"{program} ended with status {done.returncode}.")
    if failure and ("(gpu: " in failure) != ("(gpu: " in done.stdout):
        failure = re.sub(r": [^\n]*\n\Z", ": ", failure)
    pattern = ".+".join(map(re.escape, re.split(r"/src/[\w./]+", without_backend(failure or ""))))
    if not re.search(pattern, without_backend(done.stdout)):
        sys.exit(f"{program} did not print what the page shows:\n{failure}")


def run(name: str, program: str) -> None:
    # An example with a baseline has none yet, as a reader's would not.
    variables = {"WARPCHECK_BASELINE": "regressions"}
    # An example that needs hardware counters, or addresses, runs under the backend that has them.
    backend, example = os.environ.get("WARPCHECK_BACKEND"), blocks("example")[name]
    if backend == "trace" and "dram_" in example:
        variables["WARPCHECK_BACKEND"] = "gpu"
    elif backend == "gpu" and ".Buffer(" in example:
        variables["WARPCHECK_BACKEND"] = "trace"
    expect(program, blocks("output").get(name), **variables)


def run_changed(name: str, program: str, changed: str) -> None:
    (failure,) = (text for key, text in blocks("output").items() if key.startswith(f"{name},"))
    with tempfile.TemporaryDirectory() as folder:
        model = {
            "WARPCHECK_BACKEND": "model",
            "WARPCHECK_ARCH": "sm_90",
            "WARPCHECK_EXPECTATIONS": folder,
        }
        expect(program, None, WARPCHECK_UPDATE="force", **model)
        expect(changed, failure, **model)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links() -> None:
    broken = []
    for page in PAGES:
        prose = BLOCK.sub("", page.read_text())
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            path = page.parent / target if target else page
            if not path.exists() or (
                anchor and path.suffix == ".md" and anchor not in anchors(path)
            ):
                broken.append(f"{page.name}: {target}#{anchor}")
    if broken:
        sys.exit("Broken links:\n" + "\n".join(broken))


if __name__ == "__main__":
    verb, *arguments = sys.argv[1:]
    if verb == "extract":
        extract(Path(*arguments))
    elif verb == "run":
        run(*arguments)
    elif verb == "change":
        run_changed(*arguments)
    elif verb == "links":
        links()
    else:
        sys.exit(__doc__)
