"""Results that a later version of warpcheck saved, with members and metrics that it added."""

from __future__ import annotations

import unittest
from pathlib import Path

from project import Json, ProjectTest, edit, pose_as_gpu

TILED = "--gtest_filter=Transpose.Tiled"
# A key of each kind of object that the sample's results have.
OBJECTS = [
    "listed_tests",
    "source_root",
    "host",
    "outcome",
    "comparison",
    "verdict",
    "change",
    "metric",
    "percent",
    "line",
    "sites",
    "backend",
    "symbol",
    "ideal_transactions",
    "offsets",
]
UNKNOWN = "does not know, so they are not {}: later_count, later_counter. Upgrade warpcheck."


def add_members(results: Path) -> Path:
    for key in OBJECTS:
        edit(results, key, lambda each: each.update(later={"nested": [1, None]}))
    return results


def add_metrics(results: Path) -> Path:
    def add(profile: Json) -> None:
        profile["counters"]["later_counter"] = 7
        profile["metrics"].update(later_counter=7, later_count=3)

    return edit(results, "sites", add)


class LaterVersions(ProjectTest):
    def baselines(self) -> Path:
        return self.project.expectations / "model/sm_90.toml"

    def test_unknown_members_change_nothing(self) -> None:
        results = self.project.regress()
        commands: list[list[str | Path]] = [
            ["report", results],
            ["report", results, "--format", "html"],
            ["diff", self.baselines(), results],
            ["accept", results, "--prune", "--dry-run"],
        ]

        def outputs() -> list[str]:
            return [self.warpcheck(0, *command, "--exit-zero") for command in commands]

        before = outputs()
        add_members(results)
        self.assertEqual(outputs(), before)

    def test_a_later_format_is_refused(self) -> None:
        results = edit(self.project.record(TILED), "listed_tests", lambda r: r.update(format=2))
        self.assertIn(
            "it has format 2, and this warpcheck reads format 1. Upgrade warpcheck.",
            self.warpcheck(2, "report", results),
        )

    def test_report_shows_the_verdict_on_an_unknown_metric(self) -> None:
        results = add_metrics(self.project.regress(TILED))

        def rename(expected: Json) -> None:
            expected["metric"] = expected["metric"].replace("bank_conflicts", "later_count")

        edit(results, "metric", rename)
        self.assertRegex(self.warpcheck(1, "report", results), r"later_count +0 +15,872")
        self.assertIn("later_count", self.warpcheck(1, "report", results, "--format", "html"))

    def test_diff_says_what_it_cannot_compare(self) -> None:
        before = self.project.record()
        after = add_metrics(self.project.run_tests("after"))
        text = self.warpcheck(0, "diff", before, after)
        self.assertIn("changed    cli_sample in B", text)
        self.assertIn(UNKNOWN.format("compared"), text)
        self.assertIn(
            "failed     cli_sample in B", self.warpcheck(1, "diff", before, after, "--require-all")
        )

    def test_diff_is_silent_about_a_device_that_it_leaves_out(self) -> None:
        add_metrics(pose_as_gpu(self.project.run_tests("both/gpu")))
        model = self.project.run_tests("both/model")
        self.warpcheck(0, "diff", model, model.parent, "--to", "model", "--require-all")

    def test_accept_says_what_it_does_not_record(self) -> None:
        results = add_metrics(self.project.run_tests("results", TILED))
        self.assertIn(UNKNOWN.format("recorded"), self.warpcheck(0, "accept", results))
        self.assertIn("gld_transactions", self.baselines().read_text())
        self.assertNotIn("later", self.baselines().read_text())

    def test_accept_leaves_a_file_that_lists_an_unknown_metric(self) -> None:
        results = add_metrics(self.project.regress(TILED))
        text = self.baselines().read_text() + "later_count = 2\n"
        self.baselines().write_text(text)
        self.assertIn("later_count", self.warpcheck(2, "accept", results, "--prune"))
        self.assertEqual(self.baselines().read_text(), text)


if __name__ == "__main__":
    unittest.main()
