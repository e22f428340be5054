"""The reference benchmarks' counters, under the model and in the manual's run, and their plots."""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
PLOT = ROOT / "tools" / "plot_benchmarks.py"
RECORDED = ROOT / "docs" / "data" / "reference_benchmarks.json"
read_results = runpy.run_path(str(PLOT))["read_results"]

# What holds at any size: (counter, counter to divide by) -> benchmark -> ratio.
RATIOS: dict[tuple[str, str], dict[str, float]] = {
    ("gld_transactions", "gld_requests"): {
        "Coalesced/ca": 4,
        "Coalesced/cg": 4,
        "Scattered/ca": 32,
        "Scattered/cg": 32,
        **{f"Stride/{stride}": min(4 * stride, 32) for stride in (1, 2, 4, 8, 16, 32)},
        "Offset/0": 4,
        "Offset/1": 5,
        "Offset/8": 4,
        "Particles/structs": 16,
        "Matmul/naive": 2.5,
        "Matmul/tiled": 4,
    },
    ("gld_lines", "gld_requests"): {"Offset/0": 1, "Offset/8": 2, "Offset/32": 1, "Stride/32": 32},
    ("gld_transactions", "gld_ideal_transactions"): {
        "Gather/int": 8,
        "Gather/int4": 2,
        "Gather/record": 2,
    },
    ("shared_load_transactions", "shared_load_requests"): {
        **{f"Banks/{stride}": stride for stride in (1, 2, 4, 8, 16, 32)},
        "Banks/0": 1,
        "Banks/33": 1,
        "Transpose/tiled": 32,
        "Transpose/padded": 1,
    },
    ("async_copy_wavefronts", "async_copy_requests"): {
        "AsyncTile/padded": 10.5,
        "AsyncTile/swizzled": 4,
    },
    ("tma_load_transactions", "tma_load_requests"): {
        "TmaCopy/16": 256,
        "TmaCopy/32": 128,
        "TmaMatmul/swizzled": 256,
        "TmaMatmul/unswizzled": 64,
    },
    ("constant_load_transactions", "constant_load_requests"): {
        f"Lookup/constant/{spread}": spread for spread in (1, 4, 32)
    },
    ("global_atomic_collisions", "global_atomic_requests"): {
        "ScatterAdd/each_lane/4": 3,
        "ScatterAdd/each_lane/32": 31,
        "ScatterAdd/combined/32": 0,
    },
    ("bank_conflicts", "shared_load_requests"): {"Banks/8": 7, "Reduction/sequential": 0},
    # Loads and stores together: a gather's stores are coalesced, and so are a transpose's loads.
    ("bytes_moved", "bytes_requested"): {
        "VectorCopy": 1,
        "Gather/int": 4.5,
        "Transpose/naive": 4.5,
    },
}


class ReferenceBenchmarksTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def plot(self, results: Path) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, str(PLOT), str(results), str(self.folder)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect_closed_forms(self, results: dict[str, dict[str, Any]]) -> None:
        for (above, below), ratios in RATIOS.items():
            actual = {name: results[name][above] / results[name][below] for name in ratios}
            self.assertEqual(actual, ratios, f"{above} / {below}")

    def test_the_model_counts_and_has_nothing_to_plot(self) -> None:
        out = self.folder / "model.json"
        flags = ["--warpcheck_backend=model", f"--benchmark_out={out}"]
        subprocess.run([os.environ["BENCHMARKS"], *flags], check=True)
        results = read_results(out)
        self.expect_closed_forms(results)
        self.assertEqual(results.keys(), read_results(RECORDED).keys())
        self.assertEqual(results["VectorCopy"]["bytes_moved"], 2 * 4096 * 16)
        for name, row in results.items():
            self.assertIsNone(row["real_time"])
            caveat = "counted traffic only; " if name.startswith("Tma") else ""
            self.assertRegex(row["label"], rf"^model: sm_\d+; {caveat}no GPU time$")

        refusal = self.plot(out)
        self.assertEqual(refusal.returncode, 1)
        self.assertIn("on a GPU", refusal.stderr)

    def test_the_manuals_plots_are_those_of_its_run(self) -> None:
        self.expect_closed_forms(read_results(RECORDED))
        self.assertEqual(self.plot(RECORDED).stderr, "")
        drawn, committed = (
            {path.name: path.read_bytes() for path in folder.glob("*.svg")}
            for folder in (self.folder, ROOT / "docs" / "plots")
        )
        self.assertEqual(drawn, committed)


if __name__ == "__main__":
    unittest.main()
