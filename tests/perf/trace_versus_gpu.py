#!/usr/bin/env python3
"""Times the trace backend beside the gpu backend, on one GPU. Usage: trace_versus_gpu.py BUILD."""

from __future__ import annotations

import sys
from pathlib import Path

from versus_ncu import each_ms, process_ms, run


def large_kernels(command: list[str], backend: str) -> dict[str, tuple[float, float]]:
    """The milliseconds of each kernel when it is only launched, and when it is measured."""
    rows = [line.split() for line in run(command, backend).splitlines()]
    return {name: (float(plain), float(measured)) for name, plain, measured in rows}


def show(name: str, trace: float, gpu: float, remark: str = "") -> None:
    print(f"{name:32} {trace:9.3f} ms {gpu:9.3f} ms  {trace / gpu:.2f}  {remark}".rstrip())


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1])
    one_test = [str(build / "examples/demo/warpcheck_demo"), "--gtest_filter=*.WithPadding"]
    repeat = [str(build / "tests/perf/repeat_kernel"), "measure", "1000"]
    large = [str(build / "tests/perf/large_kernels")]
    footprints = ["load_footprint", "store_footprint"]
    print(run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], "off"))
    print(f"{'':32} {'trace':>12} {'gpu':>12}")

    show("a one-test process", process_ms(one_test, "trace"), process_ms(one_test, "gpu"))
    each = each_ms(repeat, "gpu")
    show("each further Measure", each_ms(repeat, "trace"), each)
    show("the same, with footprints", each_ms(repeat + footprints, "trace"), each)
    counted = large_kernels(large, "gpu")
    for name, (plain, traced) in large_kernels(large + footprints, "trace").items():
        gpu = counted[name][1]
        slowdowns = f"{traced / plain:.0f} and {gpu / plain:.0f} times the unpatched kernel"
        show(f"{name}, with footprints", traced, gpu, slowdowns)


if __name__ == "__main__":
    main()
