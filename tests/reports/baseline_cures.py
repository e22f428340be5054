"""Checks a cure that only a baseline's failure can give, by applying it.

  baseline_cures.py PROGRAM TEST CURE

The test measures the version of its kernel that VERSION numbers: as recorded, regressed, or cured.
The second must fail with the cure's words, and the third must match the first one's baseline.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile

RECORDED, REGRESSED, CURED = range(3)


def main(program: str, test: str, cure: str) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def run(version: int, status: int, words: str) -> None:
            command = [program, f"--gtest_filter={test}", "--gtest_also_run_disabled_tests"]
            command += [f"--warpcheck_expectations={folder}", "--warpcheck_baseline=strict"]
            command += [f"--warpcheck_update={'force' if version == RECORDED else 0}"]
            environment = os.environ | {"VERSION": str(version)}
            done = subprocess.run(
                command, env=environment, capture_output=True, text=True, check=False
            )
            print(done.stdout, done.stderr)
            if done.returncode != status or words not in done.stdout:
                sys.exit(f'Expected version {version} to print "{words}", with status {status}.')

        run(RECORDED, 0, "[  PASSED  ] 1 test")
        run(REGRESSED, 1, cure)
        run(CURED, 0, "[  PASSED  ] 1 test")


if __name__ == "__main__":
    main(*sys.argv[1:])
