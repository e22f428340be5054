#!/usr/bin/env python3
"""Times nvcc on a gMock test with and without warpcheck's header. Usage: header_cost.py BUILD."""

from __future__ import annotations

import json
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 5
SOURCE = """
#include <gmock/gmock.h>
#ifdef WITH_WARPCHECK
#include <warpcheck/warpcheck.h>
#endif

__global__ void fill(int* out) { out[threadIdx.x] = 1; }

TEST(Fill, Launches) {
  fill<<<1, 32>>>(nullptr);
  EXPECT_THAT(cudaGetLastError(), testing::Eq(cudaSuccess));
}
"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: list[str]) -> float:
    before = children_seconds()
    subprocess.run(command, check=True)
    return children_seconds() - before


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    entries = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    demo = shlex.split(next(e["command"] for e in entries if e["file"].endswith("demo/demo.cu")))

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "test.cu")
        source.write_text(SOURCE)
        command = [*demo[: demo.index("-c")], "-c", str(source), "-o", f"{folder}/test.o"]
        pairs = [
            (cpu_seconds(command), cpu_seconds([*command, "-DWITH_WARPCHECK"]))
            for _ in range(ROUNDS)
        ]

    plain, included = (statistics.median(times) for times in zip(*pairs))
    percent = 100 * (included / plain - 1)
    print(f"gMock alone {plain:.2f} s, with warpcheck {included:.2f} s of CPU time")
    print(f"{percent:+.1f}%")


if __name__ == "__main__":
    main()
