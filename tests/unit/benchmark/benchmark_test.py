"""What warpcheck::Benchmark reports, from probe.cc's benchmarks on its made-up GPU."""

from __future__ import annotations

import csv
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, NoReturn

GPU = "gpu: Fake GPU, sm_90"
MODEL = "--warpcheck_backend=model"
COUNTED = {"bytes_requested": 96, "bytes_moved": 288, "efficiency": 100 / 3, "bank_conflicts": 31}
TIMED = {"real_time": 50, "gpu_seconds": 0.05}
RATES = {"bandwidth": 1920, "percent_of_peak": 24}


def reject(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


class Probe:
    """One run of the benchmarks with these names."""

    def __init__(self, names: str, *flags: str, **variables: str) -> None:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WARPCHECK_")}
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out")
            command = [os.environ["PROBE"], f"--benchmark_filter=^({names})/", *flags]
            done = subprocess.run(
                [*command, f"--benchmark_out={out}"],
                env=inherited | variables,
                capture_output=True,
                text=True,
                check=False,
            )
            self.file = out.read_text() if out.exists() else ""
        self.status, self.stdout, self.stderr = done.returncode, done.stdout, done.stderr
        self.calls: list[str] = re.findall(r"^<(.*)>$", done.stderr, re.MULTILINE)

    def rows(self) -> list[dict[str, Any]]:
        return list(json.loads(self.file, parse_constant=reject)["benchmarks"])

    def row(self) -> dict[str, Any]:
        (only,) = self.rows()
        return only


def csv_rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text[text.index("name,iterations") :].splitlines()))


class BenchmarkTest(unittest.TestCase):
    def expect(self, row: dict[str, Any], values: dict[str, Any]) -> None:
        for name, value in values.items():
            self.assertAlmostEqual(float(row[name]), value, places=6, msg=name)

    def test_times_the_work_and_reports_its_counters(self) -> None:
        probe = Probe("Plain")
        self.assertEqual(probe.status, 0)
        self.expect(probe.row(), COUNTED | TIMED | RATES)
        self.assertEqual(probe.row()["label"], GPU)
        self.assertRegex(probe.stdout, rf"50\.0 ms .*bytes_moved=288 .*percent_of_peak=24 {GPU}")

    def test_hands_the_counters_back_before_timing(self) -> None:
        start = ["prepare", "enter", "measure warm", "kernel", "release", "kernel"]
        self.assertEqual(Probe("Plain").calls[: len(start)], start)

    def test_counts_once_however_often_it_is_entered(self) -> None:
        calls = Probe("Plain", "--benchmark_repetitions=3").calls
        self.assertGreater(calls.count("enter"), 3)
        self.assertEqual(calls.count("measure warm"), 1)

    def test_each_set_of_arguments_has_its_own_counters(self) -> None:
        for flags, variables in [
            ([], {}),
            (["--benchmark_report_aggregates_only"], {}),
            (["--benchmark_enable_random_interleaving"], {}),
            ([], {"BENCHMARK_ENABLE_RANDOM_INTERLEAVING": "1"}),
            ([], {"PROBE_OWN_MAIN": "1"}),
        ]:
            with self.subTest(flags=flags, variables=variables):
                rows = Probe("Sweep", "--benchmark_repetitions=8", *flags, **variables).rows()
                means = [row for row in rows if row.get("aggregate_name") == "mean"]
                moved = {row["run_name"].split("/")[1]: row["bytes_moved"] for row in means}
                self.assertEqual(moved, {"4": 160, "16": 544})

    def test_restores_and_empties_l2_before_each_run_untimed(self) -> None:
        probe = Probe("Cold")
        self.expect(probe.row(), TIMED)
        self.assertEqual(probe.row()["label"], f"{GPU}; cold L2")
        self.assertIn("measure cold", probe.calls)
        last_entry = " ".join(probe.calls).split("enter")[-1].split()
        runs = ["restore", "scrub", "kernel"] * probe.row()["iterations"]
        self.assertEqual(last_entry, ["restore", "kernel", *runs])  # After the warm-up.

    def test_options(self) -> None:
        self.expect(Probe("More").row(), {"gld_transactions": 8, "bank_reads": 123_456_789})
        self.expect(Probe("NamedStream").row(), TIMED)
        row = Probe("CountedOnly").row()
        self.expect(row, COUNTED)
        self.assertEqual(row["label"], f"{GPU}; counted traffic only")

    def test_a_buffer_has_counters_where_addresses_are_seen(self) -> None:
        row = Probe("Buffer", MODEL).row()
        self.assertEqual(
            {name: value for name, value in row.items() if name.startswith("buffers.")},
            {
                "buffers.in.load_footprint": 4,
                "buffers.in.gld_transactions": 8,
                "buffers.in.store_footprint": 0,
            },
        )
        refused = Probe("Buffer")
        self.assertIn(
            "Named buffers need addresses, which the gpu backend does not see. Use the trace",
            refused.row()["error_message"],
        )
        self.assertNotIn("kernel", refused.calls)

    def test_no_global_traffic_has_no_efficiency(self) -> None:
        row = Probe("SharedOnly").row()
        self.expect(row, {"bytes_moved": 0, "bank_conflicts": 31})
        self.assertNotIn("efficiency", row)

    def test_csv_has_every_column_and_digit_whatever_comes_first(self) -> None:
        flags = ["--benchmark_format=csv", "--benchmark_out_format=csv"]
        probe = Probe("Throws|SharedOnly|More", *flags)
        for text in probe.stdout, probe.file:
            failed, shared, more = csv_rows(text)
            self.assertEqual((failed["real_time"], shared["efficiency"]), ("", ""))
            self.expect(more, COUNTED | TIMED | RATES | {"bank_reads": 123_456_789})
            self.assertEqual(more["label"], GPU)

    def test_the_model_runs_the_work_once_and_has_no_time(self) -> None:
        probe = Probe("Cold", MODEL)
        self.assertEqual(probe.status, 0)
        self.assertEqual((probe.calls.count("enter"), probe.calls.count("kernel")), (1, 1))
        row = probe.row()
        self.expect(row, COUNTED | {"iterations": 1})
        self.assertEqual((row["real_time"], row["cpu_time"]), (None, None))
        self.assertFalse(row.keys() & {"gpu_seconds", "items_per_second", *RATES})
        self.assertRegex(probe.stdout, r"n/a ms +n/a ms +1 .* model: sm_90; no GPU time")

        (line,) = csv_rows(Probe("Plain", MODEL, "--benchmark_out_format=csv").file)
        self.expect(line, COUNTED)
        self.assertEqual((line["real_time"], line["cpu_time"]), ("", ""))
        self.assertEqual(line["label"], "model: sm_90; no GPU time")

    def test_the_models_aggregates_have_no_time_either(self) -> None:
        rows = Probe("SharedOnly", MODEL, "--benchmark_repetitions=2").rows()
        self.assertEqual([row["real_time"] for row in rows], [None] * 6)

    def test_the_model_fits_no_complexity_to_times_that_it_lacks(self) -> None:
        self.assertEqual(len(Probe("Fitted").rows()), 4)
        self.assertEqual([row["real_time"] for row in Probe("Fitted", MODEL).rows()], [None] * 2)

    def test_backend_off_only_times(self) -> None:
        row = Probe("Cold", "--warpcheck_backend=off").row()
        self.expect(row, TIMED)
        self.assertFalse(row.keys() & {*COUNTED, *RATES})
        self.assertEqual(row["label"], "off: not counted; cold L2")

    def test_host_time_never_passes_for_the_gpus(self) -> None:
        probe = Probe("HostTime")
        self.assertEqual((probe.status, probe.row()["real_time"]), (1, None))
        self.assertIn("Add ->UseManualTime()", probe.stdout)
        self.expect(probe.row(), RATES)

        probe = Probe("HostTime", MODEL)
        self.assertEqual(probe.status, 1)
        self.assertIn("Add ->UseManualTime()", probe.stdout)

        row = Probe("HostTime", PROBE_OWN_MAIN="1").row()
        self.assertEqual(row["label"], f"{GPU}; Time is the GPU's only with manual_time")
        self.expect(row, RATES)

    def test_other_benchmarks_keep_their_times(self) -> None:
        probe = Probe("OnTheHost", MODEL)
        self.assertEqual(probe.status, 0)
        self.assertGreater(probe.row()["real_time"], 0)

    def test_a_failure_gives_no_number_and_spares_the_next_benchmark(self) -> None:
        for name, words in {
            "Throws": "from the work",
            "NoLaunch": "launched no kernel",
            "FailsWhenTimed": "CUDA error while timing the work",
            "Misspelt": 'Did you mean "bank_reads"?',
            "Threads": "Remove ->Threads()",
            "Textures": "BenchmarkOptions().CountedOnly()",
            "Gap": "BenchmarkOptions().CountedOnly()",
            "UnnamedStream": "BenchmarkOptions().Stream()",
            "InsideALoop": "outside any loop",
        }.items():
            with self.subTest(name):
                probe = Probe(f"{name}|Plain")
                plain, failed = sorted(probe.rows(), key=lambda row: "error_message" in row)
                self.assertEqual((probe.status, failed["real_time"]), (1, None))
                self.assertIn(words, failed["error_message"])
                self.assertFalse(failed.keys() & {*COUNTED, *RATES, "gpu_seconds"})
                self.expect(plain, COUNTED | TIMED)

    def test_bad_flags_run_nothing(self) -> None:
        for flag, words in {
            "--warpcheck_bakend=gpu": "Did you mean --warpcheck_backend?",
            "--warpcheck_backend=cpu": "one of: auto, gpu, trace, model, off",
            "--other": "unrecognized command-line flag: --other",
            "--benchmark_filter=None": "Failed to match",
        }.items():
            with self.subTest(flag):
                probe = Probe("Plain", flag)
                self.assertEqual(probe.status, 1)
                self.assertIn(words, probe.stderr)
                self.assertNotIn("enter", probe.calls)

    def test_help_and_listing_touch_no_backend(self) -> None:
        for flag, words in {
            "--help": "--warpcheck_arch",
            "--benchmark_list_tests": "Plain",
        }.items():
            probe = Probe("Plain", flag)
            self.assertEqual((probe.status, probe.calls), (0, []))
            self.assertIn(words, probe.stdout)


if __name__ == "__main__":
    unittest.main()
