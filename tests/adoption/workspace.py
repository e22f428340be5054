"""An empty folder to run commands in, under the model."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

CLI = os.environ["CLI"]
KERNELS = Path(__file__).with_name("kernels.cu").read_text().splitlines()
GATHER_LINE = f"kernels.cu:{1 + next(i for i, s in enumerate(KERNELS) if s.endswith(': gather'))}"

ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name != "CI" and not name.startswith(("WARPCHECK_", "GTEST_"))
} | {
    "WARPCHECK_BACKEND": "model",
    "WARPCHECK_ARCH": "sm_90",
    "WARPCHECK_THREADS": "1",  # Some of the programs fork.
}


class Workspace(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="with a space ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def call(self, status: int, *command: str, **variables: str) -> str:
        """Requires this exit status, and returns all that was printed."""
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=ENVIRONMENT | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def follow_advice(self, failure: str, **variables: str) -> None:
        """Types the command that a failure ends with."""
        (command,) = re.findall(r", run:\n +(.*)", failure)
        self.call(0, "sh", "-c", command, **variables)

    def take_results(self) -> list[dict[str, Any]]:
        """Returns the tests of the one file in the folder `results`, which it removes."""
        (file,) = (self.folder / "results").iterdir()
        tests: list[dict[str, Any]] = json.loads(file.read_text())["tests"]
        file.unlink()
        return tests


def launches(profile: dict[str, Any]) -> dict[str, int]:
    return {kernel["name"].split("<")[0]: kernel["launches"] for kernel in profile["kernels"]}
