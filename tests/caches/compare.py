"""Compares the simulated caches with the record of a GPU, and prints the errors as Markdown.

With no GLOB it runs the whole corpus, and fails unless enough of the held-out cases are close. With
globs it runs just those cases, and fails unless all are close. Either way each pair must be in the
order that it has on the GPU.
"""

from __future__ import annotations

import argparse
import csv
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

L2 = "l2_read_transactions"
DRAM = "dram_read_transactions"
CLOSE = 0.25
WANTED_SHARES = {L2: 0.75, DRAM: 0.85}
# A GPU reads some hundreds of sectors for an empty kernel, so smaller counts are compared with this.
FLOOR = 2048

Rows = dict[str, list[dict[str, str]]]


@dataclass
class Case:
    name: str
    is_held_out: bool
    worse_by: str
    gpu: dict[str, float]
    simulated: dict[str, float]

    def error(self, metric: str) -> float:
        return (self.simulated[metric] - self.gpu[metric]) / max(self.gpu[metric], FLOOR)

    def is_close(self, metric: str) -> bool:
        return abs(self.error(metric)) <= CLOSE


def read_rows(text: str) -> Rows:
    rows: Rows = defaultdict(list)
    for row in csv.DictReader(line for line in text.splitlines() if not line.startswith("#")):
        rows[row["case"]].append(row)
    return rows


def medians(runs: list[dict[str, str]]) -> dict[str, float]:
    return {metric: statistics.median(int(run[metric]) for run in runs) for metric in (L2, DRAM)}


def simulate(recorder: str, glob: str) -> Rows:
    variables = {k: v for k, v in os.environ.items() if not k.startswith("WARPCHECK_")}
    variables.update(WARPCHECK_BACKEND="model", WARPCHECK_ARCH="sm_90")
    return read_rows(subprocess.check_output([recorder, "1", glob], env=variables, text=True))


def print_cases(cases: list[Case]) -> None:
    print("| Case | Held out | L2 on the GPU | Error | DRAM on the GPU | Error |")
    print("|---|---|--:|--:|--:|--:|")
    for case in cases:
        cells = " | ".join(f"{case.gpu[m]:,.0f} | {case.error(m):+.0%}" for m in (L2, DRAM))
        print(f"| `{case.name}` | {'yes' if case.is_held_out else ''} | {cells} |")
    print()


def check_shares(title: str, cases: list[Case], wanted: dict[str, float]) -> bool:
    passes = True
    for metric in (L2, DRAM):
        close = sum(case.is_close(metric) for case in cases)
        median = statistics.median(abs(case.error(metric)) for case in cases)
        print(
            f"- {title}, `{metric}`: {close} of {len(cases)} are within {CLOSE:.0%}, "
            f"and the median error is {median:.1%}."
        )
        passes &= close >= wanted.get(metric, 0) * len(cases)
    return passes


def check_pairs(cases: list[Case]) -> bool:
    pairs = [(good, bad) for good, bad in zip(cases, cases[1:]) if bad.worse_by]
    print("\n| Good | Bad | Metric | Ratio on the GPU | Simulated |\n|---|---|---|--:|--:|")
    in_order = 0
    for good, bad in pairs:
        metric = bad.worse_by
        on_gpu = bad.gpu[metric] / max(good.gpu[metric], FLOOR)
        simulated = bad.simulated[metric] / max(good.simulated[metric], FLOOR)
        in_order += on_gpu > 1 and simulated > 1
        level = "L2" if metric == L2 else "DRAM"
        print(f"| `{good.name}` | `{bad.name}` | {level} | {on_gpu:.2f} | {simulated:.2f} |")
    print(f"\n{in_order} of {len(pairs)} pairs are in the right order.")
    return in_order == len(pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorder")
    parser.add_argument("globs", nargs="*", metavar="GLOB", help="it must not split a pair")
    arguments = parser.parse_args()

    record = read_rows(Path(__file__).with_name("h100.csv").read_text())
    cases = [
        Case(
            name,
            runs[0]["set"] == "held_out",
            runs[0]["worse_by"],
            medians(record[name]),
            medians(runs),
        )
        for glob in arguments.globs or ["*"]
        for name, runs in simulate(arguments.recorder, glob).items()
    ]
    print_cases(cases)
    if arguments.globs:
        are_close = check_shares("Chosen", cases, {L2: 1, DRAM: 1})
    else:
        check_shares("Tuning", [case for case in cases if not case.is_held_out], {})
        held_out = [case for case in cases if case.is_held_out]
        are_close = check_shares("Held out", held_out, WANTED_SHARES)
    return 0 if check_pairs(cases) and are_close else 1


if __name__ == "__main__":
    sys.exit(main())
