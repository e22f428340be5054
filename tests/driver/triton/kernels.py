"""Triton kernels for triton_test.cc. Running this file writes their PTX beside it.

It needs `pip install triton`, and no GPU. Each PTX file begins with a comment that says how to
launch it.
"""

# Triton is not among the linters' packages, and its kernels have no Python types.
# mypy: ignore-errors

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def softmax(out, scores, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * columns + column
    inside = column < columns
    row = tl.load(scores + at, mask=inside, other=-float("inf"))  # warpcheck: scores
    weights = tl.exp(row - tl.max(row))
    tl.store(out + at, weights / tl.sum(weights), mask=inside)  # warpcheck: weights


@triton.jit
def matmul(c, a, b, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, STEP):
        depth = start + tl.arange(0, STEP)
        left = tl.load(a + rows * k + depth[None, :])  # warpcheck: a
        right = tl.load(b + depth[:, None] * n + columns)  # warpcheck: b
        total = tl.dot(left, right, total)  # warpcheck: dot
    tl.store(c + rows * n + columns, total.to(tl.float16))  # warpcheck: c


@triton.jit
def matmul_tma(c, a, b, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.num_programs(0) * TILE
    a_tiles = tl.make_tensor_descriptor(a, [rows, k], [k, 1], [TILE, STEP])
    b_tiles = tl.make_tensor_descriptor(b, [k, n], [n, 1], [STEP, TILE])
    c_tiles = tl.make_tensor_descriptor(c, [rows, n], [n, 1], [TILE, TILE])
    row = tl.program_id(0) * TILE
    column = tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, STEP):
        left = a_tiles.load([row, start])  # warpcheck: a
        right = b_tiles.load([start, column])  # warpcheck: b
        total = tl.dot(left, right, total)  # warpcheck: dot
    c_tiles.store([row, column], total.to(tl.float16))  # warpcheck: c


def write_ptx(name, kernel, capability, types, constants):
    folder = Path(__file__).resolve().parent
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    # Triton's own launcher says this of every pointer and size that is a multiple of 16.
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(types))}
    compiled = triton.compile(
        ASTSource(kernel, signature, constants, aligned),
        target=GPUTarget("cuda", capability, 32),
        options={"num_warps": 4, "num_stages": 3, "ptx_version": 86},
    )
    # Triton 3.9 numbers the lines of its inline assembly as if they were lines of this file.
    ptx = re.sub(
        r"(?s)// begin inline asm.*?// end inline asm",
        lambda block: re.sub(r"\s*\.loc\s.*", "", block[0]),
        compiled.asm["ptx"],
    )
    # The debug sections and the comments hold this machine's paths, as do the names of files.
    ptx = re.sub(r"\s*//.*", "", ptx)
    ptx = re.sub(r"(?s)\s*\.section\s+\.debug_(?!str)\w+\s*\{.*?\}", "", ptx)
    ptx = ptx.replace(f"{folder}/", "@SOURCES@/").replace(
        f"{Path(triton.__file__).parents[1]}/", ""
    )
    launch = compiled.metadata
    (folder / f"{name}.ptx").write_text(
        f"// threads {32 * launch.num_warps} shared {launch.shared} "
        f"scratch {launch.global_scratch_size}\n"
        f"// Generated from kernels.py by Triton {triton.__version__}.{ptx}\n"
    )


if __name__ == "__main__":
    matrices = ["*fp16", "*fp16", "*fp16", "i32", "i32"]
    tiles = {"TILE": 64, "STEP": 32}
    write_ptx("softmax", softmax, 80, ["*fp32", "*fp32", "i32"], {"BLOCK": 512})
    write_ptx("matmul_mma", matmul, 80, matrices, tiles)
    write_ptx("matmul_wgmma", matmul, 90, matrices, tiles)
    write_ptx("matmul_tma", matmul_tma, 90, matrices, tiles)
