#!/usr/bin/env python3
"""Checks warpcheck's counts for every reference kernel against Nsight Compute's, on Hopper.

  tools/compare_with_ncu.py FOLDER --run build/dev/tests/selftest/run_workloads
      measures on the GPU with both tools, keeps their output in FOLDER, and compares it
  tools/compare_with_ncu.py FOLDER
      compares what FOLDER holds, which needs no GPU

Exits with 0 if all values are equal, 1 if one differs or is missing, and 2 on any other error.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NCU_OUTPUT = "ncu.csv"
LAUNCH_ORDER = "workloads.txt"


@dataclass(frozen=True)
class Quantity:
    """A field summed over some of a Profile's sites, and the ncu metrics that add up to it."""

    space: str
    kind: str | None
    field: str
    ncu_metrics: tuple[str, ...]
    mechanisms: tuple[str, ...] = ("plain", "cp.async")
    counter: str | None = None  # One of the Profile's hardware counters, which adds to the sites.

    def __str__(self) -> str:
        lead = self.mechanisms[0] if len(self.mechanisms) == 1 else self.space
        return " ".join(word for word in (lead, self.kind, self.field) if word)

    def in_profile(self, profile: dict[str, Any]) -> int | None:
        def covers(access: dict[str, Any]) -> bool:
            return (
                access["space"] == self.space
                and self.kind in (None, access["kind"])
                and access.get("mechanism", "plain") in self.mechanisms
            )

        counted = profile["counters"].get(self.counter) if self.counter else 0
        if counted is None or any(map(covers, profile["gaps"])):
            return None
        priced = [site for site in profile["sites"] if site.get("priced", True)]
        sites = profile["sites"] if self.field == "requests" else priced
        return int(counted) + sum(int(site[self.field]) for site in sites if covers(site))

    def in_ncu(self, row: dict[str, str]) -> int | None:
        try:
            return sum(int(row[metric].replace(",", "")) for metric in self.ncu_metrics)
        except (KeyError, ValueError):
            return None


def hardware(space: str, kind: str, field: str, counter: str | None = None) -> Quantity:
    unit = "requests" if field == "requests" else "sectors"
    operations = {"load": ["ld"], "store": ["st"], "atomic": ["atom", "red"]}[kind]
    names = (f"l1tex__t_{unit}_pipe_lsu_mem_{space}_op_{op}.sum" for op in operations)
    return Quantity(space, kind, field, tuple(names), counter=counter)


def source_level(space: str, field: str, metric: str) -> Quantity:
    return Quantity(space, None, field, (metric,), ("plain", "cp.async", "wgmma"))


def tma(kind: str, field: str, metric: str) -> Quantity:
    counter = None if field == "requests" else f"tma_{kind}_transactions"
    return Quantity("global", kind, field, (metric,), ("TMA",), counter)


QUANTITIES = [
    hardware("global", "load", "requests"),
    hardware("global", "load", "transactions"),
    hardware("global", "store", "requests"),
    hardware("global", "store", "transactions"),
    hardware("global", "atomic", "requests"),
    hardware("global", "atomic", "transactions", counter="global_atomic_collisions"),
    hardware("local", "load", "transactions"),
    hardware("local", "store", "transactions"),
    source_level("global", "transactions", "memory_l2_theoretical_sectors_global"),
    source_level("global", "ideal_transactions", "memory_l2_theoretical_sectors_global_ideal"),
    source_level("global", "lines", "memory_l1_tag_requests_global"),
    source_level("shared", "transactions", "memory_l1_wavefronts_shared"),
    source_level("shared", "ideal_transactions", "memory_l1_wavefronts_shared_ideal"),
    tma("load", "requests", "smsp__sass_inst_executed_op_tma_ld.sum"),
    tma("load", "transactions", "l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld.sum"),
    tma("store", "requests", "smsp__sass_inst_executed_op_tma_st.sum"),
    tma("store", "transactions", "l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_st.sum"),
    Quantity(
        "shared",
        "load",
        "transactions",
        ("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_gmma.sum",),
        ("wgmma",),
    ),
]

# L1's counter misses the sectors that cp.async.cg fetches twice. `global transactions` has them.
NOT_COMPARABLE = {("async_padded", "global load transactions")}


@dataclass(frozen=True)
class Comparison:
    workload: str
    quantity: Quantity
    ours: int | None
    theirs: int | None

    @property
    def equal(self) -> bool:
        return self.ours is not None and self.ours == self.theirs

    def __str__(self) -> str:
        ours, theirs = ("missing" if n is None else f"{n:,}" for n in (self.ours, self.theirs))
        return f"{self.workload}: {self.quantity}: warpcheck {ours}, ncu {theirs}"


def collect(folder: Path, program: Path, ncu: str) -> None:
    """Runs the workloads twice: in one process under warpcheck, and in one under ncu."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / NCU_OUTPUT).unlink(missing_ok=True)

    def run(command: list[str | Path], backend: str) -> bytes:
        environment = {**os.environ, "WARPCHECK_BACKEND": backend, "LC_ALL": "C"}
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout

    (folder / LAUNCH_ORDER).write_bytes(run([program, folder], "gpu"))
    metrics = ",".join(name for quantity in QUANTITIES for name in quantity.ncu_metrics)
    # None of these metrics depends on the clocks or on what the caches hold.
    options = "--clock-control none --cache-control none --csv --page raw --print-units base"
    log = folder / NCU_OUTPUT
    try:
        run([ncu, *options.split(), "--metrics", metrics, "--log-file", log, program], "off")
    except subprocess.CalledProcessError as error:
        said = log.read_text().strip() if log.exists() else ""
        raise ValueError(f"ncu exited with {error.returncode}. {said}") from error


def read_launches(path: Path) -> list[dict[str, str]]:
    """One row for each launch, without ncu's log messages and its row of units."""
    lines = [line for line in path.read_text().splitlines() if line.startswith('"')]
    return [row for row in csv.DictReader(lines, restval="") if row["ID"]]


def compare(workload: str, profile: dict[str, Any], row: dict[str, str]) -> list[Comparison]:
    if profile["origin"]["backend"] != "gpu":
        raise ValueError(f"{workload} was not measured on a GPU. Collect again, with --run.")
    kernel = profile["kernels"][0]["name"].partition("<")[0]
    if kernel not in row["Kernel Name"]:
        raise ValueError(f"{workload} ran {kernel}, but ncu saw {row['Kernel Name']} in its place.")
    return [
        Comparison(workload, quantity, quantity.in_profile(profile), quantity.in_ncu(row))
        for quantity in QUANTITIES
        if (workload, str(quantity)) not in NOT_COMPARABLE
    ]


def report(folder: Path) -> bool:
    """Prints the summary, and returns whether all values are equal."""
    workloads = (folder / LAUNCH_ORDER).read_text().split()
    launches = read_launches(folder / NCU_OUTPUT)
    if not workloads or len(launches) != len(workloads):
        raise ValueError(
            f"ncu saw {len(launches)} launches for {len(workloads)} workloads. "
            f"Read its messages in {folder / NCU_OUTPUT}."
        )
    profiles = [json.loads((folder / f"{name}.json").read_text()) for name in workloads]
    comparisons = [
        comparison
        for index, workload in enumerate(workloads)
        for comparison in compare(workload, profiles[index], launches[index])
    ]

    print(f"{len(workloads)} reference workloads on {profiles[0]['origin']['device']}")
    print(f"{'quantity':<27}{'equal':>7}{'not zero':>10}  ncu metric")
    for quantity in QUANTITIES:
        of_it = [each for each in comparisons if each.quantity == quantity]
        equal = f"{sum(each.equal for each in of_it)}/{len(of_it)}"
        not_zero = sum(bool(each.theirs) for each in of_it)
        print(f"{quantity!s:<27}{equal:>7}{not_zero:>10}  {' + '.join(quantity.ncu_metrics)}")
    for workload, left_out in sorted(NOT_COMPARABLE):
        print(f"{workload}: {left_out}: not compared, as the tools count different things")
    differences = [each for each in comparisons if not each.equal]
    for difference in differences:
        print(difference)
    print(f"{len(comparisons) - len(differences)} of {len(comparisons)} values are equal")
    return not differences


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="holds the Profiles and ncu's raw output")
    parser.add_argument("--run", type=Path, metavar="PROGRAM", help="the built run_workloads")
    parser.add_argument("--ncu", default="ncu", help="Nsight Compute's command (default: ncu)")
    arguments = parser.parse_args()
    try:
        if arguments.run:
            collect(arguments.folder, arguments.run.resolve(), arguments.ncu)
        return 0 if report(arguments.folder) else 1
    except KeyError as error:
        print(f"compare_with_ncu: the output lacks {error}. Collect it again.", file=sys.stderr)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"compare_with_ncu: {error}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
