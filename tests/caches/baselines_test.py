"""WARPCHECK_SHRINK_MACHINE on a suite that knows nothing of caches.

Usage: baselines_test.py CACHES_TEST
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
DRAM = "simulated_dram_read_transactions_shrunk_64"
PANEL_SECTORS = 512


class ShrinkMachineSetting(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_test(self, test: str, passes: bool, bad: bool = False, **settings: str) -> str:
        settings = {
            "backend": "model",
            "arch": "sm_90",
            "shrink_machine": "64",
            "expectations": str(self.folder),
            **settings,
        }
        variables = {k: v for k, v in os.environ.items() if not k.startswith("WARPCHECK_")}
        variables.update({f"WARPCHECK_{k.upper()}": v for k, v in settings.items()})
        result = subprocess.run(
            [PROGRAM, f"--gtest_filter=DISABLED_*.{test}", "--gtest_also_run_disabled_tests"],
            env={**variables, **({"BAD": "1"} if bad else {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode == 0, passes, result.stdout)
        self.assertIn("1 test from 1 test suite ran", result.stdout)
        return result.stdout

    def baseline(self) -> str:
        return (self.folder / "model/sm_90.toml").read_text()

    def test_catches_a_tile_order_that_passes_without_it(self) -> None:
        self.run_test("Measured", True, update="force", shrink_machine="")
        self.run_test("Measured", True, bad=True, shrink_machine="")
        self.assertIn("has metrics that its baseline lacks", self.run_test("Measured", False))

        self.run_test("Measured", True, update="force")
        self.assertIn(f"{DRAM} = {132 * PANEL_SECTORS}\n", self.baseline())
        self.run_test("Measured", True)
        failure = self.run_test("Measured", False, bad=True)
        self.assertRegex(failure, DRAM + r" +67,584 \+/- 1,351.68 +264,192 .* worse")
        self.assertIn("--warpcheck_shrink_machine=64", failure)

    def test_gives_no_verdict_on_another_machine(self) -> None:
        self.run_test("Measured", True, update="force")
        for factor in ("", "1", "32"):
            failure = self.run_test("Measured", False, shrink_machine=factor)
            self.assertIn("cannot be checked", failure)
            self.assertIn("set WARPCHECK_SHRINK_MACHINE=64", failure)

    def test_guards_a_whole_test_without_its_ignored_kernels(self) -> None:
        self.run_test("Guarded", True, guard="all", update="force")
        with_both = self.baseline()
        self.assertIn("regressed", self.run_test("Guarded", False, bad=True, guard="all"))
        self.run_test("Guarded", True, guard="all", update="force", ignore="read_panels")
        self.assertNotIn(f"{DRAM} = 1024\n", with_both)
        self.assertIn(f"{DRAM} = 1024\n", self.baseline())

    def test_is_refused_where_there_is_no_simulation(self) -> None:
        old = self.run_test("Measured", False, arch="sm_35")
        self.assertIn("does not know the caches of GPUs before Volta", old)
        self.run_test("HasNoSmallerMachine", True, backend="gpu")


if __name__ == "__main__":
    unittest.main()
