"""Results that are missing, or that others could hide, in report and diff alike."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from project import ProjectTest, edit, environment, pose_as_gpu, pose_as_machine

SCRIPT = "A.One=1 A.Two=1 A.DISABLED_Off=1 B.Three=1"


class Coverage(ProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.before = self.project.record(SCRIPT=SCRIPT)
        self.results = self.project.folder / "results"

    def run_tests(self, folder: str, *flags: str, **variables: str) -> Path:
        return self.project.run_tests(f"results/{folder}", *flags, **{"SCRIPT": SCRIPT} | variables)

    def run_shard(self, folder: str, index: int, total: int, *flags: str, **variables: str) -> Path:
        shard = {"GTEST_SHARD_INDEX": str(index), "GTEST_TOTAL_SHARDS": str(total)}
        return self.run_tests(folder, *flags, **shard, **variables)

    def assert_both(self, status: int, text: str, *flags: str) -> None:
        for command in (["report"], ["diff", str(self.before)]):
            self.assertRegex(self.warpcheck(status, *command, self.results, *flags), text)

    def test_a_shard_that_never_ran(self) -> None:
        self.run_shard("0", 0, 3)
        self.assert_both(1, "3 shards, and .* GTEST_SHARD_INDEX=1 or from 1 other. Run it")
        self.run_shard("2", 2, 3)
        self.assert_both(1, r"1 test did not run: A.Two.\n.*GTEST_SHARD_INDEX=1\. Run it")
        self.assert_both(0, "not run .* 1 test\n  A.Two\n", "--allow-missing-shards")
        self.assertIn("cli_scripted in A", self.warpcheck(1, "diff", self.results, self.before))
        self.assertIn("::error ", self.warpcheck(1, "report", self.results, "-f", "github"))
        self.run_shard("1", 1, 3)
        self.assert_both(0, r"(?m)^3 unchanged", "--require-all")

    def test_another_device_or_filter_does_not_stand_in_for_a_shard(self) -> None:
        self.run_shard("0", 0, 2)
        self.run_shard("other", 1, 2, "--gtest_filter=B.*")
        for index in (0, 1):
            self.run_shard("blackwell", index, 2, WARPCHECK_ARCH="sm_120")
        self.assert_both(1, r"\(model: sm_90\)\n  1 test did not run: A.Two")

    def test_a_shard_that_measured_nothing_is_there(self) -> None:
        script = "A.One=1 A.Two=skip B.Three=1"
        for index in range(4):
            pose_as_machine(self.run_shard(str(index), index, 4, SCRIPT=script), host=str(index))
        self.warpcheck(0, "report", self.results, "--require-all")

    def test_products_share_the_shards_unless_they_ran_the_same_test(self) -> None:
        pose_as_gpu(self.run_shard("a0", 0, 2), "Made-up A")
        pose_as_gpu(self.run_shard("b1", 1, 2), "Made-up B")
        self.warpcheck(0, "report", self.results, "--require-all")
        pose_as_gpu(self.run_shard("a1", 1, 2), "Made-up A")
        self.assertRegex(self.warpcheck(1, "report", self.results), "failed .*Made-up B")

    def test_filtered_tests_are_shown_and_fail_only_on_request(self) -> None:
        self.run_tests("", "--gtest_filter=A.One")
        self.assert_both(
            0, r"not run +cli_scripted.* 2 tests\n  A.Two\n  B.Three\n\n1 unchanged \("
        )
        self.assert_both(0, "2 tests did not run: A.Two, B.Three.", "--format", "markdown")
        self.assert_both(1, "--require-all asks for results from every test", "--require-all")
        self.run_tests("", "--gtest_filter=-A.One")
        self.assert_both(0, r"(?m)^3 unchanged", "--require-all")

    def test_a_deleted_test_is_not_missed(self) -> None:
        self.run_tests("", "--gtest_filter=A.One")
        self.run_tests("", SCRIPT="A.One=1 A.Two=1")
        self.warpcheck(0, "report", self.results, "--require-all")

    def test_a_later_pass_hides_no_failure_from_another_folder_or_machine(self) -> None:
        for trouble in ("2", "1,fail", "fail", "exit"):
            for folder, runner in (
                ("other", {}),
                ("same", {"host": "other"}),
                ("same", {"boot": "other"}),
            ):
                with self.subTest(f"{trouble} in {folder} on {runner}"):
                    shutil.rmtree(self.results, ignore_errors=True)
                    failed = self.run_tests(folder, SCRIPT=f"A.One={trouble}")
                    pose_as_machine(failed, **runner)
                    self.run_tests("same")
                    self.assert_both(1, "(regressed|failed) +A.One")
                    self.assertIn("passed later, but in", self.warpcheck(1, "report", self.results))

    def test_a_pass_under_the_model_hides_no_failure_to_find_a_gpu(self) -> None:
        self.run_tests("", WARPCHECK_BACKEND="gpu", CUDA_VISIBLE_DEVICES="")
        self.run_tests("")
        self.assert_both(1, "3 failed")

    def test_a_later_pass_in_the_same_place_replaces_a_failure(self) -> None:
        self.run_tests("", SCRIPT="A.One=2 A.Two=fail")
        self.run_tests("")
        self.assert_both(0, r"(?m)^3 unchanged", "--require-all")

    def test_results_that_disagree_among_themselves_equal_themselves(self) -> None:
        self.run_tests("one", SCRIPT="A.One=2")
        self.run_tests("two", SCRIPT="A.One=1")
        self.warpcheck(0, "diff", self.results, self.results)

    def test_symbolic_links_are_followed(self) -> None:
        self.run_tests("here")
        link = self.results / "there"
        link.symlink_to("../elsewhere")
        self.assert_both(2, "there is a symbolic link to ../elsewhere, which does not exist")
        elsewhere = self.project.run_tests("elsewhere", SCRIPT="A.One=2")
        (elsewhere / "circle").symlink_to(self.results)
        (self.results / "again").symlink_to(elsewhere)
        self.assert_both(1, "1 regressed, 2 unchanged")
        self.warpcheck(1, "report", link)


class LargeSuite(ProjectTest):
    """Processes that each run one test of many, and so share one list of them all."""

    TESTS = 120

    def run_test(self, number: int, tests: int = TESTS) -> Path:
        results = self.project.folder / "results"
        settings = {
            "SCRIPT": " ".join(f"A.T{i}=1" for i in range(tests)),
            "WARPCHECK_BACKEND": "model",
            "WARPCHECK_EXPECTATIONS": str(self.project.expectations),
            "WARPCHECK_RESULTS": str(results),
            "WARPCHECK_UPDATE": "1",
        }
        command = [os.environ["SCRIPTED"], f"--gtest_filter=A.T{number}"]
        subprocess.run(command, env=environment(**settings), capture_output=True, check=True)
        return results

    def test_the_list_is_saved_once_and_shows_what_did_not_run(self) -> None:
        for number in range(3):
            results = self.run_test(number)
        files = sorted(results.iterdir())
        self.assertEqual(len(files), 3 + 1)
        (shared,) = (file for file in files if "A.T119" in file.read_text())
        self.assertTrue(shared.name.endswith(".tests.json"))
        for paths in ([results], files):
            text = self.warpcheck(1, "report", *paths, "--require-all")
            self.assertIn("117 tests did not run: A.T3, A.T4", text)
        self.assertIn("holds no results", self.warpcheck(2, "report", shared))

    def test_the_newest_list_decides_what_is_pruned(self) -> None:
        self.run_test(1)
        self.run_test(119)
        results = self.run_test(0, tests=119)
        folder = self.project.expectations
        text = self.warpcheck(0, "accept", results, "--prune", "--expectations", folder)
        self.assertEqual(re.findall(r"pruned +(\S+)", text), ["A.T119"])

    def test_results_without_their_list_are_refused(self) -> None:
        results = self.run_test(0)
        (shared,) = results.glob("*.tests.json")
        shared.unlink()
        for command in ("report", "accept"):
            self.assertIn(
                f"{shared.name}, which is not beside", self.warpcheck(2, command, results)
            )
        edit(results, "test_list", lambda each: each.update(test_list=f"../{shared.name}"))
        self.assertIn("is not the name of a *.tests.json", self.warpcheck(2, "report", results))


if __name__ == "__main__":
    unittest.main()
