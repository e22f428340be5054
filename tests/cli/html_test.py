"""The HTML report, in a real browser."""

from __future__ import annotations

import unittest
from pathlib import Path

from browser import Browser
from project import (
    CI_ROOT,
    HOSTILE,
    NOT_UTF8,
    Json,
    ProjectTest,
    doubt_callers,
    edit,
    pose_as_gpu,
    tagged_line,
)

TILED = "--gtest_filter=Transpose.Tiled"
NAMES = "#tests .name"


class Html(ProjectTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *results: Path, theme: str = "light") -> Path:
        page = self.project.folder / "report.html"
        self.warpcheck(0, "report", *results, "--format", "html", "-o", page, "--exit-zero")
        self.browser.open(page, theme)
        return page

    def tearDown(self) -> None:
        for name in self.browser.texts(NAMES):
            self.browser.click(".test", name)
            self.assertNotRegex(
                self.browser.evaluate("document.querySelector('main').innerHTML"),
                "NaN|undefined|null",
            )
        self.assertEqual(self.browser.events("Runtime.exceptionThrown", "Log.entryAdded"), [])
        self.assertEqual(len(self.browser.events("Network.requestWillBeSent")), 1)

    def test_sorts_and_filters(self) -> None:
        browser = self.browser
        self.show(self.project.regress())
        gravest = ["Particles.Energy", "Transpose.Tiled", "Reduction.Sum", "Gather.Records"]
        self.assertEqual(browser.texts(NAMES)[:4], gravest)
        self.assertEqual(browser.texts("h2"), gravest[:1])
        browser.enter("#sort", "name")
        self.assertEqual(browser.texts(NAMES), sorted(browser.texts(NAMES)))
        browser.enter("#sort", "waste")
        self.assertEqual(browser.texts(NAMES)[0], "Transpose.Tiled")

        browser.enter("#search", "TRANSPOSE.cu")
        self.assertEqual(browser.texts(NAMES), ["Transpose.Tiled", "Transpose.Swizzled"])
        browser.click("#statuses button", "3 unchanged")
        self.assertEqual(browser.texts(f"{NAMES}, h2"), ["Transpose.Swizzled"] * 2)
        browser.enter("#search", "nothing has this")
        self.assertEqual(browser.texts("#tests, main"), ["No test matches.", ""])
        browser.click("#statuses button", "3 unchanged")
        browser.enter("#search", "")
        self.assertEqual(len(browser.texts(NAMES)), 8)

    def test_shows_the_traffic_on_each_buffer(self) -> None:
        self.show(self.project.run_tests("results", SCRIPT="A.B=reread:4", BUFFER=HOSTILE))
        read, written, spare, *whole = self.browser.texts(".buffers tbody tr")
        self.assertIn("<img src=x onerror=alert(1)>", read)
        self.assertRegex(
            read, r"reads\s*128 sectors\s*512 sectors\s*4.\s*reread.cu:\d+ global load"
        )
        self.assertRegex(written, r"^out 128 sectors\s*writes\s*128 sectors\s*128 sectors\s*1")
        self.assertRegex(spare, r"^spare 128 sectors\s*not touched")
        self.assertRegex(whole[0], r"^All global memory\s*reads\s*128 sectors\s*512 sectors")

    def test_lists_the_tests_that_did_not_run(self) -> None:
        self.show(self.project.run_tests("results", TILED))
        summary = "7 tests of cli_sample did not run (model: sm_90)"
        self.assertEqual(self.browser.texts("#not-run summary"), [summary])
        self.browser.click("#not-run summary", summary)
        self.assertIn("Reduction.Sum", self.browser.texts("#not-run div"))

    def test_shows_the_change_the_line_and_the_banks(self) -> None:
        browser = self.browser
        self.show(self.project.regress(TILED))
        self.assertEqual(
            browser.texts(".changes .regressed td")[:4],
            ["shared_load_transactions", "512", "16,384", "+15,872 (+3,100%)"],
        )
        line, source, costs, _, cure = browser.texts(".source .hot td")
        self.assertEqual(int(line), tagged_line("kernels/transpose.cu", "tile-column"))
        self.assertIn("= tile[x][y];", source)
        self.assertIn("32-way conflict", cure)
        self.assertEqual(costs, "shared load, 4 B32 / 1global store, 4 B4 / 4")
        self.assertEqual(len(browser.texts(".lane.hot")), 32)
        self.assertEqual(len(browser.texts(".bank.touched")), 1)
        self.assertEqual(len(browser.texts(".bank.hot .used")), 32)

        browser.click(".cost", "global store")
        self.assertIn("4 sectors, of whose 128 bytes it uses 128", browser.texts("figcaption")[0])
        self.assertEqual(browser.texts(".lanes .hot"), [])

    def test_says_where_a_caller_is_uncertain(self) -> None:
        results = self.project.regress(TILED)
        self.show(results)
        self.assertEqual(self.browser.texts(".source .doubt"), [])
        self.show(doubt_callers(results))
        line = tagged_line("kernels/transpose.cu", "tile-column")
        self.assertEqual(
            self.browser.texts(".source .hot .doubt"),
            [f"caller uncertain: transpose.cu:{line} or transpose.cu:{line + 1}"],
        )

    def test_unfolds_the_frames_of_a_library(self) -> None:
        browser = self.browser
        library = f"{CI_ROOT}/third_party/tiles.h"
        frames = [{"file": library, "line": line} for line in (10, 20)]
        results = self.project.regress(TILED)
        edit(results, "stack", lambda site: site["stack"].extend(frames))
        self.show(results)
        self.assertEqual(browser.texts(".source .folded"), [])
        self.assertIn("tiles.h:20", browser.texts(".source .hot .inlined")[1])

        edit(results, "listed_tests", lambda document: document.update(library_files=[library]))
        self.show(results)
        self.assertEqual(browser.texts(".source .inlined"), [])
        self.assertEqual(browser.texts(".hot .folded summary"), ["2 more frames"])
        is_shown = "document.querySelector('.hot .folded code').checkVisibility()"
        self.assertFalse(browser.evaluate(is_shown))
        browser.click(".hot .folded summary")
        self.assertTrue(browser.evaluate(is_shown))
        line = tagged_line("kernels/transpose.cu", "tile-column")
        self.assertEqual(
            [frame.split()[0] for frame in browser.texts(".hot .folded code")],
            [f"transpose.cu:{line}", "tiles.h:10", "tiles.h:20"],
        )

    def test_draws_sectors(self) -> None:
        self.show(self.project.run_tests("results", "--gtest_filter=Copy.Misaligned"))
        self.assertEqual(len(self.browser.texts(".sector.hot")), 5)
        self.assertIn("of whose 160 bytes it uses 128", self.browser.texts("figcaption")[0])

    def test_a_gpu_has_counters_and_no_drawing(self) -> None:
        gpu = pose_as_gpu(self.project.run_tests("gpu", TILED))
        edit(gpu, "sample", lambda site: site.pop("sample"))
        edit(gpu, "counters", lambda profile: profile.update(counters={"l2_read_transactions": 7}))
        self.show(gpu, self.project.run_tests("model", TILED))
        for origin, l2, drawings in (
            ("gpu: Made-up GPU, sm_90", "7 sectors", 0),
            ("model: sm_90", "not measured", 1),
        ):
            self.browser.enter("#origin", origin)
            self.assertEqual(self.browser.texts(".title .pill"), ["new", origin])
            self.assertEqual(
                self.browser.texts(".levels td")[:4],
                ["512 requests", "2,048 sectors", l2, "not measured"],
            )
            self.assertEqual(len(self.browser.texts("figure")), drawings)

    def test_themes(self) -> None:
        def background() -> str:
            return str(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"))

        results = self.project.regress(TILED)
        self.show(results, theme="dark")
        dark = background()
        self.show(results, theme="light")
        self.assertNotEqual(background(), dark)
        self.browser.click("#theme")
        self.assertEqual(background(), dark)

    def test_without_sources_or_lines(self) -> None:
        results = edit(self.project.regress(TILED), "sources", lambda r: r["sources"].clear())
        self.show(results)
        self.assertIn("source not available", self.browser.texts(".source .hot")[0])
        self.show(edit(results, "stack", lambda site: site.update(stack=[])))
        self.assertIn("(no line information)", self.browser.texts(".source .file")[0])

    def test_names_stay_text(self) -> None:
        def deface(document: Json) -> None:
            for lines in document["sources"].values():
                lines[:] = [HOSTILE] * len(lines)

        results = edit(self.project.regress(TILED, SAMPLE_LABEL=HOSTILE), "sources", deface)
        edit(results, "symbol", lambda kernel: kernel.update(name=HOSTILE[:30]))
        edit(results, "kernel", lambda site: site.update(kernel=HOSTILE[:30]))
        pose_as_gpu(results, HOSTILE)
        page = self.show(results, self.project.run_tests("other", TILED, SAMPLE_LABEL=NOT_UTF8))
        self.assertEqual(self.browser.texts("h2"), [f"Transpose.Tiled:{HOSTILE}"])
        self.assertEqual(self.browser.texts(".kernel h3 code"), [HOSTILE[:30]])
        self.assertIn(HOSTILE, self.browser.texts(".source .text code"))
        self.assertEqual(len(self.browser.texts(NAMES)), 2)
        self.assertEqual(self.browser.texts("img"), [])
        self.assertNotIn(CI_ROOT, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
