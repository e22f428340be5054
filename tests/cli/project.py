"""A user's checkout, and the results that CI machines upload for it."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).parents[2]
CI_ROOT = "/ci/runner/work/project"  # Made up: it stands for another machine's checkout.
EXPECTATIONS = "expectations/cli_sample"

HOSTILE = (
    "</script><img src=x onerror=alert(1)> <!-- & \"'`|*_[a](b) @user 100%,\n::error::\x1b[1mé"
)
NOT_UTF8 = "bad\udcff"

Json = dict[str, Any]


def environment(**variables: str) -> dict[str, str]:
    """This process's, without what would change warpcheck's behaviour."""
    ours = ("WARPCHECK_", "GTEST_", "GITHUB_", "CTEST_", "NO_COLOR")
    return {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith(ours)} | variables


def tagged_line(file: str, tag: str) -> int:
    lines = (REPOSITORY / file).read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"// warpcheck: {tag}"))


def objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for element in value:
            yield from objects(element)


def edit(results: Path, key: str, change: Callable[[Json], None]) -> Path:
    """Changes every object of the result files that has this key."""
    for file in results.glob("*.json"):
        document = json.loads(file.read_text())
        having = [each for each in objects(document) if key in each]
        assert having, f"{file} has no {key}"
        for each in having:
            change(each)
        file.write_text(json.dumps(document))
    return results


def pose_as_gpu(results: Path, device: str = "Made-up GPU") -> Path:
    # Some metrics are the model's alone.
    edit(results, "sites", lambda profile: profile.update(metrics={}))
    return edit(results, "backend", lambda origin: origin.update(backend="gpu", device=device))


def pose_as_machine(results: Path, **runner: str) -> Path:
    return edit(results, "host", lambda recorded: recorded.update(runner))


def doubt_callers(results: Path) -> Path:
    """Makes it uncertain whether each access comes from its line or from the next."""

    def doubt(site: Json) -> None:
        outer, *inner = site["stack"]
        site["alternative_stacks"] = [[outer | {"line": outer["line"] + 1}, *inner]]

    return edit(results, "stack", doubt)


def copy_test(results: Path, names: list[str]) -> Path:
    """Replaces Transpose.Tiled with a copy under each of these names."""

    def copy(document: Json) -> None:
        run = json.dumps(document["tests"][0])
        document["tests"] = [json.loads(run.replace("Tiled", name)) for name in names]

    return edit(results, "listed_tests", copy)


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root = folder / "checkout"
        self.expectations = self.root / EXPECTATIONS
        self.expectations.mkdir(parents=True)
        (self.root / ".git").mkdir()

    def run_tests(self, results: str, *flags: str, **variables: str) -> Path:
        """Runs the tests on the model, and leaves results as if they had run at CI_ROOT.

        They are those of scripted.cc if the variable SCRIPT is given, or else those of sample.cc.
        """
        with tempfile.TemporaryDirectory() as fresh:
            defaults = {
                "WARPCHECK_BACKEND": "model",
                "WARPCHECK_ARCH": "sm_90",
                "WARPCHECK_EXPECTATIONS": str(self.expectations),
                "WARPCHECK_RESULTS": fresh,
            }
            command = [os.environ["SCRIPTED" if "SCRIPT" in variables else "SAMPLE"], *flags]
            env = environment(**defaults | variables)
            run = subprocess.run(command, env=env, capture_output=True, check=False)
            assert run.returncode in (0, 1), run
            edit(Path(fresh), "relative_folder", lambda t: t.update(relative_folder=EXPECTATIONS))
            (file,) = Path(fresh).iterdir()
            text = file.read_text().replace(str(self.root), CI_ROOT)
        uploaded = self.folder / results
        uploaded.mkdir(parents=True, exist_ok=True)
        (uploaded / file.name).write_text(text.replace(str(REPOSITORY), CI_ROOT))
        return uploaded

    def record(self, *flags: str, **variables: str) -> Path:
        return self.run_tests("recorded", *flags, WARPCHECK_UPDATE="1", **variables)

    def regress(self, *flags: str, **variables: str) -> Path:
        """The results of the sample's commit, against baselines from before it."""
        self.record(*flags, **variables)
        return self.run_tests("results", *flags, SAMPLE_COMMIT="1", **variables)

    def warpcheck(
        self, *arguments: str | Path, cwd: Path | None = None, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [os.environ["CLI"], *arguments],
            cwd=cwd or self.root,
            env=environment(**variables),
            capture_output=True,
            encoding="utf-8",
            check=False,
        )


class ProjectTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.project = Project(Path(folder.name).resolve())

    def warpcheck(
        self, status: int, *arguments: str | Path, cwd: Path | None = None, **variables: str
    ) -> str:
        """Requires this exit status. Returns the output, followed by any error."""
        run = self.project.warpcheck(*arguments, cwd=cwd, **variables)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run.stdout + run.stderr
