"""Holds the shared library's symbols against its public headers. CMake names both in variables."""

from __future__ import annotations

import os
import re
import subprocess
import unittest
from pathlib import Path

HEADER_DIRS = os.environ["HEADER_DIRS"].split(":")
HEADERS = "".join(file.read_text() for top in HEADER_DIRS for file in Path(top).rglob("*.h"))

PUBLIC_CLASSES = set(re.findall(r"class WARPCHECK_API (\w+)", HEADERS))
PUBLIC_FUNCTIONS = set(re.findall(r"(?m)^ *WARPCHECK_API [^(]*?(\w+|operator<<)\(", HEADERS))
ENTRY_POINT = re.compile(r"(__cuda|cuda|cublas|cu(?=[A-Z]))\w+|dlopen")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(which: str) -> list[str]:
    """The library's dynamic symbols, demangled and without their parameters."""
    lines = output_of(os.environ["NM"], "--dynamic", "--demangle", which, os.environ["LIBRARY"])
    names = re.findall(r"(?m)^[0-9a-f ]+ \w (.*)$", lines)
    return [re.sub(r"\[abi:\w+\]|\([^()]*(\([^()]*\)[^()]*)*\)[ a-z&]*$", "", n) for n in names]


def is_public(symbol: str) -> bool:
    name = re.sub(r"^(typeinfo|typeinfo name|vtable) for ", "", symbol)
    found = re.fullmatch(r"warpcheck::(?:internal::)?(?:(\w+)::)?([^:]+)", name)
    if not found:
        return False
    owner, last = found.groups()
    return owner in PUBLIC_CLASSES or last in PUBLIC_CLASSES | PUBLIC_FUNCTIONS


class Exports(unittest.TestCase):
    def test_each_is_public_or_an_entry_point(self) -> None:
        exported = symbols("--defined-only")
        self.assertEqual(
            [s for s in exported if not (is_public(s) or ENTRY_POINT.fullmatch(s))], []
        )

    def test_the_check_knows_a_leak(self) -> None:
        for leak in (
            "warpcheck::internal::FormatNumber",
            "warpcheck::Stack::State::~State",
            "warpcheck::Site* std::__copy<warpcheck::Site>",
            "typeinfo for fmt::v9::format_error",
        ):
            self.assertFalse(is_public(leak), leak)

    def test_nothing_is_missing(self) -> None:
        exported = symbols("--defined-only")
        self.assertEqual(PUBLIC_FUNCTIONS - {name.split("::")[-1] for name in exported}, set())
        needed = {"dlopen", "cudaMalloc", "cublasLtMatmul", "cuLaunchKernel"}
        needed |= {
            f"__cudaRegister{kind}" for kind in ("FatBinary", "Function", "Var", "ManagedVar")
        }
        needed |= {"__cudaUnregisterFatBinary", "typeinfo for warpcheck::Error"}
        self.assertEqual(needed - set(exported), set())

    def test_it_takes_from_the_executable_only_what_warpcheck_enable_defines(self) -> None:
        wanted = [name for name in symbols("--undefined-only") if "warpcheck" in name]
        self.assertEqual(
            sorted(wanted),
            ["warpcheck_library_folders", "warpcheck_source_tree", "warpcheck_wants_addresses"],
        )

    def test_a_program_that_embeds_its_code_does_not_load_it_too(self) -> None:
        for program in os.environ["EMBEDDERS"].split(":"):
            with self.subTest(program):
                needs = output_of(os.environ["READELF"], "--dynamic", program)
                self.assertNotIn("[libwarpcheck.so", needs)


class DroppedResults(unittest.TestCase):
    def test_only_a_statement_with_no_use_is_warned_of(self) -> None:
        useless = ["Options().WarmCache();", 'Options().Counters({"a"});', "p.CountedOnly();"]
        # A test may call any of the last four only to see it throw.
        useful = ["options.WarmCache();", 'p["a"];', "p.sites();", "p.Shared();", 'p.Kernel("a");']
        lines = [*useless, *useful]
        source = (
            "#include <warpcheck/options.h>\n#include <warpcheck/profile.h>\n"
            "using namespace warpcheck;\nvoid Use(Options options, Profile p) {\n#line 1\n"
            + "\n".join(lines)
            + "}\n"
        )
        command = [os.environ["CXX"], "-std=c++17", "-fsyntax-only", "-xc++", "-"]
        command += [f"-I{folder}" for folder in HEADER_DIRS]
        done = subprocess.run(command, input=source, check=True, capture_output=True, text=True)
        warned = re.findall(r"(?m)^<stdin>:(\d+):\d+: warning", done.stderr)
        self.assertEqual([lines[int(number) - 1] for number in warned], useless)


if __name__ == "__main__":
    unittest.main()
