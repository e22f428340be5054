// wgmma.mma_async, with its fence, commit_group and wait_group. A product is complete as soon as
// the four warps of a warpgroup have issued it.
//
// The warps do have to meet. Kernels let one thread speak for its whole warpgroup, as when it tells
// a producer that a tile of shared memory has been read and may be overwritten.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "memory/rules/wgmma_operands.h"
#include "model/isa/decoder/family.h"
#include "model/isa/memory/memory.h"
#include "model/isa/warpgroup/descriptor.h"
#include "model/isa/warpgroup/float_product.h"
#include "model/isa/warpgroup/integer_product.h"
#include "model/machine/block.h"

namespace warpcheck::internal::model {
namespace {

// In registers, a matrix is a sequence of tiles of 8 rows. Each row of a tile is in four lanes, and
// each warp has two tiles, one above the other, across the whole matrix.
constexpr int kRowsInATile = 8;
constexpr int kLanesInARow = 4;
constexpr int kRowsOfAWarp = kWgmmaRows / Block::kWarpsInAWarpgroup;
constexpr int kColumnsInATile = 8;  // Of the accumulator. Each lane has two that are adjacent.

struct SharedMatrix {
  MatrixDescriptor DescriptorIn(const Warp& warp) const {
    return {ReadLane<U64>(&warp.row(descriptor), /*lane=*/0), is_transposed};
  }

  Slot descriptor;
  bool is_transposed = false;
};

// accumulator = a * b + (accumulates ? accumulator : 0)
template <class Arithmetic>
struct WgmmaOperands {
  static constexpr OpKind kOpKind = OpKind::kWholeWarp;

  MemoryOp memory;  // Stands for all that the instruction reads from shared memory.
  Arithmetic arithmetic;
  int columns = 0;
  std::vector<Slot> accumulator;
  Slot accumulates;
  std::vector<Slot> a_in_registers;  // None if A is in shared memory.
  SharedMatrix a;
  SharedMatrix b;
};

// Reads some lines of a matrix, by the descriptor that this warp has for it.
void ReadFromShared(Warp& warp, const Op& op, const SharedMatrix& shared, int first_line, int lines,
                    PackedMatrix& matrix) {
  const MatrixDescriptor descriptor = shared.DescriptorIn(warp);
  const Region region = warp.region(Window::kShared);
  const int end = (first_line + lines) * MatrixDescriptor::kChunksForEachLine;
  for (int chunk = first_line * MatrixDescriptor::kChunksForEachLine; chunk < end; ++chunk) {
    const U32 address = descriptor.AddressOf(chunk);
    const std::byte* bytes = region.Holds(address, kWgmmaChunkBytes)
                                 ? reinterpret_cast<const std::byte*>(region.host + address)
                                 : Translate(warp, op, /*lane=*/0, Window::kShared, address,
                                             kWgmmaChunkBytes, Kind::kLoad);
    descriptor.Place(chunk, bytes, matrix);
  }
}

// Reads the warp's rows of A. Its four registers go down first, and then along k.
void ReadFromRegisters(const Warp& warp, std::span<const Slot> registers, int first_line,
                       PackedMatrix& a) {
  for (int i = 0; i < 4; ++i) {
    const Row& row = warp.row(registers[i]);
    for (int lane = 0; lane < kLanes; ++lane) {
      a.words[i / 2 * kLanesInARow + lane % kLanesInARow]
             [first_line + i % 2 * kRowsInATile + lane / kLanesInARow] = row[lane];
    }
  }
}

// Eight columns of the accumulator, on their way between the warps' registers and the arithmetic.
// The registers of a tile are its even and its odd columns, or one that packs both as halves.
class AccumulatorSlice {
 public:
  void Load(const Warp& warp, std::span<const Slot> tile, int first_row) {
    const int shift = tile.size() == 1 ? 16 : 0;
    // Copies, so that the compiler need not fear that the columns overlap them.
    Row even;
    Row odd;
    Write(even, warp.row(tile.front()), kAllLanes);
    Write(odd, warp.row(tile.back()), kAllLanes);
    for (int row = 0; row < kRowsInATile; ++row) {
#pragma GCC unroll 4
      for (int pair = 0; pair < kLanesInARow; ++pair) {
        columns_[2 * pair][first_row + row] = even[row * kLanesInARow + pair];
        columns_[2 * pair + 1][first_row + row] = odd[row * kLanesInARow + pair] >> shift;
      }
    }
  }

  void Clear(int first_row) {
    for (AccumulatorColumn& column : columns_) std::fill_n(&column[first_row], kRowsInATile, 0);
  }

  void Store(Warp& warp, std::span<const Slot> tile, int first_row) const {
    Row even;
    Row odd;
    for (int row = 0; row < kRowsInATile; ++row) {
#pragma GCC unroll 4
      for (int pair = 0; pair < kLanesInARow; ++pair) {
        even[row * kLanesInARow + pair] = columns_[2 * pair][first_row + row];
        odd[row * kLanesInARow + pair] = columns_[2 * pair + 1][first_row + row];
      }
    }
    if (tile.size() == 1) {
      odd = MakeRow([&](int lane) { return even[lane] | odd[lane] << 16; });
    } else {
      Write(warp.row(tile.front()), even, kAllLanes);
    }
    Write(warp.row(tile.back()), odd, kAllLanes);
  }

  AccumulatorColumn& column(int index) { return columns_[index]; }

 private:
  alignas(64) std::array<AccumulatorColumn, kColumnsInATile> columns_;
};

template <class Product, class Operands>
void Accumulate(const Product& product, std::span<Warp> warps, const Operands& wgmma) {
  const int slices = wgmma.columns / kColumnsInATile;
  const std::size_t registers_in_a_tile = wgmma.accumulator.size() / (2 * slices);
  AccumulatorSlice slice;
  for (int index = 0; index < slices; ++index) {
    const auto for_each_tile = [&](const auto& visit) {
      for (int row = 0; row < kWgmmaRows; row += kRowsInATile) {
        const std::size_t tile = 2 * index + row / kRowsInATile % 2;
        visit(warps[row / kRowsOfAWarp],
              std::span(wgmma.accumulator).subspan(tile * registers_in_a_tile, registers_in_a_tile),
              row);
      }
    };
    for_each_tile([&](const Warp& warp, std::span<const Slot> tile, int row) {
      (warp.row(wgmma.accumulates)[0] & 1) != 0 ? slice.Load(warp, tile, row) : slice.Clear(row);
    });
    for (int column = 0; column < kColumnsInATile; ++column) {
      product.AddColumn(index * kColumnsInATile + column, slice.column(column));
    }
    for_each_tile(
        [&](Warp& warp, std::span<const Slot> tile, int row) { slice.Store(warp, tile, row); });
  }
}

// The request stands for all operands in shared memory. Its one address is where B starts.
void EmitRequest(Warp& warp, const Op& op, const MemoryOp& memory, const SharedMatrix& b) {
  const int in_warpgroup = warp.index() % Block::kWarpsInAWarpgroup;
  LanePattern pattern{.lanes = LaneBit(in_warpgroup)};
  pattern.offsets[in_warpgroup] = b.DescriptorIn(warp).AddressOf(0);
  AccessUnit::Of(warp, op, memory).EmitOneOff(Window::kShared, pattern);
}

// Each warp makes its own request. The last to come multiplies for all four, and so B is converted
// only once.
template <class Product, class Arithmetic>
void MultiplyInWarpgroup(Warp& warp, const Op& op, Mask lanes,
                         const WgmmaOperands<Arithmetic>& wgmma) {
  if (lanes != kAllLanes) {
    warp.Fail(op, FirstLane(lanes), FaultKind::kIllegalInstruction,
              "A wgmma needs four whole warps, and this one has lanes missing.");
  }
  EmitRequest(warp, op, wgmma.memory, wgmma.b);
  warp.NoteStore();
  const std::span<Warp> warps = warp.block().MeetWarpgroup(warp, op);
  if (warps.empty()) return;

  PackedMatrix a;
  PackedMatrix b;
  a.lines = kWgmmaRows;
  b.lines = wgmma.columns;
  for (int row = 0; row < kWgmmaRows; row += kRowsOfAWarp) {
    Warp& owner = warps[row / kRowsOfAWarp];
    if (wgmma.a_in_registers.empty()) {
      ReadFromShared(owner, op, wgmma.a, row, kRowsOfAWarp, a);
    } else {
      ReadFromRegisters(owner, wgmma.a_in_registers, row, a);
    }
  }
  ReadFromShared(warps[0], op, wgmma.b, /*first_line=*/0, b.lines, b);
  Accumulate(Product(wgmma.arithmetic, a, b), warps, wgmma);
}

// Takes a modifier such as .m64n128k16, and gives its n.
int TakeColumns(Decoder& d, const Type& element) {
  const int k = kWordsAlongK * 32 / element.bits;
  for (int n = kColumnsInATile; n <= kMostWgmmaColumns; n += kColumnsInATile) {
    if (d.Take(fmt::format("m{}n{}k{}", kWgmmaRows, n, k))) return n;
  }
  d.Unsupported();
}

// Whether an operand that must be one of two numbers is the second.
bool IsSet(Decoder& d, std::size_t index, S64 unset, S64 set) {
  const Operand& flag = d.operand(index);
  const auto value = static_cast<S64>(flag.value);
  if (flag.kind != Operand::Kind::kInteger || (value != unset && value != set)) {
    d.UnsupportedOperands(fmt::format("{} or {}", unset, set));
  }
  return value == set;
}

// wgmma.mma_async d, a, b, scale-d [, scale-a, scale-b [, transpose-a], transpose-b]
template <class Product, class Arithmetic>
void EmitWgmma(Decoder& d, const Type& result, const Type& element, const Arithmetic& arithmetic) {
  d.Ignore({"mma_async", "sync", "aligned", "and", "popc"});
  WgmmaOperands<Arithmetic> wgmma{.arithmetic = arithmetic,
                                  .columns = TakeColumns(d, element),
                                  .accumulates = d.Source(3, kPred),
                                  .b = {.descriptor = d.Source(2, kB64)}};
  const int elements_of_a_thread = kRowsOfAWarp * wgmma.columns / kLanes;
  for (const Operand& each : d.Elements(0, elements_of_a_thread * result.bits / 32)) {
    wgmma.accumulator.push_back(d.Destination(each, kB32));
  }
  const bool a_is_shared = d.operand(1).kind != Operand::Kind::kList;
  if (a_is_shared) {
    wgmma.a.descriptor = d.Source(1, kB64);
  } else {
    for (const Operand& each : d.Elements(1, 4))
      wgmma.a_in_registers.push_back(d.Source(each, kB32));
  }
  if (element.bits == 16) {
    std::size_t next = 6;
    wgmma.a.is_transposed = a_is_shared && IsSet(d, next++, 0, 1);
    wgmma.b.is_transposed = IsSet(d, next, 0, 1);
  }

  wgmma.memory = DescribeAccess(d, {.window = Window::kShared}, Kind::kLoad, kWgmmaChunkBytes);
  if (wgmma.memory.machine_access) {
    wgmma.memory.machine_access->access =
        WgmmaAccess(/*lines=*/wgmma.columns + (a_is_shared ? kWgmmaRows : 0));
  }
  const auto steps = static_cast<U16>(128 + 8 * wgmma.columns);
  EmitAccess(d, FastHandlerOf<MultiplyInWarpgroup<Product, Arithmetic>>(steps), std::move(wgmma));
}

void DecodeFloatWgmma(Decoder& d) {
  const Type result = d.TakeType();
  const Type a = d.TakeType();
  const Type b = d.TakeType();
  EmitWgmma<FloatProduct>(d, result, a,
                          FloatArithmetic{.a = FormatOf(a),
                                          .b = FormatOf(b),
                                          .accumulator = FormatOf(result),
                                          .negates = IsSet(d, 4, 1, -1) != IsSet(d, 5, 1, -1)});
}

IntegerElement IntegerElementOf(const Type& type) {
  if (type.bits == 1) return IntegerElement::kBit;
  return type.is_signed() ? IntegerElement::kSignedByte : IntegerElement::kUnsignedByte;
}

void DecodeIntegerWgmma(Decoder& d) {
  const Type result = d.TakeType();
  const Type a = d.TakeType();
  const Type b = d.TakeType();
  EmitWgmma<IntegerProduct>(
      d, result, a,
      IntegerArithmetic{
          .a = IntegerElementOf(a), .b = IntegerElementOf(b), .saturates = d.Take("satfinite")});
}

constexpr InstructionSpec kWgmmaInstructions[] = {
    {"wgmma mma_async sync aligned m64n*k16 f16|f32 f16 f16", DecodeFloatWgmma},
    {"wgmma mma_async sync aligned m64n*k16 f32 bf16 bf16", DecodeFloatWgmma},
    {"wgmma mma_async sync aligned m64n*k8 f32 tf32 tf32", DecodeFloatWgmma},
    {"wgmma mma_async sync aligned m64n*k32 f16|f32 e4m3|e5m2 e4m3|e5m2", DecodeFloatWgmma},
    {"wgmma mma_async sync aligned m64n*k32 [satfinite] s32 u8|s8 u8|s8", DecodeIntegerWgmma},
    {"wgmma mma_async sync aligned m64n*k256 s32 b1 b1 and popc", DecodeIntegerWgmma},
    // No product is ever pending.
    {"wgmma fence|commit_group|wait_group sync aligned", DecodeNoEffect},
};

}  // namespace

InstructionFamily WgmmaInstructions() { return kWgmmaInstructions; }

}  // namespace warpcheck::internal::model
