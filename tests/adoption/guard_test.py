"""WARPCHECK_GUARD=all, on the tests of tests.cc."""

from __future__ import annotations

import os
import re
import unittest

from workspace import CLI, GATHER_LINE, Workspace, launches

SOUND = "Plain.*:Fixture.*:Own.*"


def failed(output: str) -> set[str]:
    return set(re.findall(r"\[  FAILED  \] (\w+\.\w+)", output))


class Guard(Workspace):
    def guard(self, status: int, tests: str, **variables: str) -> str:
        defaults = {"WARPCHECK_GUARD": "all", "WARPCHECK_EXPECTATIONS": str(self.folder)}
        command = (os.environ["TESTS"], f"--gtest_filter={tests}")
        return self.call(status, *command, **defaults | variables)

    def record(self, tests: str, status: int = 0, **variables: str) -> dict[str, dict[str, int]]:
        """Returns the launches that each entry was recorded from."""
        self.guard(status, tests, WARPCHECK_UPDATE="1", WARPCHECK_RESULTS="results", **variables)
        checks = [check for test in self.take_results() for check in test["checks"]]
        return {check["key"]: launches(check["profile"]) for check in checks}

    def test_each_test_that_launches_gets_an_entry(self) -> None:
        self.assertEqual(
            self.record(SOUND),
            {
                "Plain.Gathers": {"gather": 1},
                "Plain.Fills": {"fill": 1},
                "Plain.GathersOnAThread": {"gather": 1},
                "Plain.FillsAndGathers": {"fill": 1, "gather": 1},
                "Fixture.LaunchesForIt": {"fill": 1, "gather": 1},
                "Own.Measures": {"fill": 1, "gather": 2},
                "Own.ChecksAll": {"gather": 1},
                "Own.ChecksSome": {"gather": 1},
                "Own.ChecksSome:whole test": {"fill": 1, "gather": 1},
                "Own.ChecksOneMeasure": {"gather": 1},
                "Own.ChecksOneMeasure:loads": {"gather": 1},
                "Own.ChecksOneMeasure:whole test": {"gather": 2},
                "Own.ChecksOneKernel": {"gather": 1},
                "Own.ChecksOneKernel:whole test": {"fill": 1, "gather": 1},
                "Own.EndsOnAGpu": {"gather": 1},
            },
        )
        self.guard(0, SOUND, GTEST_REPEAT="2")

    def test_only_the_tests_of_a_kernel_that_got_worse_fail(self) -> None:
        self.record(SOUND)
        self.assertEqual(
            failed(self.guard(1, SOUND, FILL="2")),
            {"Plain.Fills", "Plain.FillsAndGathers", "Fixture.LaunchesForIt"}
            | {"Own.Measures", "Own.ChecksSome", "Own.ChecksOneKernel"},
        )
        self.assertIn(GATHER_LINE, self.guard(1, "Plain.FillsAndGathers", GATHER="8"))

    def test_death_tests_start_afresh_unless_a_style_is_named(self) -> None:
        banner = "Running main()"
        self.assertEqual(self.guard(0, "Plain.Dies").count(banner), 2)
        self.assertEqual(
            self.guard(0, "Plain.Dies", GTEST_DEATH_TEST_STYLE="fast").count(banner), 1
        )
        flags = ("--gtest_filter=Plain.Dies", "--gtest_death_test_style=fast")
        output = self.call(0, os.environ["TESTS"], *flags, WARPCHECK_GUARD="all")
        self.assertEqual(output.count(banner), 1)

    def test_nothing_is_checked_without_it(self) -> None:
        self.record("Plain.*")
        self.guard(0, "Plain.*", GATHER="8", WARPCHECK_GUARD="off")

    def test_the_advice_records_what_was_checked(self) -> None:
        ignore = "fill<float, 1>, other"
        self.follow_advice(self.guard(1, "Plain.FillsAndGathers", WARPCHECK_IGNORE=ignore))
        self.guard(0, "Plain.FillsAndGathers", FILL="8", WARPCHECK_IGNORE=ignore)

    def test_results_can_be_accepted(self) -> None:
        self.guard(1, "Plain.*", WARPCHECK_RESULTS="results")
        self.call(0, CLI, "accept", "results")
        self.guard(0, "Plain.*")

    def test_results_made_without_it_prune_none_of_its_entries(self) -> None:
        self.record(SOUND)
        file = self.folder / "model/sm_90.toml"
        recorded = file.read_text()
        stale = ("Gone.Test", "Plain.Fills:label", "Own.ChecksAll:whole test suite")
        file.write_text(recorded + "".join(f'\n[tests."{key}"]\ngld_lines = 1\n' for key in stale))
        self.guard(0, SOUND, WARPCHECK_GUARD="off", WARPCHECK_RESULTS="results")
        output = self.call(0, CLI, "accept", "results", "--prune")
        self.assertIn("Kept 9 baselines that the guard may have recorded", output)
        self.assertEqual(file.read_text(), recorded)

        file.write_text(recorded.replace("guard = true\n", ""))
        self.assertEqual(self.call(0, CLI, "accept", "results", "--prune").count("pruned "), 9)

    def test_results_made_with_it_prune_the_entry_of_a_test_that_launches_nothing(self) -> None:
        self.guard(1, "Plain.*", WARPCHECK_RESULTS="first")
        self.call(0, CLI, "accept", "first")
        self.assertIn("guard = true\n", (self.folder / "model/sm_90.toml").read_text())
        idle = {"WARPCHECK_IGNORE": "fill", "WARPCHECK_BASELINE": "regressions"}
        self.guard(0, "Plain.*", WARPCHECK_RESULTS="results", **idle)
        self.assertIn("pruned   Plain.Fills\n", self.call(0, CLI, "accept", "results", "--prune"))

    def test_any_update_marks_the_file_as_guarded(self) -> None:
        self.record("Plain.Gathers")
        file = self.folder / "model/sm_90.toml"
        file.write_text(file.read_text().replace("guard = true\n", ""))
        self.record("Plain.Gathers", GATHER="8")
        self.assertIn("guard = true\n", file.read_text())

    def test_a_check_that_moved_and_got_worse_is_not_taken_for_a_new_one(self) -> None:
        self.record("Own.ChecksAll")
        file = self.folder / "model/sm_90.toml"
        file.write_text(file.read_text().replace("Own.ChecksAll", "Plain.LaunchesNothing"))
        worse = {"GATHER": "8", "WARPCHECK_GUARD": "off", "WARPCHECK_RESULTS": "results"}
        self.guard(1, "Own.ChecksAll:Plain.LaunchesNothing", **worse)
        output = self.call(1, CLI, "accept", "results", "--no-regressions", "--prune")
        self.assertIn("It may be Plain.LaunchesNothing under a new name", output)

    def test_ignored_kernels(self) -> None:
        tests = "Plain.Fills*"
        for glob in ("fill", "f*", "a,fill,", "fill<float,*>", "reference::*", "*::fill<float, 1>"):
            with self.subTest(glob):
                entries = self.record(tests, WARPCHECK_IGNORE=glob)
                self.assertEqual(entries, {"Plain.FillsAndGathers": {"gather": 1}})
        for glob in ("fil", "fill<int,*>", "other::fill", "*float*"):
            with self.subTest(glob):
                self.assertIn("Plain.Fills", self.record(tests, WARPCHECK_IGNORE=glob))
        self.assertIn("a > for each <", self.guard(1, tests, WARPCHECK_IGNORE="fill<float, a"))

    def test_a_test_that_has_an_entry_and_no_launch(self) -> None:
        self.record("Plain.*")
        output = self.guard(1, "Plain.LaunchesNothing:Plain.Fills", WARPCHECK_IGNORE="fill")
        self.assertEqual(failed(output), {"Plain.Fills"})
        self.assertRegex(output, r"has a baseline at .*sm_90.toml:\d+, and launched no kernel")
        self.guard(0, "Plain.Fills", WARPCHECK_IGNORE="fill", WARPCHECK_BASELINE="regressions")

    def test_a_test_that_is_skipped_or_fails_is_not_recorded(self) -> None:
        self.record("Unrecorded.*", status=1)
        self.assertEqual(list(self.folder.rglob("*.toml")), [])

    def test_a_test_that_cannot_be_counted_fails(self) -> None:
        self.guard(0, "Uncounted.ExpectsAFault", WARPCHECK_GUARD="off")
        output = self.guard(1, "Uncounted.*:Plain.Gathers", WARPCHECK_UPDATE="1")
        self.assertEqual(failed(output), {"Uncounted.IgnoresAFault", "Uncounted.ExpectsAFault"})
        self.assertEqual(output.count("WARPCHECK_GUARD could not count this test."), 2)
        self.assertIn(GATHER_LINE, output)
        self.assertIn("gather faulted, so its counts are incomplete", output)
        self.assertNotIn("Uncounted", (self.folder / "model/sm_90.toml").read_text())

    def test_a_backend_that_cannot_count(self) -> None:
        output = self.guard(1, "Plain.Gathers", WARPCHECK_BACKEND="off")
        self.assertIn("cannot check anything while the backend is off", output)
        output = self.guard(1, "Plain.Gathers", WARPCHECK_BACKEND="gpu", CUDA_VISIBLE_DEVICES="")
        self.assertIn("could not count this test. There is no GPU", output)


if __name__ == "__main__":
    unittest.main()
