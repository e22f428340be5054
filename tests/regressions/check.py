#!/usr/bin/env python3
"""Checks that EXPECT_BASELINE catches each seeded regression at its line, and no harmless edit.

The baselines are those in expectations/, if they were recorded in this format, and for this
device and compiler. Otherwise they are recorded now, from the kernels as they are.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from edits import REGRESSIONS, Regression
from variants import ROOT, Sources, locate, seed, seeded_variants

TESTS = "EveryKernel.MatchesItsBaseline/"
# "    transpose_tiled<1>  transpose.cu:33  shared load…" or "    mix_columns<48>  spills…"
CULPRIT = re.compile(r"^    (\w+)\S*  (?:(\w+\.cu:\d+)|spills) ", re.MULTILINE)


@dataclass(frozen=True)
class Guard:
    """Runs one of the self-test's builds against a folder of baselines."""

    build: Path
    folder: Path

    def run(self, variant: str | None, workloads: list[str], *flags: str) -> dict[str, list[str]]:
        """The failure messages of each workload that was not skipped."""
        program = f"regressions/selftest_{variant}" if variant else "selftest/selftest"
        with tempfile.NamedTemporaryFile(suffix=".json") as report:
            command = [str(self.build / "tests" / program), f"--gtest_output=json:{report.name}"]
            command += ["--gtest_filter=" + ":".join(TESTS + each for each in workloads)]
            command += [f"--warpcheck_expectations={self.folder}", "--warpcheck_baseline=strict"]
            command += flags or ["--warpcheck_update=0"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            suites = json.loads(report.read() or "{}").get("testsuites", [])
        messages = {
            test["name"].partition("/")[2]: [each["failure"] for each in test.get("failures", [])]
            for suite in suites
            for test in suite["testsuite"]
            if test["result"] == "COMPLETED"
        }
        if not messages or done.returncode != any(messages.values()):
            sys.exit(f"{done.stdout}{done.stderr}{program} ended with status {done.returncode}.")
        return messages

    def require_passes(self, variant: str | None, *flags: str) -> int:
        messages = self.run(variant, ["*"], *flags)
        if failures := [message for each in messages.values() for message in each]:
            sys.exit("\n".join([*failures, f"The {variant or 'unedited'} kernels failed."]))
        return len(messages)

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.folder.rglob("*.toml")}


def conditions(path: Path) -> list[str]:
    return re.findall(r"(?m)^(?:format|cuda_compiler|sm_count) = \S+", path.read_text())


def choose_baselines(guard: Guard) -> str:
    guard.require_passes(None, "--warpcheck_update=force")
    (recorded,) = guard.files()
    name = recorded.relative_to(guard.folder)
    committed = ROOT / "expectations" / name
    if not committed.exists() or conditions(committed) != conditions(recorded):
        return f"{name}, recorded in this run"
    shutil.copyfile(committed, recorded)
    return f"expectations/{name}"


def check_harmless_edits(guard: Guard) -> None:
    before = guard.files()
    shuffle = ("--gtest_shuffle", "--gtest_random_seed=1")
    passed = guard.require_passes("harmless", *shuffle, "--warpcheck_update=0")
    guard.require_passes("harmless", *shuffle, "--warpcheck_update=force")
    if guard.files() != before:
        sys.exit("An update after harmless edits changed an expectation file.")
    print(f"harmless edits: {passed} workloads pass, and an update changes no byte")


def judge(regression: Regression, sources: Sources, messages: list[str]) -> tuple[bool, str]:
    if not messages:
        return False, "passed"
    if len(messages) > 1 or "regressed: it is worse than its baseline" not in messages[0]:
        return False, "failed, but not as a regression"
    places = [locate(sources, regression, text) for text in regression.blamed]
    lines = [f"{file}:{len(sources[file][: at + 1].splitlines())}" for file, at in places]
    first = CULPRIT.search(messages[0])
    if not first or first[1] != regression.kernel or (lines and first[2] not in lines):
        return False, f"did not lead with {' or '.join(lines) or regression.kernel}"
    return True, first[2] if lines else first[1]


def check_regressions(guard: Guard, verbose: bool) -> bool:
    kinds = {each.name: kind for kind, regressions in REGRESSIONS.items() for each in regressions}
    verdicts = []
    for variant, regressions in seeded_variants().items():
        sources = seed(regressions)
        messages = guard.run(variant, [each.workload for each in regressions])
        for each in regressions:
            title = f"{kinds[each.name]}: {each.name}"
            if each.workload not in messages:
                print(f"skipped  {title} (needs a newer architecture)")
                continue
            caught, detail = judge(each, sources, messages[each.workload])
            verdicts.append(caught)
            print(f"{'caught' if caught else 'MISSED':9}{title} ({detail})")
            if verbose or not caught:
                print(*messages[each.workload], sep="\n")
    print(f"regressions: {sum(verdicts)} of {len(verdicts)} caught at the right place")
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="in which the target `regressions` was built")
    parser.add_argument("--verbose", action="store_true", help="print every failure message")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        guard = Guard(args.build.resolve(), Path(folder))
        print("baselines:", choose_baselines(guard))
        check_harmless_edits(guard)
        sys.exit(not check_regressions(guard, args.verbose))


if __name__ == "__main__":
    main()
