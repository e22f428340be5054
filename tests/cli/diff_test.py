"""warpcheck diff."""

from __future__ import annotations

import os
import re
import subprocess
import unittest
from pathlib import Path

from project import ProjectTest, edit, pose_as_gpu

TILED = "--gtest_filter=Transpose.Tiled"


class Diff(ProjectTest):
    def file(self, name: str, text: str) -> Path:
        path = self.project.root / name
        path.write_text(f"format = 1\n[tests.'A.B']\n{text}\n")
        return path

    def test_two_files(self) -> None:
        for before, after, verdict in (
            ("gld_requests = 8", "gld_requests = 8.0", "unchanged"),
            ("gld_requests = 8", "gld_requests = 9", "regressed"),
            ("gld_requests = 8", "gld_requests = 7", "improved"),
            ("gld_efficiency = 80", "gld_efficiency = 70", "regressed"),
            ("dram_read_transactions = 50000", "dram_read_transactions = 50100", "changed"),
            ("dram_read_transactions = 50000", "dram_read_transactions = 99000", "regressed"),
            ("gld_requests = 8", "gld_requests = { value = 8, tolerance = 4 }", "changed"),
            ("gld_requests = { max = 8 }", "gld_requests = { max = 8 }", "unchanged"),
            ("gld_requests = { max = 8 }", "gld_requests = { max = 9 }", "regressed"),
            ("gld_requests = { max = 8 }", "gld_requests = 9", "regressed"),
            ("gld_requests = { min = 8 }", "gld_requests = { min = 4 }", "changed"),
            ("gld_requests = 8", "gst_requests = 8", "changed"),
            ("gld_requests = { max = 8 }", "gst_requests = 8", "regressed"),
            ("gld_requests = { max = 8 }", "gld_requests = 8", "regressed"),
            ("gld_requests = { max = 8 }", "gld_requests = { max = 7 }", "improved"),
            ("gld_requests = { min = 1, max = 8 }", "gld_requests = { min = 1 }", "regressed"),
            ("gld_requests = { min = 1, max = 8 }", "gld_requests = { max = 8 }", "changed"),
            ("gld_requests = { value = 8, max = 9 }", "gld_requests = 7", "regressed"),
            (
                "gld_lines = { value = 8, max = 9 }",
                "gld_lines = { value = 8, max = 90 }",
                "regressed",
            ),
            (
                "gld_lines = { value = 8, max = 9 }",
                "gld_lines = { value = 7, max = 9 }",
                "improved",
            ),
            ("gld_efficiency = { min = 80 }", "gld_requests = 8", "regressed"),
        ):
            with self.subTest(f"{before} to {after}"):
                files = self.file("a.toml", before), self.file("b.toml", after)
                text = self.warpcheck(int(verdict == "regressed"), "diff", *files)
                self.assertRegex(text.splitlines()[-1], f"^1 {verdict} ")

    def test_a_raw_counter_has_no_direction(self) -> None:
        a = self.file("a.toml", "'sm__inst_executed_pipe_tensor.sum' = 8000\ngld_lines = 8")
        b = self.file("b.toml", "'sm__inst_executed_pipe_tensor.sum' = 0\ngld_lines = 4")
        self.assertIn("1 changed", self.warpcheck(1, "diff", a, b))

    def test_each_kernel_apart_unless_a_side_has_only_totals(self) -> None:
        two = "kernels.x.gld_lines = {}\nkernels.y.gld_lines = {}"
        a, b = self.file("a.toml", two.format(2, 8)), self.file("b.toml", two.format(8, 2))
        text = self.warpcheck(1, "diff", a, b)
        self.assertRegex(text, "x: gld_lines +2 +8 .*\n +y: gld_lines +8 +2 .*\n +Some counts")
        self.warpcheck(0, "diff", self.file("c.toml", "gld_lines = 10"), b)
        self.warpcheck(1, "diff", self.file("c.toml", "gld_lines = 9"), b)

    def test_lost_occupancy_names_its_kernel(self) -> None:
        results = self.project.run_tests("results", TILED)
        self.warpcheck(0, "accept", results)
        edit(results, "sites", lambda profile: profile.update(metrics={}))
        edit(results, "launches", lambda kernel: kernel.update(theoretical_occupancy=25))
        text = self.warpcheck(1, "diff", self.project.expectations / "model/sm_90.toml", results)
        self.assertRegex(text, r"transpose_tiled<1>  theoretical_occupancy is 25\n")

    def test_what_one_side_lacks_is_not_zero(self) -> None:
        a = self.file("a.toml", "gld_requests = 8\n[tests.Old]\ngld_requests = 1")
        b = self.file("b.toml", "gst_requests = 8\n[tests.New]\ngld_requests = 1")
        text = self.warpcheck(0, "diff", a, b)
        self.assertRegex(text, "gld_requests +8 +not listed\n")
        self.assertIn("1 changed, 1 new, 1 removed", text)

    def test_a_bound_is_dropped_with_its_entry(self) -> None:
        b = self.file("b.toml", "gld_requests = 8")
        a = self.file("a.toml", "gld_requests = 8\n[tests.Old]\ngld_requests.max = 1")
        text = self.warpcheck(1, "diff", a, b)
        self.assertRegex(text, "gld_requests +at most 1 +not listed +bound dropped\n")

    def test_an_emptied_file(self) -> None:
        full, empty = self.file("a.toml", "gld_requests = 8"), self.project.root / "b.toml"
        for text in ("", "format = 1\n[recorded]\nsm_count = 132\n[tests]\n"):
            empty.write_text(text)
            self.assertIn("is empty, so it checks nothing", self.warpcheck(1, "diff", full, empty))
            self.warpcheck(0, "diff", empty, full)
            self.warpcheck(0, "diff", empty, empty)

    def test_require_all_lets_nothing_be_checked_less(self) -> None:
        before = self.file("a.toml", "gld_lines = 8\ngst_lines = 8\n[tests.C]\ngld_lines = 1")
        for old, new, status in (
            ("gld_lines = 8", "gld_lines = 7", 0),
            ("gld_lines = 8", "gld_lines.max = 8", 0),
            ("gld_lines = 8", "gld_lines = 8\ngld_requests = 8", 0),
            ("gld_lines = 8", "", 1),
            ("gld_lines = 8", "gld_lines.min = 8", 1),
            ("gld_lines = 8", "gld_lines = { value = 8, tolerance = 1 }", 1),
            ("format = 1", "format = 1\ntolerance.gst_lines = '50%'", 1),
            ("[tests.C]", "[tests.D]", 1),
        ):
            with self.subTest(f"{old} to {new}"):
                after = self.project.root / "b.toml"
                after.write_text(before.read_text().replace(old, new))
                self.warpcheck(0, "diff", before, after)
                self.warpcheck(status, "diff", before, after, "--require-all")

    def test_a_pipe(self) -> None:
        old = self.file("a.toml", "gld_requests = 8").read_text()
        command = [
            os.environ["CLI"],
            "diff",
            "/dev/stdin",
            str(self.file("b.toml", "gld_requests = 9")),
        ]
        for text, status in ((old, 1), ("", 2)):
            run = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
            self.assertEqual(run.returncode, status, run)

    def test_two_commits(self) -> None:
        after, before = self.project.regress(), self.project.folder / "recorded"
        text = self.warpcheck(1, "diff", before, after)
        self.assertRegex(text, r"shared_load_transactions +512 +16,384 +\+15,872")
        self.assertIn("32-way conflict", text)
        self.assertIn("2 regressed, 1 improved, 1 new, 4 unchanged (model: sm_90)", text)
        self.assertIn(
            "| before | after |", self.warpcheck(1, "diff", before, after, "-f", "markdown")
        )
        self.assertEqual(self.warpcheck(0, "diff", after, after), "8 unchanged (model: sm_90)\n")

    def test_a_file_against_results(self) -> None:
        results = self.project.regress(TILED)
        file = self.project.expectations / "model/sm_90.toml"
        self.assertIn(f"before: model: {file}", self.warpcheck(1, "diff", file, results))
        self.assertIn("1 improved (model: ", self.warpcheck(0, "diff", results, file))

    def test_a_new_spill_is_a_regression(self) -> None:
        before, after = (self.project.run_tests(name, TILED) for name in ("before", "after"))
        edit(after, "sites", lambda profile: profile.update(metrics={}))
        edit(after, "launches", lambda kernel: kernel.update(spilled_bytes=96))
        text = self.warpcheck(1, "diff", before, after)
        self.assertRegex(text, "local_load_transactions +0 +spills, not counted")
        self.warpcheck(0, "diff", after, after)

    def test_so_is_one_beside_a_local_array_unless_a_gpu_counted_it(self) -> None:
        before, after = (self.project.run_tests(name, TILED) for name in ("before", "after"))
        for results in before, after:
            edit(results, "sites", lambda profile: profile.update(metrics={}))
            edit(results, "requests", lambda site: site.update(space="local"))
        edit(after, "launches", lambda kernel: kernel.update(spilled_bytes=96))
        self.assertIn("spills, not counted", self.warpcheck(1, "diff", before, after))
        self.warpcheck(0, "diff", pose_as_gpu(before), after)
        gap = {"kernel": "k", "space": "local", "kind": "load", "cause": "spills", "stack": []}
        edit(after, "gaps", lambda profile: profile.update(gaps=[gap]))
        (self.project.root / "model").mkdir()
        for name, status in ("sm_90.toml", 0), ("model/sm_90.toml", 1):
            file = self.file(name, "gld_requests = 1\n[tests.'Transpose.Tiled']")
            file.write_text(file.read_text() + "local_load_transactions = 180\n")
            self.warpcheck(status, "diff", file, after)

    def test_traffic_that_is_no_longer_counted_is_a_failure(self) -> None:
        before, after = (self.project.run_tests(name, TILED) for name in ("before", "after"))
        gap = {"kernel": "k", "space": "global", "kind": "load", "cause": "textures", "stack": []}
        edit(after, "gaps", lambda profile: profile.update(gaps=[gap], metrics={}))
        text = self.warpcheck(1, "diff", before, after)
        self.assertRegex(text, "gld_transactions +[0-9,]+ +not measured")
        self.warpcheck(0, "diff", after, after)

    def test_a_failed_test_is_neither_removed_nor_unchanged(self) -> None:
        before = self.project.record()
        for fault in ("SAMPLE_BROKEN", "SAMPLE_EARLY", "SAMPLE_TEARDOWN"):
            with self.subTest(fault):
                after = self.project.run_tests(fault, **{fault: "1"})
                self.assertIn("1 failed, 6 unchanged", self.warpcheck(1, "diff", before, after))
                self.warpcheck(0, "diff", after, before)

    def test_devices(self) -> None:
        gpu = pose_as_gpu(self.project.run_tests("both/gpu", TILED, SAMPLE_COMMIT="1"))
        model = self.project.run_tests("both/model", TILED)
        both = gpu.parent
        across = self.warpcheck(0, "diff", gpu, model)
        self.assertIn("(model: sm_90)\n  before: gpu: Made-up GPU, sm_90\n", across)
        self.assertEqual(
            self.warpcheck(0, "diff", both, both, "--from", "gpu", "--to", "model"), across
        )

        matched = self.warpcheck(0, "diff", both, model)
        self.assertEqual(re.findall(r"^removed .*\((.*)\)", matched), ["gpu: Made-up GPU, sm_90"])
        other = self.project.run_tests("other", TILED, WARPCHECK_ARCH="sm_120")
        self.assertIn("--from and --to", self.warpcheck(2, "diff", both, other))
        self.assertIn(
            'It has "model: sm_90"', self.warpcheck(2, "diff", gpu, model, "--to", "H200")
        )

    def test_bad_input(self) -> None:
        good = self.file("a.toml", "gld_requests = 8")
        self.assertIn("absent.toml does not exist", self.warpcheck(2, "diff", good, "absent.toml"))
        self.assertIn("b.toml:3", self.warpcheck(2, "diff", good, self.file("b.toml", "gld = 8")))
        self.assertIn(
            "holds no results", self.warpcheck(2, "diff", good, self.project.expectations)
        )


if __name__ == "__main__":
    unittest.main()
