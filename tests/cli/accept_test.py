"""warpcheck accept."""

from __future__ import annotations

import shutil
import unittest

from project import CI_ROOT, EXPECTATIONS, HOSTILE, REPOSITORY, ProjectTest, edit, pose_as_gpu

TILED = "--gtest_filter=Transpose.Tiled"
MODEL = "model/sm_90.toml"


class Accept(ProjectTest):
    def files(self) -> dict[str, str]:
        folder = self.project.expectations
        return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}

    def status_after_commit(self, *flags: str, **variables: str) -> str:
        results = self.project.run_tests("after", *flags, SAMPLE_COMMIT="1", **variables)
        return self.project.warpcheck("report", results).stdout.splitlines()[-1]

    def test_accepts_into_another_checkout(self) -> None:
        results = self.project.regress()
        text = self.warpcheck(0, "accept", results)
        self.assertIn(f"{EXPECTATIONS}/{MODEL}\n", text)
        self.assertIn("added    Gather.Records\n", text)
        self.assertIn(
            "updated  Transpose.Tiled\n      shared_load_transactions: 512 -> 16,384\n", text
        )
        self.assertEqual(self.status_after_commit(), "7 unchanged, 1 unchecked (model: sm_90)")
        self.assertEqual(self.warpcheck(0, "accept", results), "No baseline changed.\n")

    def test_writes_what_an_update_would_have_written(self) -> None:
        self.warpcheck(0, "accept", self.project.run_tests("results"))
        accepted = self.files()
        self.assertRegex(accepted[MODEL], r'accesses = "gld4:[\d,]+@\w{4} ')
        shutil.rmtree(self.project.expectations / "model")
        self.project.record()
        self.assertEqual(self.files(), accepted)

    def test_upgrades_an_entry_of_the_release(self) -> None:
        released = REPOSITORY / "tests/unit/baseline/released"
        shutil.copytree(released / "model", self.project.expectations / "model")
        text = self.warpcheck(0, "accept", self.project.run_tests("results", TILED))
        self.assertIn("upgraded  Transpose.Tiled", text)
        entry = self.files()[MODEL].partition('[tests."Transpose.Tiled"]')[2]
        self.assertIn("theoretical_occupancy = 100", entry)
        self.assertLessEqual(len(entry.splitlines()), 15)

    def test_dry_run_says_the_same_and_writes_nothing(self) -> None:
        results, before = self.project.regress(), self.files()
        dry = self.warpcheck(0, "accept", results, "--dry-run")
        self.assertEqual(self.files(), before)
        self.assertEqual(
            dry.replace("Would change", "Changed"), self.warpcheck(0, "accept", results)
        )

    def test_no_regressions(self) -> None:
        results = self.project.regress()
        self.assertIn(
            "refused  Transpose.Tiled", self.warpcheck(1, "accept", results, "--no-regressions")
        )
        self.assertEqual(
            self.status_after_commit(), "2 regressed, 5 unchanged, 1 unchecked (model: sm_90)"
        )
        self.warpcheck(0, "accept", results, "--no-regressions", "--exit-zero")

    def test_merges_shards_architectures_and_backends(self) -> None:
        for shard in "01":
            self.project.run_tests(
                f"all/shard{shard}", GTEST_TOTAL_SHARDS="2", GTEST_SHARD_INDEX=shard
            )
        self.project.run_tests("all/blackwell", TILED, WARPCHECK_ARCH="sm_120")
        pose_as_gpu(self.project.run_tests("all/gpu", TILED, SAMPLE_COMMIT="1"))
        self.assertIn("Changed 3 files", self.warpcheck(0, "accept", self.project.folder / "all"))
        files = self.files()
        self.assertEqual(
            {name: text.count("[tests.") for name, text in files.items()},
            {MODEL: 6, "model/sm_120.toml": 1, "sm_90.toml": 1},
        )
        self.assertIn("shared_load_transactions = 16384", files["sm_90.toml"])
        self.assertNotIn("16384", files["model/sm_120.toml"])

    def test_takes_the_later_of_two_runs_and_warns(self) -> None:
        self.project.run_tests("results", TILED, SAMPLE_COMMIT="1")
        text = self.warpcheck(0, "accept", self.project.run_tests("results", TILED))
        self.assertRegex(text, "warning  Transpose.Tiled .*\n.*was 16,384, then 512")
        self.assertIn("shared_load_transactions = 512\n", self.files()[MODEL])

    def test_refuses_what_two_builds_disagree_about(self) -> None:
        other = self.project.run_tests("other", "--gtest_filter=Transpose.*", SAMPLE_COMMIT="1")
        edit(other, "relative_folder", lambda target: target.update(compiler="1.0"))
        text = self.warpcheck(1, "accept", other, self.project.run_tests("results"))
        self.assertRegex(
            text, f"refused  Transpose.Tiled .*\n.*was 16,384, then 512. Remove {other}/"
        )
        self.assertNotIn("Transpose.Tiled", self.files()[MODEL])
        self.assertIn("Transpose.Swizzled", self.files()[MODEL])

    def test_refuses_what_two_products_disagree_about(self) -> None:
        one = pose_as_gpu(self.project.run_tests("one", TILED), "Made-up A")
        two = pose_as_gpu(self.project.run_tests("two", TILED, SAMPLE_COMMIT="1"), "Made-up B")
        self.assertIn("refused  Transpose.Tiled", self.warpcheck(1, "accept", one, two))

    def test_takes_nothing_from_a_test_that_failed_otherwise(self) -> None:
        text = self.warpcheck(1, "accept", self.project.run_tests("results", SAMPLE_BROKEN="1"))
        self.assertRegex(text, "refused  Particles.Energy .*\n.*another reason")
        self.assertNotIn("Particles", self.files()[MODEL])

    def test_takes_a_baseline_before_require_gpu_but_not_before_another_skip(self) -> None:
        results = self.project.run_tests("results", SCRIPT="A.Gpu=1,gpu A.Skips=1,skip")
        text = self.warpcheck(1, "accept", results)
        self.assertIn("added    A.Gpu\n", text)
        self.assertRegex(text, r"refused  A.Skips .*\n.*skipped. Call GTEST_SKIP\(\) before")

    def test_takes_nothing_from_before_a_crash(self) -> None:
        self.project.regress()
        results = self.project.run_tests("results", SAMPLE_CRASH="1")
        text = self.warpcheck(1, "accept", results)
        self.assertRegex(text, "refused  Transpose.Tiled\n.*it crashed")
        self.assertIn("No baseline changed", text)

    def test_finds_the_checkout(self) -> None:
        results = self.project.run_tests("results", TILED)
        elsewhere, build = self.project.folder, self.project.root / "build"
        build.mkdir()
        self.assertIn(f"was in {CI_ROOT}", self.warpcheck(2, "accept", results, cwd=elsewhere))
        for cwd, flags in (
            (build, []),
            (elsewhere, ["--root", "checkout"]),
            (elsewhere, ["--expectations", f"checkout/{EXPECTATIONS}"]),
        ):
            self.warpcheck(0, "accept", results, *flags, cwd=cwd)
            self.assertEqual(list(self.files()), [MODEL])
            shutil.rmtree(self.project.expectations / "model")

    def test_results_cannot_lead_out_of_the_project(self) -> None:
        results, outside = self.project.run_tests("results", TILED), self.project.folder / "outside"
        for relative in ("../outside", "a/../../outside", str(outside), ""):
            place = {"relative_folder": relative, "folder": str(outside)}
            edit(results, "relative_folder", lambda target, p=place: target.update(p))  # type: ignore[misc]
            self.assertIn("--expectations", self.warpcheck(2, "accept", results, "--root", "."))
            self.assertFalse(outside.exists())

    def test_a_broken_baseline_is_named_and_left_alone(self) -> None:
        results = self.project.regress(TILED)
        (self.project.expectations / MODEL).write_text("format = 1\n<<<<<<< HEAD\n")
        before = self.files()
        self.assertIn(f"{MODEL}:2", self.warpcheck(2, "accept", results))
        self.assertEqual(self.files(), before)

    def test_names_stay_text(self) -> None:
        results = self.project.run_tests("results", TILED, SAMPLE_COMMIT="1", SAMPLE_LABEL=HOSTILE)
        self.assertNotRegex(self.warpcheck(0, "accept", results), "\x1b|\n::")
        self.assertEqual(
            self.status_after_commit(TILED, SAMPLE_LABEL=HOSTILE), "1 unchanged (model: sm_90)"
        )


if __name__ == "__main__":
    unittest.main()
