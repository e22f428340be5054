"""A baseline's life in a user's project, on the backend that WARPCHECK_BACKEND chooses."""

from __future__ import annotations

import shutil
import unittest

from consumer_test import BUILD, CMAKE, CTEST, HERE, OURS, ConsumerTest

LOADS = "shared_load_transactions = "
PROJECT = """
find_package(warpcheck REQUIRED)
enable_testing()
warpcheck_add_test(transpose_test SOURCES transpose_test.cu)
"""


class Story(ConsumerTest):
    def run_tests(self, succeeds: bool = True, **variables: str) -> str:
        self.run_tool(CMAKE, "--build", self.build)
        settings = (f"WARPCHECK_{name}={value}" for name, value in variables.items())
        ctest = (CTEST, "--test-dir", str(self.build), "--output-on-failure")
        return self.run_tool("env", *settings, *ctest, succeeds=succeeds)

    def test_lost_padding_is_caught_on_its_line_and_accepted(self) -> None:
        for name in ("CI", "WARPCHECK_UPDATE", "WARPCHECK_BASELINE", "WARPCHECK_EXPECTATIONS"):
            self.environment.pop(name, None)
        self.environment["CUDAARCHS"] = OURS["CMAKE_CUDA_ARCHITECTURES"].split(";")[-1]
        prefix, results = self.folder / "prefix", self.folder / "results"
        kernel = self.source / "transpose_test.cu"
        shutil.copy(HERE / "story" / kernel.name, kernel)
        self.run_tool(CMAKE, "--install", BUILD, "--prefix", prefix)
        self.configure("CXX CUDA", PROJECT, f"-Dwarpcheck_ROOT={prefix}")

        # With no baseline the test fails, and prints the command that records one.
        output = self.run_tests(succeeds=False)
        (command,) = (line for line in output.splitlines() if "WARPCHECK_UPDATE=1" in line)
        self.run_tool("sh", "-c", command)
        (baseline,) = self.source.glob("expectations/transpose_test/**/*.toml")
        recorded = baseline.read_text().replace(LOADS + "2048", LOADS + "2048  # Padded.")
        self.assertIn("# Padded.", recorded)
        baseline.write_text(recorded)

        # Renaming things and moving lines changes nothing.
        kernel.write_text("// A comment.\n\n" + kernel.read_text().replace("transpose", "flip"))
        self.run_tests()
        self.run_tests(UPDATE="1")
        self.assertEqual(baseline.read_text(), recorded)

        kernel.write_text(kernel.read_text().replace("[kTile + 1]", "[kTile]"))
        output = self.run_tests(succeeds=False, RESULTS=str(results))
        print(output)
        lines = kernel.read_text().splitlines()
        (guilty,) = (number for number, line in enumerate(lines, 1) if "= tile[x][y]" in line)
        self.assertRegex(output, r"bank_conflicts +0 +63,488")
        self.assertRegex(output, rf"bank_conflicts:\n +flip +transpose_test\.cu:{guilty} ")
        self.assertEqual(baseline.read_text(), recorded)

        self.run_tool("env", "-C", self.source, prefix / "bin/warpcheck", "accept", results)
        accepted, _, accesses = baseline.read_text().partition("accesses = ")
        expected = recorded.partition("accesses = ")[0].replace(LOADS + "2048", LOADS + "65536")
        self.assertEqual(accepted, expected + "bank_conflicts = 63488\n")
        self.assertIn("sld4:2048,65536,63488@", accesses)
        self.run_tests()


if __name__ == "__main__":
    unittest.main()
