#!/usr/bin/env python3
"""Shows how costs grow with the size of a suite or a program, in CPU time under the model.

Usage: large_suites.py BUILD [one-test] [ctest] [commands] [model]
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def run(*command: str | Path, status: int = 0, **variables: str | Path) -> Cost:
    """Returns what the command and all that it started have used."""
    settings = {"WARPCHECK_BACKEND": "model", "WARPCHECK_THREADS": "1", **variables}
    environment = {**os.environ, **{name: str(value) for name, value in settings.items()}}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(ended), command)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def least(rounds: int, *tasks: Callable[[], Cost]) -> list[Cost]:
    """The least cost of each task. They take turns, so that all meet the same load."""
    return [min(costs) for costs in zip(*([task() for task in tasks] for _ in range(rounds)))]


def show(what: str, values: Sequence[float], unit: str) -> None:
    small, large = values
    print(f"{what:58} {small:9.3f} {unit:3} {large:9.3f} {unit:3} {large / small:6.2f}", flush=True)


def show_time(what: str, costs: Sequence[Cost]) -> None:
    show(what, [cost.seconds for cost in costs], "s")


class Suite:
    """large_suite.cc with some number of tests, and a folder for what they save."""

    def __init__(self, build: Path, scratch: Path, tests: int) -> None:
        self.program = build / "tests/perf/large_suite"
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.names = [f"Shapes/Transpose.KeepsItsBaseline/Case{i}" for i in range(tests)]
        self.variables = {"SUITE_TESTS": str(tests), "WARPCHECK_EXPECTATIONS": str(self.folder)}

    def run(self, *flags: str, status: int = 0, **variables: str | Path) -> Cost:
        return run(self.program, *flags, status=status, **self.variables, **variables)

    def ctest(self, **variables: str | Path) -> Cost:
        lines = (f"add_test({n} [[{self.program}]] --gtest_filter={n})\n" for n in self.names)
        (self.folder / "CTestTestfile.cmake").write_text("".join(lines))
        return run("ctest", "--test-dir", self.folder, status=0, **self.variables, **variables)


def one_test(build: Path, scratch: Path) -> None:
    suite = Suite(build, scratch, 10_000)
    suite.run(WARPCHECK_UPDATE="force")
    only = f"--gtest_filter={suite.names[5_000]}"
    costs = least(
        15,
        lambda: suite.run(only, SUITE_UNCHECKED="1"),
        lambda: suite.run(only, WARPCHECK_RESULTS=suite.folder / "results"),
    )
    show_time("one test of 10,000: no baseline, baseline and results", costs)


def ctest(build: Path, scratch: Path) -> None:
    suites = [Suite(build, scratch, tests) for tests in (100, 1_000)]

    def compare(what: str, task: Callable[[Suite], Cost], rounds: int = 1) -> list[Cost]:
        costs = least(rounds, lambda: task(suites[0]), lambda: task(suites[1]))
        show_time(f"100 and 1,000 tests: {what}", costs)
        return costs

    compare("CTest, no baselines", lambda s: s.ctest(SUITE_UNCHECKED="1"))
    compare("CTest, recording", lambda s: s.ctest(WARPCHECK_UPDATE="force"))
    compare("CTest, with results", lambda s: s.ctest(WARPCHECK_RESULTS=s.folder / "results"))
    sizes = [sum(f.stat().st_size for f in (s.folder / "results").iterdir()) for s in suites]
    show("100 and 1,000 tests: the size of those results", [size / 2**20 for size in sizes], "MiB")
    command = build / "bin/warpcheck"
    costs = compare("report on them", lambda s: run(command, "report", s.folder / "results"), 3)
    show("100 and 1,000 tests: its peak memory", [cost.peak_mib for cost in costs], "MiB")
    compare("CTest, updating", lambda s: s.ctest(WARPCHECK_UPDATE="force", SUITE_REGRESSED="1"))


def commands(build: Path, scratch: Path) -> None:
    suites = [Suite(build, scratch, tests) for tests in (1_000, 10_000)]
    for suite in suites:
        suite.run(WARPCHECK_UPDATE="force", WARPCHECK_RESULTS=suite.folder / "good")
        suite.run(status=1, SUITE_REGRESSED="1", WARPCHECK_RESULTS=suite.folder / "regressed")
        suite.run(status=1, SUITE_BROKEN="1", WARPCHECK_RESULTS=suite.folder / "failed")

    def compare(what: str, command: str, *results: str) -> None:
        paths = [[suite.folder / each for each in results] for suite in suites]
        costs = [run(build / "bin/warpcheck", command, *each, "--exit-zero") for each in paths]
        show_time(f"1,000 and 10,000 tests: {what}", costs)

    compare("diff, all failed", "diff", "good", "failed")
    compare("diff, all regressed", "diff", "good", "regressed")
    compare("report, all regressed", "report", "regressed")
    compare("accept, all regressed", "accept", "regressed")


def model(build: Path, _: Path) -> None:
    run("cmake", "--build", build, "--target", "large_program_1000")
    few, many = (build / f"tests/perf/large_program_{kernels}" for kernels in (100, 1000))
    costs = least(5, lambda: run(few, "kernels"), lambda: run(many, "kernels"))
    show_time("100 and 1,000 kernels: launching each", costs)
    costs = least(
        3, lambda: run(few, "allocations", "20000"), lambda: run(few, "allocations", "200000")
    )
    show_time("20,000 and 200,000 allocations", costs)


def main() -> None:
    parts = {"one-test": one_test, "ctest": ctest, "commands": commands, "model": model}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(sys.argv[1]).resolve(), Path(scratch))


if __name__ == "__main__":
    main()
