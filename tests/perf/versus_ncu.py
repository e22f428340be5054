#!/usr/bin/env python3
"""Times warpcheck beside Nsight Compute, on the same kernel and GPU. Usage: versus_ncu.py BUILD."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

INSTRUMENTED = "smsp__sass_sectors_mem_global.sum,smsp__sass_inst_executed_op_global_ld.sum"
HARDWARE = "l1tex__data_bank_reads.sum,dram__sectors_read.sum"


def ncu(metrics: str) -> list[str]:
    return ["ncu", "--clock-control", "none", "--metrics", metrics]


def run(command: list[str], backend: str) -> str:
    environment = {**os.environ, "WARPCHECK_BACKEND": backend}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0 or "n/a" in done.stdout:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}{done.stderr}")
    return done.stdout


def each_ms(command: list[str], backend: str) -> float:
    return float(re.findall(r"ms_each (\S+)", run(command, backend))[0])


def process_ms(command: list[str], backend: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        run(command, backend)
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(3))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1])
    repeat = str(build / "tests/perf/repeat_kernel")
    one_test = [str(build / "examples/demo/warpcheck_demo"), "--gtest_filter=*.WithPadding"]
    print(run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], "off"))

    gpu_process = process_ms(one_test, "gpu")
    rows = [
        (
            "each further Measure, against ncu",
            each_ms([repeat, "measure", "1000"], "gpu"),
            each_ms([*ncu(INSTRUMENTED), repeat, "plain", "1000"], "off"),
        ),
        (
            "a one-test process, against ncu",
            gpu_process,
            process_ms([*ncu(INSTRUMENTED), *one_test], "off"),
        ),
        (
            "bank_reads and DRAM, against ncu",
            each_ms([repeat, "measure", "30", "bank_reads", "dram_read_transactions"], "gpu"),
            each_ms([*ncu(HARDWARE), repeat, "plain", "30"], "off"),
        ),
        (
            "a one-test process, model against GPU",
            process_ms(one_test, "model"),
            gpu_process,
        ),
    ]
    for name, ours, theirs in rows:
        print(f"{name:38} {ours:8.2f} ms {theirs:8.2f} ms  {ours / theirs:.3f}")


if __name__ == "__main__":
    main()
