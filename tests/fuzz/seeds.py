"""Each fuzzer's first inputs and dictionary, made from the project's own kernels and files."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[2]
FAT_BINARY_HEADER = re.escape(struct.pack("<IHH", 0xBA55ED50, 1, 16))

# One file in each of TOML's ways to write a table, since a recorded file shows only the first.
LAYOUTS = (
    b"""# About the file.
format = 1
[tolerance]
dram_read_transactions = "5%" # noisy
[recorded]
cuda_compiler = '''12.6''' # "
sm_count = 0x10
# About the entry.
[tests."Suite.Test:label"] # header
gld_transactions = 8_192 # value
shared_load_transactions = { min = 1, max = 2e3 }
dram_read_transactions = { value = 8200, tolerance = "2%" }
"lts__t_sectors_op_read.sum" = { value = +1.5, tolerance = 64 }
""",
    b"\xef\xbb\xbf[tests.'A#B'.gld_lines]\r\n  value = 1 # one\r\n\r\n[tests.C]\r\nbank_reads = 2",
    b'tests."A.\\u0042".gld_lines.value = 1 # dotted\ntests . B . gst_lines = 2\n',
    b"[tests]\nA = { gld_lines = 1, gst_lines.value = 2 } # inline\nB.gld_lines = { value = 3 }\n",
    b"tests = { A = { gld_lines = 1 }, B.gst_lines = 2 } # all\nrecorded = { sm_count = 1 }\n",
    b"tests = {}\n",
    b"""format = 2
[tests.One] # header
launch = { kernel_launches = 1, theoretical_occupancy = { min = 50 } } # launch
# above
gld_lines = 4
bytes_set = 8 # of the work
accesses = "gld4:100,400,0,100@3fa1 cp.async.sst16:1,4" # record

[tests.Two]
bank_reads = 7
# first
[tests.Two.kernels."copy<1>"] # kernel
launch.warps_launched = 8 # dotted
accesses = '''
gst4:1'''
[tests.Two.kernels.fill.launch]
blocks_launched.value = 2
""",
    b"[tests]\nA = { launch = {}, gld_lines = 1 } # flat\nB.kernels.k = { accesses = '' } # k\n",
    b"tests = { A = { kernels = { k = { launch.kernel_launches = 1 } } } } # all\n",
)


def fat_binaries(build: Path) -> Iterator[bytes]:
    objects = sorted(build.rglob("*.cu.o"))
    if not objects:
        raise SystemExit(f"{build} holds no compiled kernels. Run ./dev test first.")
    for path in objects:
        data = path.read_bytes()
        for header in re.finditer(FAT_BINARY_HEADER, data):
            (size,) = struct.unpack_from("<Q", data, header.end())
            yield data[header.start() : header.end() + 8 + size]


def device_code(build: Path) -> Iterator[bytes]:
    """Each container, and each cubin by itself."""
    for container in fat_binaries(build):
        yield container
        at = 16
        while at < len(container):
            header_size, payload_size = struct.unpack_from("<IQ", container, at + 4)
            at += header_size + payload_size
            if container.startswith(b"\x7fELF", at - payload_size):
                yield container[at - payload_size : at]


def ptx(build: Path) -> Iterator[bytes]:
    """Each kernel with its module's declarations, and a kernel of one instruction for each opcode."""
    by_opcode = {}
    for container in fat_binaries(build):
        for text in re.findall(rb"\.version \d[^\0]*", container):
            kernel = re.compile(rb"^[. \w]*\.entry .*?^}\n", re.MULTILINE | re.DOTALL)
            rest = re.sub(rb"(?m)^\.b\d+ .*\n", b"", kernel.sub(b"", text))
            for each in kernel.findall(text):
                yield rest + each
                # Without its line information, a kernel with loops may be short enough too.
                yield re.sub(rb"(?m)\t|^\s*(\.loc|\.file|//).*\n", b"", rest + each)
            instruction = rb"(?m)^\s*(?:@!?%p\d+ )?(([a-z][\w.:]+)\s[^;]*%[^;]*;)"
            by_opcode.update({opcode: line for line, opcode in re.findall(instruction, text)})
    types = {b"p": b"pred", b"rs": b"b16", b"r": b"b32", b"rd": b"b64", b"f": b"f32", b"fd": b"f64"}
    for line in by_opcode.values():
        used = sorted(set(re.findall(rb"%(p|r[sd]?|fd?)(\d+)", line)))
        registers = b"".join(b".reg .%b %%%b%b;\n" % (types[kind], kind, n) for kind, n in used)
        yield b".version 8.0\n.target sm_90\n.address_size 64\n.entry k(){\n%b%b\nret;}" % (
            registers,
            line,
        )


def expectations(_build: Path) -> Iterator[bytes]:
    yield from LAYOUTS
    # Entries that differ only in their counts, of which an excerpt leaves some out.
    alike = b'[tests."A.%d"]\nlaunch = { warps_launched = 2 }\ngld_lines = %d\naccesses = "a"\n'
    yield b"".join(alike % (number, number) for number in range(1, 9))
    for path in sorted(ROOT.glob("expectations/**/*.toml")):
        yield b"\n\n".join(path.read_bytes().split(b"\n\n")[:3])


@dataclass(frozen=True)
class Target:
    name: str
    make_seeds: Callable[[Path], Iterator[bytes]]
    longest_input: int
    parser_sources: tuple[str, ...]  # Their short string literals go into the dictionary.
    words: tuple[bytes, ...]

    def seeds(self, build: Path) -> list[bytes]:
        return sorted({seed for seed in self.make_seeds(build) if len(seed) <= self.longest_input})

    def dictionary(self) -> str:
        words = set(self.words)
        for pattern in self.parser_sources:
            for path in ROOT.glob(f"framework/{pattern}"):
                words.update(re.findall(rb'"([\w.%:]{2,40})"', path.read_bytes()))
        words |= {b"." + word for word in words if word.isalnum()}
        return "".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in sorted(words))


LIMITS = tuple(b"%d" % (2**bits - less) for bits in (16, 31, 32, 63, 64) for less in (0, 1))
TARGETS = (
    Target("device_code", device_code, 32768, ("binary/cubin.cc", "binary/line_table.cc"), ()),
    Target(
        "expectations",
        expectations,
        1024,
        ("baseline/files/expectations.cc", "core/metrics/*.cc"),
        (*LIMITS, b'"""', b"'''", b"\r\n", b"\\\n", b"\\u00e9", b"\xc2\xa0", b"inf", b"1979-05-27"),
    ),
    Target(
        "ptx",
        ptx,
        4096,
        ("model/ptx/*.cc", "model/isa/**/*.cc", "model/loader/*.cc", "model/passes/*.cc"),
        (*LIMITS, b"0f3F800000", b"0d3FF0000000000000", b"L:", b"@%p1 bra L;", b"[0]", b"={1,2}"),
    ),
)
