"""The command line itself, and the commands that read no results: doctor and metrics."""

from __future__ import annotations

import os
import pty
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from project import REPOSITORY, ProjectTest, environment

BUSY, NO_PERMISSION, SUBSCRIBED = "26", "35", "39"


def fake_machine(gpus: int) -> dict[str, str]:
    """The variables that put the fake driver and CUPTI in place of the real ones."""
    fake = Path(os.environ["FAKE_NVIDIA"])
    return {
        "LD_LIBRARY_PATH": str(fake.parent),
        "WARPCHECK_CUPTI": str(fake),
        "FAKE_GPUS": str(gpus),
    }


class CommandLine(ProjectTest):
    def test_each_help_has_examples(self) -> None:
        self.assertIn("0 fine, 1 regression, 2 error", self.warpcheck(0, "--help"))
        for command in ("doctor", "metrics", "diff", "accept", "report", "run"):
            self.assertIn(f"Examples:\n  warpcheck {command}", self.warpcheck(0, command, "--help"))

    def test_misuse_is_an_error(self) -> None:
        self.assertIn("subcommands", self.warpcheck(2).lower())
        self.assertIn('Did you mean "report"?', self.warpcheck(2, "reprot"))
        self.assertIn("RESULTS is required", self.warpcheck(2, "accept"))
        self.assertIn("github-benchmark", self.warpcheck(2, "report", ".", "--format", "pdf"))

    def test_colour_needs_a_terminal(self) -> None:
        def on_terminal(**variables: str) -> bytes:
            ours, theirs = pty.openpty()
            command = [os.environ["CLI"], "metrics", "gld_lines"]
            subprocess.run(command, stdout=theirs, env=environment(**variables), check=True)
            os.close(theirs)
            with open(ours, "rb", buffering=0) as terminal:
                return terminal.read(4096)

        self.assertIn(b"\x1b[1mgld_lines", on_terminal(TERM="xterm"))
        self.assertNotIn(b"\x1b", on_terminal(TERM="xterm", NO_COLOR="1"))
        self.assertNotIn(b"\x1b", on_terminal(TERM="dumb"))
        self.assertNotIn("\x1b", self.warpcheck(0, "metrics", TERM="xterm"))


class Doctor(ProjectTest):
    def doctor(self, status: int, gpus: int = 1, **variables: str) -> str:
        return self.warpcheck(status, "doctor", cwd=None, **(fake_machine(gpus) | variables))

    def test_no_gpu_is_an_error_only_if_one_is_asked_for(self) -> None:
        self.assertIn("auto takes model", self.doctor(0, gpus=0))
        text = self.doctor(2, gpus=0, WARPCHECK_BACKEND="gpu")
        self.assertRegex(text, r"problem +driver +There is no GPU")
        self.assertIn("set WARPCHECK_BACKEND=model", text)

    def test_settings_that_the_model_would_refuse(self) -> None:
        self.assertIn("sm_80, from WARPCHECK_ARCH", self.doctor(0, gpus=0, WARPCHECK_ARCH="sm_80"))
        self.assertIn('no architecture "90"', self.doctor(2, gpus=0, WARPCHECK_ARCH="90"))
        self.assertIn("only device 0", self.doctor(2, gpus=0, WARPCHECK_DEVICE="3"))

    def test_healthy_machine(self) -> None:
        text = self.doctor(0, gpus=2)
        self.assertIn("auto takes gpu", text)
        self.assertRegex(text, r"ok +GPU 1 +Fake GPU 1, sm_88, 8 multiprocessors")
        self.assertEqual(text.count("permitted and free, on chip FK100"), 2)

    def test_each_problem_has_its_fix(self) -> None:
        for variable, value, fix in (
            ("FAKE_COUNTER_STATUS", NO_PERMISSION, "--cap-add SYS_ADMIN"),
            ("FAKE_SUBSCRIBE_STATUS", SUBSCRIBED, "Another profiler is attached"),
            ("FAKE_OLD_GPU", "1", "Use a Turing or later GPU"),
            ("FAKE_DRIVER_VERSION", "11080", "Upgrade the driver"),
            ("WARPCHECK_CUPTI", "/absent/libcupti.so", "give its path in WARPCHECK_CUPTI"),
        ):
            with self.subTest(variable):
                self.assertIn(fix, self.doctor(2, 1, **{variable: value}))
                self.assertIn(
                    fix, self.doctor(0, 1, WARPCHECK_BACKEND="model", **{variable: value})
                )
        self.assertIn("Set WARPCHECK_DEVICE", self.doctor(2, 1, WARPCHECK_DEVICE="1"))

    def test_denied_counters_lead_to_trace(self) -> None:
        text = self.doctor(2, FAKE_COUNTER_STATUS=NO_PERMISSION)
        self.assertIn("WARPCHECK_BACKEND=trace", text)

    def test_trace_needs_the_sanitizer_api_and_no_counters(self) -> None:
        machine = {"WARPCHECK_SANITIZER": "/absent/sanitizer.so", "FAKE_COUNTER_STATUS": BUSY}
        text = self.doctor(2, 1, WARPCHECK_BACKEND="trace", **machine)
        self.assertEqual(re.findall(r"problem +(\w+)", text), ["Sanitizer"])
        has_trace = os.environ["HAS_TRACE"] == "1"
        self.assertIn("WARPCHECK_SANITIZER" if has_trace else "SanitizerAPI_ROOT", text)
        self.assertRegex(self.doctor(2, 1, **machine), "warning +Sanitizer")

    def test_does_not_wait_out_a_busy_gpu(self) -> None:
        text = self.doctor(2, FAKE_COUNTER_STATUS=BUSY, WARPCHECK_BUSY_TIMEOUT="100000")
        self.assertIn("dcgmi profile --pause", text)

    def test_only_the_chosen_gpu_must_count(self) -> None:
        self.assertRegex(self.doctor(0, 2, FAKE_COUNTER_STATUS=NO_PERMISSION), "warning +counters")
        self.doctor(2, 2, FAKE_COUNTER_STATUS=NO_PERMISSION, WARPCHECK_DEVICE="1")

    def test_names_a_rival_process(self) -> None:
        rival = self.project.folder / "nv-hostengine"
        rival.symlink_to(shutil.which("sh") or "")
        with subprocess.Popen([rival], stdin=subprocess.PIPE) as process:
            self.assertIn(f"nv-hostengine is running, as process {process.pid}", self.doctor(0))

    def test_bad_setting(self) -> None:
        self.assertIn("auto, gpu, trace, model, off", self.doctor(2, WARPCHECK_BACKEND="cpu"))


class AutomaticBackend(unittest.TestCase):
    def announcements(self, program: str, gpus: int) -> list[str]:
        variables = environment(**fake_machine(gpus), WARPCHECK_SANITIZER="/absent/sanitizer.so")
        done = subprocess.run(
            [os.environ[program]], env=variables, capture_output=True, text=True, check=False
        )
        return re.findall(r"warpcheck: (.*the backend is .*)", done.stderr)

    def test_addresses_take_trace_on_a_gpu(self) -> None:
        self.assertEqual(
            self.announcements("WITH_ADDRESSES", gpus=1),
            ["the target is declared with ADDRESSES, so the backend is trace."],
        )


class Metrics(ProjectTest):
    def test_search(self) -> None:
        text = self.warpcheck(0, "metrics", "SHARED", "ideal")
        self.assertIn("shared_load_ideal_transactions  (wavefronts; exact; higher is worse)", text)
        self.assertNotIn("gld_", text)
        self.assertIn("gld_requests", self.warpcheck(0, "metrics", "global_load_requests"))
        self.assertIn("10%, at least ", self.warpcheck(0, "metrics", "dram__sectors_read"))
        self.assertIn('Did you mean "gld_lines"?', self.warpcheck(2, "metrics", "gld_liens"))

    def test_raw_counters(self) -> None:
        if os.environ.get("WARPCHECK_TESTS_SANITIZED"):
            self.skipTest("CUPTI's use of RTLD_DEEPBIND is fatal under a sanitizer")
        unknown = self.warpcheck(2, "metrics", "--chip", "gh999")
        if "There is no GPU" in unknown:
            self.skipTest("from version 13.2, CUPTI lists nothing without a driver")
        self.assertIn("GH100", unknown)
        text = self.warpcheck(0, "metrics", "--chip", "gh100", "dram__", "read")
        self.assertIn("dram__sectors_read.sum\n    # of sectors read from DRAM\n", text)
        self.assertNotIn("l1tex__", text)
        self.assertIn("No counter", self.warpcheck(2, "metrics", "--chip", "gh100", "nonsense"))

    def test_a_cupti_that_needs_a_driver_is_not_called_without_one(self) -> None:
        text = self.warpcheck(2, "metrics", "--chip", "gh100", cwd=None, **fake_machine(gpus=0))
        self.assertIn("CUPTI needs one from version 13.2", text)

    def test_manual_is_current(self) -> None:
        page = (REPOSITORY / "docs/metrics.md").read_text()
        self.assertEqual(
            page.split("-->\n\n")[1],
            self.warpcheck(0, "metrics", "--format", "markdown"),
            "Replace the end of docs/metrics.md with `warpcheck metrics --format markdown`.",
        )


if __name__ == "__main__":
    unittest.main()
