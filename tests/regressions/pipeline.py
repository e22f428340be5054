#!/usr/bin/env python3
"""Checks that a baseline catches and places each edit of pipeline.cu. Usage: pipeline.py PROGRAM"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".cu").read_text()
REGRESSED = "regressed: it is worse than its baseline"
OCCUPANCY = r"\n  theoretical_occupancy:\n    gather<"

# For each seed: the verdict, the text of the first line to be blamed if any, and a pattern.
SEEDS = {
    "hidden": (REGRESSED, "x += in[i * stride]", r"(?s)others are worse.*\(better\):\n    scale<"),
    "registers": (REGRESSED, None, OCCUPANCY),
    "shared": (REGRESSED, None, OCCUPANCY),
    "grid": (REGRESSED, None, "The grid of gather<.* has collapsed"),
    "atomic": (REGRESSED, "atomicAdd(", "this access is new"),
    "second read": (REGRESSED, "in[i ^ 1024]", "this access is new"),
    "copy": (REGRESSED, None, "bytes_copied +0 +32,768"),
    "memset": (REGRESSED, None, "bytes_set +0 +32,768"),
    "host memory": (REGRESSED, "x += in[i * stride]", "host_memory_arguments:\n    gather<"),
    "counter": ("has metrics that its baseline lacks", None, "bank_reads +not listed"),
    "footprint": ("has metrics that its baseline lacks", None, "load_footprint +not listed"),
    "size": ("changed: it differs", None, "Only the size of the launch changed"),
}
# Each backend on a GPU lacks one of those metrics, and must say so.
REFUSALS = {
    ("trace", "counter"): "bank_reads is a hardware counter, and the trace backend reads none",
    ("gpu", "footprint"): "Footprints need addresses, which the gpu backend does not see",
}


def run(folder: str, seed: str, update: str = "0") -> subprocess.CompletedProcess[str]:
    command = [sys.argv[1], f"--warpcheck_expectations={folder}", f"--warpcheck_update={update}"]
    command.append("--warpcheck_baseline=strict")
    variables = {**os.environ, "SEED": seed}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def is_caught(backend: str, seed: str, output: str) -> bool:
    if refusal := REFUSALS.get((backend, seed)):
        return refusal in output
    verdict, guilty, pattern = SEEDS[seed]
    if seed == "host memory" and backend == "gpu":
        guilty = None  # Without addresses, only the kernel is known.
    line = SOURCE[: SOURCE.index(guilty)].count("\n") + 1 if guilty else None
    blamed = re.search(r"(?m)^    \S.*?  pipeline\.cu:(\d+)  ", output)
    first = int(blamed[1]) if blamed else None
    return verdict in output and first == line and re.search(pattern, output) is not None


def main() -> None:
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        recorded = run(folder, "", update="force")
        if recorded.returncode != 0:
            sys.exit(recorded.stdout + recorded.stderr)
        (file,) = Path(folder).rglob("*.toml")
        backend = "gpu" if file.parent == Path(folder) else file.parent.name
        text = file.read_text()
        harmless = run(folder, "harmless"), run(folder, "harmless", update="force")
        if any(each.returncode != 0 for each in harmless) or file.read_text() != text:
            sys.exit(f"{harmless[0].stdout}New names and a few more registers were not harmless.")
        for seed in SEEDS:
            done = run(folder, seed)
            caught = done.returncode == 1 and is_caught(backend, seed, done.stdout)
            print(f"caught   {seed}" if caught else f"MISSED   {seed}\n{done.stdout}{done.stderr}")
            missed += not caught
    sys.exit(missed != 0)


if __name__ == "__main__":
    main()
