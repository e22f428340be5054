"""Runs clang-tidy on C++ and CUDA sources. Usage: tidy.py CLANG_BIN BUILD SOURCE...

It checks the translation units that the build compiles them in, with the same include paths and
macros. The standard library, fmt and gMock are parsed once, into precompiled headers.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

COMMON_HEADERS = (
    "algorithm array cstdint filesystem functional map memory mutex optional sstream string "
    "string_view unordered_map vector"
)
FLAGS_WITH_A_VALUE = ("-I", "-isystem", "-D", "-U", "-std")
# A precompiled header's macros replace the predefined ones, so it needs the one clang-tidy defines.
PRECOMPILE = ("-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-D__clang_analyzer__")


@dataclass(frozen=True)
class Preamble:
    """A precompiled header, and the flags that the sources which share it agree on."""

    flags: tuple[str, ...]
    headers: tuple[str, ...]


def cache_value(build: Path, name: str) -> str:
    return str(
        re.findall(rf"^{name}:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)[0]
    )


def host_flags(build: Path) -> list[str]:
    """Makes clang use the build's standard library, not the one that it came with."""
    query = [cache_value(build, "CMAKE_CXX_COMPILER"), "-print-file-name=crtbegin.o"]
    gcc = Path(subprocess.check_output(query, text=True).strip()).parent
    return ["--no-default-config", "--sysroot=/", f"--gcc-install-dir={gcc}"]


def cuda_flags(build: Path) -> list[str]:
    # conda-forge's toolkit has the usual layout under targets/, where its runtime is.
    toolkit = Path(cache_value(build, "CUDA_cudart_LIBRARY")).resolve().parents[1]
    if not (toolkit / "bin").is_dir():
        toolkit = Path(cache_value(build, "CMAKE_CUDA_COMPILER")).resolve().parents[1]
    headers = toolkit / "include"
    return [
        *("-x", "cuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={toolkit}"),
        *("-Wno-unknown-cuda-version", f"-isystem{headers}", f"-isystem{headers / 'cccl'}"),
    ]


def parsing_flags(command: str) -> list[str]:
    """The flags of a GCC or nvcc command that decide what a source means, one word each."""
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word in FLAGS_WITH_A_VALUE:
            flags.append(word + next(words))
        elif word.startswith(FLAGS_WITH_A_VALUE):
            flags.append(word.replace("-isystem=", "-isystem"))
    return flags


def sources_of(unit: Path) -> list[Path]:
    """The sources in a translation unit, of which one that CMake made has several."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(path) for path in re.findall(r'^#include "(.+)"', unit.read_text(), re.MULTILINE)]


def preamble_of(unit: Path, flags: list[str], cuda: list[str]) -> Preamble:
    headers = COMMON_HEADERS.split()
    if any(flag.startswith("-DFMT_") for flag in flags):
        headers.append("fmt/core.h")
    text = "".join(source.read_text() for source in sources_of(unit))
    if re.search(r"<gmock/|<gtest/|<warpcheck/warpcheck.h>|^TEST", text, re.MULTILINE):
        headers.append("gmock/gmock.h")
    shared = [flag for flag in flags if flag.startswith(("-std", "-isystem"))]
    return Preamble((*shared, *(cuda if unit.suffix == ".cu" else ["-x", "c++"])), tuple(headers))


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    clang_bin, build, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): parsing_flags(entry["command"]) for entry in entries}
    unit_of = {source.resolve(): unit for unit in flags for source in sources_of(unit)}
    if unbuilt := [str(source) for source in sources if source not in unit_of]:
        sys.exit("No target compiles these sources. Add each to one:\n  " + "\n  ".join(unbuilt))

    host, cuda = host_flags(build), cuda_flags(build)
    # The slowest are among the CUDA sources, so those go first.
    units = sorted({unit_of[source] for source in sources}, key=lambda u: (u.suffix != ".cu", u))
    preambles = {unit: preamble_of(unit, flags[unit], cuda) for unit in units}

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        paths = {p: Path(folder, f"{i}.pch") for i, p in enumerate(set(preambles.values()))}

        def precompile(preamble: Preamble) -> None:
            header = paths[preamble].with_suffix(".h")
            header.write_text("".join(f"#include <{name}>\n" for name in preamble.headers))
            command = [str(clang_bin / "clang"), *host, *preamble.flags, *PRECOMPILE]
            subprocess.run([*command, str(header), "-o", str(paths[preamble])], check=True)

        def is_clean(unit: Path) -> bool:
            own = ["-include-pch", str(paths[preambles[unit]])]
            own += cuda if unit.suffix == ".cu" else []
            command = [str(clang_bin / "clang-tidy"), "--quiet", str(unit), "--"]
            command += [*host, *own, *flags[unit]]
            done = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                print(done.stdout + done.stderr, end="", flush=True)
            return done.returncode == 0

        list(pool.map(precompile, paths))
        clean = sum(pool.map(is_clean, units))

    print(f"clang-tidy: {clean} of {len(units)} translation units are clean")
    sys.exit(clean != len(units))


if __name__ == "__main__":
    main()
