"""Named buffers in warpcheck report, diff and accept."""

from __future__ import annotations

import json
import unittest
from pathlib import Path

from project import HOSTILE, ProjectTest


class Buffers(ProjectTest):
    def regress(self, **variables: str) -> tuple[Path, Path]:
        """The results of one pass over the input, which are recorded, and then of four."""
        before = self.project.record(SCRIPT="A.B=reread:1", **variables)
        return before, self.project.run_tests("results", SCRIPT="A.B=reread:4", **variables)

    def test_text_says_how_each_is_used(self) -> None:
        before, after = self.regress()
        text = self.warpcheck(1, "report", after)
        self.assertRegex(text, r"buffers.in.gld_transactions +128 +512 +\+384")
        self.assertIn(
            '  reads all 128 sectors of the buffer "in", 4 times on average\n'
            '  writes all 128 sectors of the buffer "out", once each\n'
            '  does not touch the buffer "spare"\n',
            text,
        )
        self.assertRegex(text, r"reread.cu:\d+  global load")
        self.assertIn('buffer "in", once each', self.warpcheck(0, "report", before, "--exit-zero"))

    def test_markdown_keeps_a_name_as_text(self) -> None:
        _, after = self.regress(BUFFER=HOSTILE)
        text = self.warpcheck(1, "report", after, "--format", "markdown")
        self.assertIn('The work reads all 128 sectors of the buffer "&lt;/script&gt;', text)
        self.assertNotIn("<img", text)
        self.assertNotIn("\x1b", text + self.warpcheck(1, "report", after))

    def test_charts_have_a_series_for_each(self) -> None:
        _, after = self.regress()
        flags = ("--format", "bencher", "--metric", "load_footprint", "--exit-zero")
        (series,) = json.loads(self.warpcheck(0, "report", after, *flags)).values()
        self.assertEqual(
            {name: each["value"] for name, each in series.items()},
            {
                "load_footprint": 128,
                "buffers.in.load_footprint": 128,
                "buffers.out.load_footprint": 0,
                "buffers.spare.load_footprint": 0,
            },
        )

    def test_diff_and_accept(self) -> None:
        before, after = self.regress()
        file = self.project.expectations / "model/sm_90.toml"
        for earlier in (before, file):
            self.assertRegex(
                self.warpcheck(1, "diff", earlier, after), r"buffers.in.gld_transactions +128 +512"
            )
        accepted = self.warpcheck(0, "accept", after)
        self.assertIn("buffers.in.gld_transactions: 128 -> 512", accepted)
        self.assertIn(
            "buffers.in = { load_footprint = 128, gld_transactions = 512, store_footprint = 0 }",
            file.read_text(),
        )
        self.warpcheck(0, "diff", file, after)


if __name__ == "__main__":
    unittest.main()
