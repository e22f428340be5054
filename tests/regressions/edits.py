"""Edits to kernels/*.cu. Each keeps the kernel's results, so no test of values would notice it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Regression:
    name: str
    workload: str
    kernel: str  # Each text below means its first occurrence from this kernel's definition on.
    edits: dict[str, str]
    blamed: tuple[str, ...]  # The message must lead with one of these lines, or if none the kernel.


SWAPPED_INDICES = (
    Regression(
        "threads walk down a column",
        "matmul_naive",
        "matmul_naive",
        {
            "a[row * n + k]": "a[column * n + k]",
            "b[k * n + column]": "b[k * n + row]",
            "c[row * n + column]": "c[column * n + row]",
        },
        ("a[column * n + k]",),
    ),
    Regression(
        "threadIdx.x and .y trade places",
        "matmul_tiled",
        "matmul_tiled",
        {"x = threadIdx.x": "x = threadIdx.y", "y = threadIdx.y": "y = threadIdx.x"},
        ("= a[row", "= b[(start"),
    ),
    Regression(
        "a tile is stored transposed",
        "matmul_tiled",
        "matmul_tiled",
        {"b_tile[y][x]": "b_tile[x][y]", "b_tile[k][x]": "b_tile[x][k]"},
        ("b_tile[x][y]", "b_tile[x][k]"),
    ),
    Regression(
        "a tile is filled by columns",
        "transpose_padded",
        "transpose_tiled",
        {"tile[y][x] = from[y * n + x]": "tile[x][y] = from[x * n + y]"},
        ("from[x * n + y]",),
    ),
    Regression(
        "the stride moves from the store to the load",
        "transpose_naive",
        "transpose_naive",
        {
            "out[column * n + row] = in[row * n + column]": "out[row * n + column] = in[column * n + row]"
        },
        ("in[column * n + row]",),
    ),
    Regression(
        "lane and warp trade places",
        "energy_from_arrays",
        "energy_from_arrays",
        {"ThreadInGrid()": "blockIdx.x * blockDim.x + threadIdx.x % 32 * 8 + threadIdx.x / 32"},
        ("arrays.vx[i]",),
    ),
)

LOST_PADDING = (
    Regression(
        "a transpose's tile loses its extra column",
        "transpose_padded",
        "transpose_tiled",
        {"kTile + kPadding": "kTile"},
        ("= tile[x][y]",),
    ),
    Regression(
        "the padding is even",
        "transpose_padded",
        "transpose_tiled",
        {"kTile + kPadding": "kTile + 2 * kPadding"},
        ("= tile[x][y]",),
    ),
    Regression(
        "ldmatrix's rows lose their extra chunk",
        "fragments_padded",
        "load_fragments",
        {"kChunksPerRow + kPadding": "kChunksPerRow"},
        ("LoadFourMatrices(chunk)",),
    ),
)

MISALIGNED_BASE = (
    Regression(
        "one matrix of two follows a header",
        "matmul_naive",
        "matmul_naive",
        {">>>(c, a, b, n)": ">>>(c, a, BehindAHeader(b, n * n), n)"},
        ("b[k * n + column]",),
    ),
    Regression(
        "an input follows a header",
        "reread",
        "reread",
        {">>>(out, in,": ">>>(out, BehindAHeader(in, n),"},
        ("in[at]",),
    ),
    Regression(
        "a reduction's input follows a header",
        "reduce_interleaved",
        "reduce_interleaved",
        {">>>(sums, in)": ">>>(sums, kernel == reduce_interleaved ? BehindAHeader(in, n) : in)"},
        ("in[ThreadInGrid()]",),
    ),
    Regression(
        "threads are offset by a halo",
        "copy_past_l1",
        "strided_copy_cg",
        {"ThreadInGrid()": "(ThreadInGrid() + 1) % n"},
        ("LoadPastL1(",),
    ),
    Regression(
        "cp.async's tile follows a header",
        "async_copy",
        "reverse_tiles_async",
        {"tile[kAsyncCopyTile];": "block[1 + kAsyncCopyTile];\n  float4* tile = block + 1;"},
        ("__pipeline_memcpy_async",),
    ),
)

LOST_VECTORISATION = (
    Regression(
        "a float4 is copied as floats",
        "copy_vector",
        "copy_elements",
        {
            "out[i] = in[i];": "*reinterpret_cast<Floats*>(&out[i]) = *reinterpret_cast<const Floats*>(&in[i]);",
            "  const int i": "  struct Floats { float each[sizeof(Element) / 4]; };\n  const int i",
        },
        ("<Floats*>",),
    ),
    Regression(
        "a copy is scalar but still coalesced",
        "copy_vector",
        "copy_elements",
        {
            "if (i < n) out[i] = in[i];": """
  for (int j = i; j < n * sizeof(Element) / 4; j += gridDim.x * blockDim.x) {
    reinterpret_cast<float*>(out)[j] = reinterpret_cast<const float*>(in)[j];
  }"""
        },
        ("(out)[j]",),
    ),
    Regression(
        "a gather reads an int4 word by word",
        "gather_int4",
        "gather",
        {
            "const Element element = table[ScatteredIndex(i, table_size)];": """
  const int* words = reinterpret_cast<const int*>(&table[ScatteredIndex(i, table_size)]);
  int sum = 0;
  for (int j = 0; j < sizeof(Element) / 4; ++j) sum += words[j];""",
            "WordSum(element)": "(sum + WordSum(Element{}))",
        },
        ("words[j]",),
    ),
    Regression(
        "fragments are stored through an unaligned type",
        "fragments_padded",
        "load_fragments",
        {
            "out[i] = LoadFourMatrices(chunk);": """
  struct Fragment { unsigned x, y, z, w; };
  const uint4 loaded = LoadFourMatrices(chunk);
  reinterpret_cast<Fragment*>(out)[i] = {loaded.x, loaded.y, loaded.z, loaded.w};"""
        },
        ("(out)[i]",),
    ),
    Regression(
        "cp.async moves 8 bytes at a time",
        "async_copy",
        "reverse_tiles_async",
        {
            "__pipeline_memcpy_async(&tile[threadIdx.x], &in[i], sizeof(float4));": """
  __pipeline_memcpy_async(&tile[threadIdx.x].x, &in[i].x, sizeof(float2));
  __pipeline_memcpy_async(&tile[threadIdx.x].z, &in[i].z, sizeof(float2));"""
        },
        ("&in[i].x", "&in[i].z"),
    ),
)

WIDENED_STRUCT = (
    Regression(
        "a particle gains a charge",
        "energy_from_structs",
        "energy_from_structs",
        {
            "__global__": "struct Ion { Particle particle; float charge; };\n__global__",
            "const Particle* particles": "const Ion* particles",
            "particles[i]": "particles[i].particle",
            ">>>(out, particles,": ">>>(out, Widened<Ion>(particles, n),",
        },
        ("particles[i]",),
    ),
    Regression(
        "a histogram's value gains a flag",
        "histogram_global",
        "histogram_global",
        {
            "__global__": "struct Sample { std::uint8_t value, flag; };\n__global__",
            "const std::uint8_t* values": "const Sample* values",
            "values[i]": "values[i].value",
            ">>>(bins, values,": ">>>(bins, Widened<Sample>(values, n),",
        },
        ("values[i]",),
    ),
    Regression(
        "a partial sum gains an error term",
        "reduce_sequential",
        "reduce_sequential",
        {
            "__shared__ float": "struct Sum { float value, error; };\n  __shared__ Sum",
            "partial[i] =": "partial[i].value =",
            "partial[i] += partial[i + gap]": "partial[i].value += partial[i + gap].value",
            "partial[0]": "partial[0].value",
        },
        ("partial[i + gap]",),
    ),
    Regression(
        "a shared bin gains a field",
        "histogram_shared",
        "histogram_shared",
        {
            "__shared__ unsigned": "struct Bin { unsigned count, last; };\n  __shared__ Bin",
            "counts[threadIdx.x] =": "counts[threadIdx.x].count =",
            "counts[values[i]]": "counts[values[i]].count",
            "counts[threadIdx.x])": "counts[threadIdx.x].count)",
        },
        (".count =", "counts[values[i]]", ".count)"),
    ),
)

DROPPED_TILE = (
    Regression(
        "a product reads one operand from global memory",
        "matmul_tiled",
        "matmul_tiled",
        {
            "  __shared__ float a_tile[kMatmulTile][kMatmulTile];\n": "",
            "    a_tile[y][x] = a[row * n + start + x];\n": "",
            "a_tile[y][k]": "a[row * n + start + k]",
        },
        ("a[row * n + start + k]",),
    ),
    Regression(
        "a transpose bypasses its tile",
        "transpose_swizzled",
        "transpose_swizzled",
        {
            "  __shared__ float tile[kTile][kTile];\n": "",
            "tile[y][x ^ y] = from[y * n + x]": "to[x * n + y] = from[y * n + x]",
            "    const int y = threadIdx.y + step;\n    to[y * n + x] = tile[x][y ^ x];": "",
        },
        ("to[x * n + y]",),
    ),
    Regression(
        "a histogram counts straight into global memory",
        "histogram_shared",
        "histogram_shared",
        {"&counts[values[i]]": "&bins[values[i]]"},
        ("&bins[values[i]]",),
    ),
)

BROKEN_SWIZZLE = (
    Regression(
        "cp.async's swizzle becomes padding",
        "async_swizzled",
        "sum_rows_async",
        {
            "kLayout == TileLayout::kPadded": "kLayout != TileLayout::kDense",
            "kLayout == TileLayout::kSwizzled ? column ^ row % kChunksPerTileRow : ": "",
        },
        ("__pipeline_memcpy_async",),
    ),
    Regression(
        "the mask is a bit short",
        "transpose_swizzled",
        "transpose_swizzled",
        {"[x ^ y]": "[x ^ (y & 15)]", "[y ^ x]": "[y ^ (x & 15)]"},
        ("[y ^ (x & 15)]",),
    ),
    Regression(
        "the row is swizzled, not the column",
        "transpose_swizzled",
        "transpose_swizzled",
        {"tile[y][x ^ y]": "tile[x ^ y][x]", "tile[x][y ^ x]": "tile[y ^ x][y]"},
        ("tile[y ^ x][y]",),
    ),
    Regression(
        "a 64-byte swizzle replaces the padding of 128-byte rows",
        "fragments_padded",
        "load_fragments",
        {
            "kChunksPerRow + kPadding": "kChunksPerRow",
            "threadIdx.x % kChunksPerRow": "threadIdx.x % kChunksPerRow ^ threadIdx.x / 8 % 4",
            "2 * warp + lane / kFragmentTileRows": "(2 * warp + lane / 16) ^ lane % 4",
        },
        ("LoadFourMatrices(chunk)",),
    ),
)

SPILL = (
    Regression(
        "the register limit falls",
        "mix_in_registers",
        "mix_columns",
        {"mix_columns<128>": "mix_columns<48>"},
        (),
    ),
    Regression(
        "a column is kept in registers that aren't there",
        "matmul_naive",
        "matmul_naive",
        {
            "void matmul_naive": "void __maxnreg__(96) matmul_naive",
            "  for (int row": """  float kept[128];
#pragma unroll
  for (int k = 0; k < 128; ++k) kept[k] = b[k * n + column];
#pragma unroll 1
  for (int row""",
            "    for (int k = 0; k < n;": "#pragma unroll\n    for (int k = 0; k < 128;",
            "right = b[k * n + column]": "right = kept[k]",
        },
        (),
    ),
    Regression(
        "a loop over registers is no longer unrolled",
        "mix_in_registers",
        "mix_columns",
        {"++round) {\n#pragma unroll": "++round) {\n#pragma unroll 1"},
        ("3 * words[j]",),
    ),
)

EXTRA_ACCESS = (
    Regression(
        "a sum is kept in global memory",
        "reread",
        "reread",
        {"float sum = 0;": "float& sum = out[i];\n  sum = 0;", "  out[i] = sum;\n": ""},
        ("sum += in[at]",),
    ),
    Regression(
        "a small load joins a far more wasteful one",
        "gather_record",
        "gather",
        {"out[i] = WordSum(element)": "if (out[i] != WordSum(element)) out[i] = WordSum(element)"},
        ("out[i] !=",),
    ),
    Regression(
        "every thread stores the block's sum",
        "reduce_sequential",
        "reduce_sequential",
        {"if (i == 0) sums": "sums"},
        ("sums[blockIdx.x]",),
    ),
)

LANES_TAKE_TURNS = (
    Regression(
        "a table moves to constant memory",
        "lookup_global",
        "look_up",
        {"(k + 1) * global_table": "(k + 1u) * constant_table"},
        ("(k + 1u) * constant_table",),
    ),
    Regression(
        "every lane makes the atomic, and all but one add nothing",
        "add_combined",
        "combine_then_add",
        {
            "if (i % run == 0) atomicAdd(&sums[i / run], sum)": "atomicAdd(&sums[i / run], i % run ? 0 : sum)"
        },
        ("i % run ? 0 : sum",),
    ),
)

REGRESSIONS = {
    "swapped indices": SWAPPED_INDICES,
    "lost padding": LOST_PADDING,
    "misaligned base": MISALIGNED_BASE,
    "lost vectorisation": LOST_VECTORISATION,
    "widened struct": WIDENED_STRUCT,
    "dropped tile": DROPPED_TILE,
    "broken swizzle": BROKEN_SWIZZLE,
    "spill": SPILL,
    "extra access": EXTRA_ACCESS,
    "lanes take turns": LANES_TAKE_TURNS,
}

# Regular expressions and their replacements, for every file. Every kernel is renamed as well.
HARMLESS = {
    r"\b(tile|sum|partial|column|in|out|words)\b(?!\.)": r"the_\1",
    r" *// warpcheck: .*": "",
    r"(?m)^( +)(__syncthreads|if|for)\b": r"\n\1// A comment.\n\1\2",
    r"(.* = threadIdx\.x;\n)(.* = threadIdx\.y;\n)": r"\2\1",
    r"(.* const float\* from = .*\n)(.* float\* to = .*\n)": r"\2\1",
    r"(.* __shared__ float a_tile.*\n)(.* __shared__ float b_tile.*\n)": r"\2\1",
    r"(?s)(__global__ void energy_from_structs.*?\n}\n)\n(__global__.*?\n}\n)": r"\2\n\1",
    r" = (the_(in|tile)\[.*\]);": r" =\n      \1;",
}
