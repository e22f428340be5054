"""warpcheck report, in every format but HTML."""

from __future__ import annotations

import html
import json
import re
import unittest
from pathlib import Path

from project import (
    EXPECTATIONS,
    HOSTILE,
    NOT_UTF8,
    ProjectTest,
    copy_test,
    doubt_callers,
    edit,
    pose_as_gpu,
    tagged_line,
)

TILED = "--gtest_filter=Transpose.Tiled"
GUILTY = tagged_line("kernels/transpose.cu", "tile-column")


class Report(ProjectTest):
    def report(self, form: str, results: Path, *flags: str) -> str:
        return self.warpcheck(0, "report", results, "--format", form, "--exit-zero", *flags)

    def test_text_leads_with_regressions_and_blames_the_line(self) -> None:
        text = self.warpcheck(1, "report", self.project.regress())
        self.assertEqual(
            re.findall(r"^([a-z]+) +(\S+)  \(model: sm_90\)", text, re.MULTILINE)[:5],
            [
                ("regressed", "Particles.Energy"),
                ("regressed", "Transpose.Tiled"),
                ("improved", "Reduction.Sum"),
                ("new", "Gather.Records"),
                ("unchanged", "Copy.Vectorised"),
            ],
        )
        self.assertRegex(text, r"shared_load_transactions +512 +16,384 +\+15,872 \(\+3,100%\)")
        self.assertRegex(
            text, rf"transpose.cu:{GUILTY} .*\n +to\[y \* n \+ x\] = .*\n +was .*\n +32-way"
        )
        self.assertRegex(text, rf"baseline: {EXPECTATIONS}/model/sm_90.toml:\d+\n")
        self.assertIn(
            "2 regressed, 1 improved, 1 new, 3 unchanged, 1 unchecked (model: sm_90)", text
        )

    def test_an_uncertain_caller_stays_uncertain(self) -> None:
        results = doubt_callers(self.project.regress(TILED))
        doubt = f"(caller uncertain: transpose.cu:{GUILTY} or transpose.cu:{GUILTY + 1})"
        for form in ("text", "markdown", "github"):
            with self.subTest(form):
                self.assertIn(doubt, html.unescape(self.report(form, results)).replace("\\", ""))

    def test_exit_status(self) -> None:
        self.project.record()
        self.warpcheck(0, "report", self.project.run_tests("same"))
        gain = self.project.run_tests("gain", "--gtest_filter=Red*:Gat*", SAMPLE_COMMIT="1")
        self.warpcheck(0, "report", gain)
        broken = self.project.run_tests("broken", SAMPLE_BROKEN="1")
        self.assertRegex(self.warpcheck(1, "report", broken), "failed +Particles.Energy")

    def test_a_crash_is_a_failure_until_the_test_runs_again(self) -> None:
        copy = "--gtest_filter=Copy.Vectorised"
        self.project.record()
        self.project.run_tests("results")
        results = self.project.run_tests("results", copy, SAMPLE_CRASH="1")
        self.assertRegex(self.warpcheck(1, "report", results), "Copy.Vectorised.*\n.*it crashed")
        self.warpcheck(0, "report", self.project.run_tests("results", copy))

    def test_a_skip_clears_a_crash_too(self) -> None:
        self.project.record()
        self.project.run_tests("results", SAMPLE_CRASH="1")
        self.warpcheck(0, "report", self.project.run_tests("results"))

    def test_a_failure_round_a_suite_fails_its_tests(self) -> None:
        self.project.record()
        text = self.warpcheck(1, "report", self.project.run_tests("results", SAMPLE_TEARDOWN="1"))
        self.assertRegex(text, "failed +Histogram.InSharedMemory")
        self.assertIn("1 failed, ", text)

    def test_a_later_run_replaces_an_earlier_one_and_says_so(self) -> None:
        self.project.regress(TILED)
        text = self.warpcheck(0, "report", self.project.run_tests("results", TILED))
        self.assertIn("1 unchanged", text)
        self.assertIn("two runs that disagree: shared_load_transactions was 16,384, then 512", text)

    def test_a_run_under_another_compiler_hides_no_regression(self) -> None:
        older = edit(
            self.project.regress(TILED), "relative_folder", lambda t: t.update(compiler="1.0")
        )
        text = self.warpcheck(1, "report", older, self.project.run_tests("later", TILED))
        self.assertIn("and this is 1.0", text)

    def test_another_machine_hides_no_failure_to_measure(self) -> None:
        self.project.record(TILED)
        broken = self.project.run_tests("broken", TILED)
        edit(broken, "outcome", lambda run: run.update(outcome="failed", profiles=[], checks=[]))
        text = self.warpcheck(1, "report", broken, self.project.run_tests("later", TILED))
        self.assertRegex(text, "failed +Transpose.Tiled")
        self.warpcheck(0, "report", self.project.run_tests("broken", TILED))

    def test_bad_results_are_errors_that_name_the_path(self) -> None:
        results = self.project.folder / "results"
        for command in ("report", "accept"):
            self.assertIn(f"{results} does not exist", self.warpcheck(2, command, results))
        results.mkdir()
        self.assertIn(f"{results} holds no results", self.warpcheck(2, "report", results))
        self.project.run_tests("results", "--gtest_filter=Gather.*")
        self.assertIn("measured nothing", self.warpcheck(2, "report", results, "--exit-zero"))
        good = next(self.project.run_tests("good", TILED).iterdir()).read_text()
        for text in ("", "[]", "{}", good[: len(good) // 2], good.replace('"model"', '"tpu"')):
            (results / "bad.json").write_text(text)
            self.assertIn(str(results / "bad.json"), self.warpcheck(2, "report", results))

    def test_output_file(self) -> None:
        results, file = self.project.regress(TILED), self.project.folder / "report.txt"
        self.assertEqual(self.warpcheck(1, "report", results, "-o", file), "")
        self.assertEqual(file.read_text(), self.report("text", results))
        self.assertIn("Could not write", self.warpcheck(2, "report", results, "-o", file / "x"))

    def test_an_unmeasured_value_is_no_number(self) -> None:
        self.project.record(TILED)
        with (self.project.expectations / "model/sm_90.toml").open("a") as file:
            file.write("dram_read_transactions = 2048\n")
        results = self.project.run_tests("results", TILED)
        self.assertRegex(
            self.warpcheck(1, "report", results), "dram_read_transactions .* not measured\n"
        )
        self.assertIn("| not measured |  |", self.report("markdown", results))
        for form in ("bencher", "github-benchmark"):
            self.assertNotIn("dram", self.report(form, results))

    def test_markdown(self) -> None:
        text = self.report("markdown", self.project.regress())
        self.assertIn(
            "### `Transpose.Tiled` regressed\n\n`model: sm_90` against `expectations/", text
        )
        self.assertIn("| `shared_load_transactions` | 512 | 16,384 | **+15,872 (+3,100%)** |", text)
        self.assertIn(
            "| `Copy.Misaligned` | `model: sm_90` | unchecked | 2,304 global sectors", text
        )

    def test_markdown_keeps_the_warnings_of_unchanged_tests(self) -> None:
        self.project.record(TILED)
        results = self.project.run_tests("results", TILED)
        edit(results, "warnings", lambda profile: profile.update(warnings=["A debug build"]))
        self.assertRegex(self.report("markdown", results), "unchanged .*<br>A debug build")

    def test_markdown_fits_a_comment(self) -> None:
        text = self.report(
            "markdown", copy_test(self.project.regress(TILED), [f"T{i}" for i in range(300)])
        )
        self.assertIn(len(text.encode()), range(55_000, 60_001))
        self.assertIn(f"no room for {300 - text.count('###')} more", text)

    def test_a_model_and_a_gpu_share_no_series(self) -> None:
        self.project.run_tests("results/model", TILED)
        pose_as_gpu(self.project.run_tests("results/gpu", TILED, SAMPLE_COMMIT="1"))
        results = self.project.folder / "results"
        gpu = "[gpu: Made-up GPU, sm_90] cli_sample/Transpose.Tiled"
        model = "[model: sm_90] cli_sample/Transpose.Tiled"
        self.assertEqual(
            json.loads(self.report("bencher", results, "--metric", "bank_conflicts")),
            {gpu: {"bank_conflicts": {"value": 15872}}, model: {"bank_conflicts": {"value": 0}}},
        )
        series = json.loads(self.report("github-benchmark", results))
        self.assertIn(
            {"name": f"{gpu} bank_conflicts", "unit": "wavefronts", "value": 15872}, series
        )
        self.assertEqual(len({each["name"] for each in series}), len(series))
        self.assertNotIn("efficiency", json.dumps(series))
        for metric, error in (("gld_efficiency", "More is better"), ("gld_liens", "Did you mean")):
            flags = ("--format", "github-benchmark", "--metric", metric)
            self.assertIn(error, self.warpcheck(2, "report", results, *flags))

    def test_long_names_stay_distinct_for_bencher(self) -> None:
        results = copy_test(
            self.project.run_tests("results", TILED), ["é" * 600 + end for end in "ab"]
        )
        names = json.loads(self.report("bencher", results))
        self.assertEqual([len(name.encode()) <= 1024 for name in names], [True, True])

    def test_names_stay_text(self) -> None:
        results = self.project.regress(TILED, SAMPLE_LABEL=HOSTILE)
        name = f"Transpose.Tiled:{HOSTILE}"
        printable = name.replace("\n", r"\n").replace("\x1b", r"\x1b")
        self.assertIn(f"regressed  {printable}  (model", self.report("text", results))

        (heading,) = re.findall("### <code>(.*)</code> regressed", self.report("markdown", results))
        self.assertNotRegex(heading, r"[<>`|*_\[\]@\\]")
        self.assertEqual(html.unescape(heading), printable)

        (annotation,) = self.report("github", results).removesuffix("\n").split("\n")
        properties = annotation.split("::")[1].split(",")
        self.assertEqual(
            [each.split("=")[0] for each in properties], ["error file", "line", "title"]
        )
        self.assertIn("100%25%2C%0A%3A%3Aerror", properties[2])

        self.assertTrue(next(iter(json.loads(self.report("bencher", results)))).endswith(name))

    def test_names_that_are_not_utf8(self) -> None:
        results = self.project.run_tests("results", TILED, SAMPLE_LABEL=NOT_UTF8)
        for form in ("text", "markdown", "github", "bencher", "github-benchmark"):
            self.assertIn("Transpose.Tiled", self.report(form, results))


if __name__ == "__main__":
    unittest.main()
