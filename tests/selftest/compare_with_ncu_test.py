"""tools/compare_with_ncu.py's verdicts, on a made-up measurement of one warp's load."""

from __future__ import annotations

import csv
import json
import runpy
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "tools" / "compare_with_ncu.py"
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"

SITE = {"space": "global", "kind": "load", "requests": 1, "lines": 2}
PROFILE = {
    "origin": {"backend": "gpu", "device": "A made-up GPU"},
    "kernels": [{"name": "load<float>"}],
    "sites": [
        {**SITE, "transactions": 5, "ideal_transactions": 4},
        {"space": "global", "kind": "load", "mechanism": "TMA", "priced": False, "requests": 3},
    ],
    "counters": {
        "global_atomic_collisions": 0,
        "tma_load_transactions": 7,
        "tma_store_transactions": 0,
    },
    "gaps": [],
}
LAUNCH = {
    **{name: "0" for q in runpy.run_path(str(SCRIPT))["QUANTITIES"] for name in q.ncu_metrics},
    "Kernel Name": "void load<float>(const T1 *)",
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": "1",
    SECTORS: "5",
    "smsp__sass_inst_executed_op_tma_ld.sum": "3",
    "l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld.sum": "7",
    "memory_l2_theoretical_sectors_global": "5",
    "memory_l2_theoretical_sectors_global_ideal": "4",
    "memory_l1_tag_requests_global": "2",
}


class Verdicts(unittest.TestCase):
    def check(self, launches: list[dict[str, str]], status: int, text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "workloads.txt").write_text("one_load\n")
            Path(folder, "one_load.json").write_text(json.dumps(PROFILE))
            with Path(folder, "ncu.csv").open("w") as log:
                log.write("==PROF== Connected to process 1\n")
                table = csv.DictWriter(log, ["ID", *LAUNCH], quoting=csv.QUOTE_ALL)
                table.writeheader()
                table.writerow({SECTORS: "sector"})
                table.writerows({"ID": i, **launch} for i, launch in enumerate(launches))
            command = [sys.executable, str(SCRIPT), folder]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertIn(text, result.stdout + result.stderr)
        self.assertEqual(result.returncode, status)

    def test_equal(self) -> None:
        self.check([LAUNCH], 0, "18 of 18 values are equal")

    def test_different(self) -> None:
        self.check([{**LAUNCH, SECTORS: "1,024"}], 1, "load transactions: warpcheck 5, ncu 1,024")

    def test_missing_value_is_not_zero(self) -> None:
        self.check([{**LAUNCH, "memory_l1_wavefronts_shared": "n/a"}], 1, "0, ncu missing")

    def test_missing_launch(self) -> None:
        self.check([], 2, "ncu saw 0 launches for 1 workloads")

    def test_another_kernel(self) -> None:
        self.check([{**LAUNCH, "Kernel Name": "store()"}], 2, "ncu saw store() in its place")


if __name__ == "__main__":
    unittest.main()
