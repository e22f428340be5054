"""`warpcheck run`, on program.cc."""

from __future__ import annotations

import os
import signal
import unittest

from workspace import CLI, GATHER_LINE, Workspace, launches

PROGRAM = os.environ["SHARED_PROGRAM"]
FILE = "baselines/program.toml"


class Run(Workspace):
    def run_steps(self, status: int, steps: str, baseline: str = "", **variables: str) -> str:
        options = ["--baseline", baseline] if baseline else []
        return self.call(status, CLI, "run", *options, "--", PROGRAM, *steps.split(), **variables)

    def parts(self, steps: str, **variables: str) -> dict[str, dict[str, int]]:
        self.run_steps(0, steps, WARPCHECK_RESULTS="results", **variables)
        return {test["name"]: launches(*test["profiles"]) for test in self.take_results()}

    def test_it_prints_the_profile_after_the_programs_output(self) -> None:
        output = self.run_steps(0, "print=hello gather=8 --help --baseline --warpcheck")
        self.assertRegex(output, r"^hello\n\nprogram: Profile of gather \(model: sm_90\)\n")
        self.assertRegex(output, r"gld_transactions +32 ")
        self.assertIn(GATHER_LINE, output)

    def test_it_counts_to_the_very_end(self) -> None:
        parts = self.parts("atexit gather=1 reset fill=1 exit=0")
        self.assertEqual(parts, {"program": {"gather": 2, "fill": 1}})

    def test_ranges_name_the_entries(self) -> None:
        step = "push=step gather=1 push=inner fill=1 pop push=empty pop gather=1 pop "
        self.assertEqual(
            self.parts("pop fill=1 " + 3 * step + "start=open push=a gather=1 end fill=1"),
            {
                "program": {"fill": 1},
                "step": {"gather": 6},
                "step/inner": {"fill": 3},
                "open/a": {"gather": 1},
                "a": {"fill": 1},
            },
        )

    def test_every_form_of_range(self) -> None:
        names = ["PushW", "StartW", "PushEx", "StartEx", "DomainStartEx", "program"]
        self.assertEqual(self.parts("forms"), {name: {"gather": 1} for name in names})

    def test_a_thread_without_ranges_is_in_the_main_threads(self) -> None:
        parts = self.parts("push=backward thread thread=own gather=1")
        self.assertEqual(parts, {"backward": {"gather": 2}, "own": {"gather": 1}})

    def test_the_ranges_of_nvidias_libraries_name_nothing(self) -> None:
        parts = self.parts("domain=mine domain=CCCL")
        self.assertEqual(parts, {"wide é€😀": {"gather": 1}, "program": {"gather": 1}})

    def test_the_copies_of_a_range_without_kernels_go_to_the_next(self) -> None:
        steps = "set=1 push=a fill=1 set=20 pop push=b fill=1 set=300 push=c set=4000"
        self.run_steps(0, steps, WARPCHECK_RESULTS="results")
        profiles = {test["name"]: test["profiles"][0] for test in self.take_results()}
        bytes_set = {name: each["transfers"]["bytes_set"] for name, each in profiles.items()}
        self.assertEqual(bytes_set, {"a": 21, "b": 4300})

    def test_a_name_cannot_command_the_terminal(self) -> None:
        output = self.run_steps(1, "push=\x1b[2J gather=1", FILE).split(", run:")[0]
        self.assertIn("\\x1b[2J: Profile of gather", output)
        self.assertNotIn("\x1b", output)

    def test_each_process_is_counted_once(self) -> None:
        parts = self.parts("fill=1 fork fork=1")
        self.assertEqual(parts, {"program": {"fill": 1}, "program#2": {"gather": 1}})

    def test_ignored_kernels(self) -> None:
        parts = self.parts("fill=1 push=a fill=1 gather=1", WARPCHECK_IGNORE="reference::*")
        self.assertEqual(parts, {"a": {"gather": 1}})
        output = self.run_steps(2, "fill=1", WARPCHECK_IGNORE="fill")
        self.assertIn("no kernel that WARPCHECK_IGNORE leaves in", output)

    def test_a_file_is_recorded_checked_and_updated(self) -> None:
        steps = "push=it's\"[é] gather={} pop fill=1"
        self.follow_advice(self.run_steps(1, "fill=1", FILE))
        self.follow_advice(self.run_steps(1, steps.format(1), FILE))
        self.assertIn("program matches its baseline", self.run_steps(0, steps.format(1), FILE))
        failure = self.run_steps(1, steps.format(8), FILE).split("warpcheck: ", 1)[1]
        self.assertIn(GATHER_LINE, failure)
        self.assertIn(f"{self.folder / FILE}:", failure)
        self.assertNotRegex(failure, "/warpcheck-|sm_90.toml")
        self.follow_advice(failure)
        self.run_steps(0, steps.format(8), FILE)
        self.run_steps(1, steps.format(1), FILE)
        self.run_steps(0, steps.format(1), FILE, WARPCHECK_BASELINE="regressions")
        self.assertEqual(list((self.folder / "baselines").iterdir()), [self.folder / FILE])

    def test_a_file_holds_one_devices_counts(self) -> None:
        self.run_steps(0, "gather=1", FILE, WARPCHECK_UPDATE="1")
        text = (self.folder / FILE).read_text()
        (self.folder / FILE).write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
        self.run_steps(0, "gather=1", FILE)
        output = self.run_steps(2, "gather=1", FILE, WARPCHECK_ARCH="sm_75", WARPCHECK_UPDATE="1")
        self.assertIn("is for counts by model: sm_90, and these are by model: sm_75", output)

    def test_a_folder_holds_each_devices_and_can_be_accepted(self) -> None:
        self.run_steps(0, "gather=1", "folder", WARPCHECK_ARCH="sm_75", WARPCHECK_UPDATE="1")
        self.run_steps(0, "gather=1", "folder", WARPCHECK_UPDATE="1")
        self.run_steps(1, "gather=8", "folder", WARPCHECK_RESULTS="results")
        self.assertIn(GATHER_LINE, self.call(1, CLI, "report", "results"))
        self.call(0, CLI, "accept", "results")
        self.run_steps(0, "gather=8", "folder")
        self.run_steps(0, "gather=1", "folder", WARPCHECK_ARCH="sm_75")

    def test_the_results_of_a_file_can_be_reported(self) -> None:
        self.run_steps(0, "gather=1", FILE, WARPCHECK_UPDATE="1")
        self.run_steps(1, "gather=8", FILE, WARPCHECK_RESULTS="results")
        report = self.call(1, CLI, "report", "results")
        self.assertIn(GATHER_LINE, report)
        self.assertIn("give --baseline a folder", self.call(2, CLI, "accept", "results"))
        self.assertNotIn("/warpcheck-", next((self.folder / "results").iterdir()).read_text())

    def test_a_range_that_has_gone_is_reported(self) -> None:
        self.run_steps(0, "fill=1 push=gone gather=1", FILE, WARPCHECK_UPDATE="1")
        self.assertIn('has an entry "gone"', self.run_steps(1, "fill=1", FILE))

    def test_a_failing_status_is_passed_on_and_nothing_is_recorded(self) -> None:
        settings = {"WARPCHECK_UPDATE": "1", "WARPCHECK_RESULTS": "results"}
        self.assertIn("Profile of gather", self.run_steps(42, "gather=1 exit=42", FILE, **settings))
        self.assertFalse((self.folder / FILE).exists())
        self.assertEqual([test["outcome"] for test in self.take_results()], ["failed"])
        self.run_steps(128 + signal.SIGTERM, "gather=1 terminate", WARPCHECK_RESULTS="results")
        self.call(1, CLI, "report", "results")

    def test_a_signal_is_passed_on_however_early_unless_it_is_ignored(self) -> None:
        # On one core, and with no preemption at wake-up, the child often runs before its parent.
        one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))), "chrt", "--batch", "0")
        script = ("sh", "-c", "kill $PPID; exec sleep 9")
        for _ in range(20):
            self.call(128 + signal.SIGTERM, *one_core, CLI, "run", "--", *script)
        self.call(7, "nohup", CLI, "run", "--", "sh", "-c", "kill -HUP $PPID $$; exit 7")

    def test_what_was_not_counted_is_an_error(self) -> None:
        for program, steps, text in (
            (PROGRAM, "", "launched no kernel"),
            (PROGRAM, "gather=1 _exit=0", "did not hand over their counts"),
            (PROGRAM, "gather=1000000", GATHER_LINE),
            (os.environ["STATIC_PROGRAM"], "gather=1", "-cudart shared"),
            (os.environ["COMPRESSED_PROGRAM"], "gather=1", "--no-compress"),
            (os.environ["EAGER_PROGRAM"], "gather=1", "while it was being loaded"),
            ("./absent", "", "Could not run ./absent: No such file"),
        ):
            with self.subTest(text):
                output = self.call(2, CLI, "run", "--", program, *steps.split())
                self.assertIn(text, output)
                self.assertNotIn("Profile of", output)

    def test_a_mistake_is_refused_before_the_program_runs(self) -> None:
        (self.folder / "broken.toml").write_text("[")
        for baseline, variables, text in (
            ("broken.toml", {}, "broken.toml:1"),
            ("typo.toml", {"WARPCHECK_BASELINE": "regressions"}, "does not exist"),
            (FILE, {"WARPCHECK_UPDATE": "1", "CI": "true"}, "is refused where CI is set"),
            ("", {"WARPCHECK_UPDATE": "1"}, "Give --baseline"),
            ("", {"WARPCHECK_BACKEND": "off"}, "The backend is off"),
            ("", {"WARPCHECK_BACKEND": "gpu", "CUDA_VISIBLE_DEVICES": ""}, "There is no GPU"),
        ):
            with self.subTest(text):
                output = self.run_steps(2, "print=hello gather=1", baseline, **variables)
                self.assertIn(text, output)
                self.assertNotIn("hello", output)


if __name__ == "__main__":
    unittest.main()
