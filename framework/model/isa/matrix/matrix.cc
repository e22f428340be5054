// mma.sync, ldmatrix, stmatrix and movmatrix.

#include "model/isa/matrix/matrix.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <tuple>

#include "model/isa/arithmetic/float_fields.h"
#include "model/isa/arithmetic/float_values.h"
#include "model/isa/decoder/family.h"
#include "model/isa/matrix/fragments.h"

namespace warpcheck::internal::model {
namespace {

constexpr int kLinesInATile = 8;
constexpr int kLanesInALine = kLanes / kLinesInATile;

// One operand of a multiplication, with the rows that hold it.
struct Matrix {
  Fragment fragment;
  FloatFormat format;
  std::vector<Slot> rows;
};

// result = a * b + addend
struct MultiplyOperands {
  static constexpr OpKind kOpKind = OpKind::kWholeWarp;

  MatrixShape shape;
  Matrix result;
  Matrix a;
  Matrix b;
  Matrix addend;
  bool saturates = false;
  bool xors = false;  // Single bits, which are otherwise multiplied like any numbers.
};

// One element of a matrix for each lane.
using LaneValues = std::array<double, kLanes>;

// Where those elements are in the matrix, which is stored by rows.
struct LanePlaces {
  // Calls `visit` with each lane and the index of its element.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    for (int line = 0; line < kLinesInATile; ++line) {
#pragma GCC unroll 4
      for (int i = 0; i < kLanesInALine; ++i) {
        visit(line * kLanesInALine + i, first + line * line_stride + i * lane_stride);
      }
    }
  }

  std::ptrdiff_t first;
  std::ptrdiff_t line_stride;
  std::ptrdiff_t lane_stride;  // Within a line.
};

// For each element that a lane holds, calls `visit` with its places, first row and first bit.
template <class Visit>
void ForEachElement(const Matrix& matrix, int columns, const Visit& visit) {
  const Fragment& fragment = matrix.fragment;
  const std::ptrdiff_t line_stride = fragment.lines_are_rows ? columns : 1;
  const std::ptrdiff_t element_stride = fragment.lines_are_rows ? 1 : columns;
  int bit = 0;
  for (const Fragment::Tile& tile : fragment.tiles) {
    for (int i = 0; i < fragment.run; ++i, bit += fragment.type.bits) {
      visit(LanePlaces{.first = tile.line * line_stride + (tile.element + i) * element_stride,
                       .line_stride = line_stride,
                       .lane_stride = fragment.run * element_stride},
            matrix.rows[bit / 32], bit % 32);
    }
  }
}

LaneValues ReadElements(const Matrix& matrix, const Row& row, int bit) {
  const Type& type = matrix.fragment.type;
  const int unused = 32 - type.bits;
  LaneValues values;
  const auto read = [&](const auto& value_of_lane) {
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = value_of_lane(lane);
  };
  if (type.bits == 64) {
    read([&](int lane) { return ReadLane<double>(&row, lane); });
  } else if (type.is_signed()) {
    read([&](int lane) { return static_cast<S32>(row[lane] >> bit << unused) >> unused; });
  } else if (!type.is_float()) {
    read([&](int lane) { return static_cast<S32>(row[lane] >> bit << unused >> unused); });
  } else if (matrix.format.fraction_bits == 23) {
    read([&](int lane) { return ReadLane<float>(&row, lane); });
  } else {
    const FloatFields fields(matrix.format);
    read([&](int lane) { return fields.ValueOf(row[lane] >> bit); });
  }
  return values;
}

void ReadMatrix(const Warp& warp, const Matrix& matrix, int columns, double* values) {
  ForEachElement(matrix, columns, [&](const LanePlaces& places, Slot row, int bit) {
    const LaneValues read = ReadElements(matrix, warp.row(row), bit);
    places.ForEach([&](int lane, std::ptrdiff_t index) { values[index] = read[lane]; });
  });
}

void WriteElements(const MultiplyOperands& product, const LaneValues& values, Row& row, int bit,
                   Mask lanes) {
  const Matrix& matrix = product.result;
  const Type& type = matrix.fragment.type;
  if (type.is_float() && type.bits == 32) {
    const auto rounded = [&](int lane) {
      return std::bit_cast<U32>(Canonical(static_cast<float>(values[lane])));
    };
    return Write(row, MakeRow(rounded), lanes);
  }
  for (const int lane : Lanes(lanes)) {
    if (type.bits == 64) {
      WriteLane(&row, lane, values[lane]);
    } else if (type.is_float()) {
      row[lane] = (bit == 0 ? 0 : row[lane]) | Encode(values[lane], matrix.format) << bit;
    } else {
      const auto whole = static_cast<S64>(values[lane]);
      row[lane] = product.saturates ? std::clamp<S64>(whole, INT32_MIN, INT32_MAX) : whole;
    }
  }
}

void WriteMatrix(Warp& warp, const MultiplyOperands& product, const double* values, Mask lanes) {
  ForEachElement(product.result, product.shape.n, [&](const LanePlaces& places, Slot row, int bit) {
    LaneValues written;
    places.ForEach([&](int lane, std::ptrdiff_t index) { written[lane] = values[index]; });
    WriteElements(product, written, warp.row(row), bit, lanes);
  });
}

// Adds the terms of each sum in the order of k. It works on a block of sums that the host's
// registers can hold.
template <class AddTerm>
void AddProducts(const MatrixShape& shape, const double* a, const double* b, double* sums,
                 const AddTerm& add_term) {
  constexpr int kRows = 4;
  constexpr int kColumns = 8;
  const std::ptrdiff_t n = shape.n;
  const std::ptrdiff_t k = shape.k;
  for (int top = 0; top < shape.m; top += kRows) {
    for (int left = 0; left < n; left += kColumns) {
      const auto for_each_sum = [&](const auto& visit) {
#pragma GCC unroll 4
        for (int row = 0; row < kRows; ++row) {
          for (int column = 0; column < kColumns; ++column) visit(row, column);
        }
      };
      double* const corner = &sums[top * n + left];
      double block[kRows][kColumns];
      for_each_sum([&](int row, int column) { block[row][column] = corner[row * n + column]; });
      for (int i = 0; i < k; ++i) {
        for_each_sum([&](int row, int column) {
          double& sum = block[row][column];
          sum = add_term(a[(top + row) * k + i], b[i * n + left + column], sum);
        });
      }
      for_each_sum([&](int row, int column) { corner[row * n + column] = block[row][column]; });
    }
  }
}

// Sums in double, and rounds once. The hardware keeps fewer bits, by rules that are not published.
void Multiply(Warp& warp, const Op& /*op*/, Mask lanes, const MultiplyOperands& product) {
  const auto [m, n, k] = product.shape;
  std::array<double, 16 * 256> a;
  std::array<double, 256 * 8> b;
  std::array<double, 256> sums;
  for (const auto& [matrix, columns, values] :
       {std::tuple(&product.a, k, a.data()), std::tuple(&product.b, n, b.data()),
        std::tuple(&product.addend, n, sums.data())}) {
    ReadMatrix(warp, *matrix, columns, values);
  }
  if (product.xors) {
    AddProducts(product.shape, a.data(), b.data(), sums.data(),
                [](double x, double y, double sum) { return sum + std::abs(x - y); });
  } else {
    AddProducts(product.shape, a.data(), b.data(), sums.data(),
                [](double x, double y, double sum) { return std::fma(x, y, sum); });
  }
  WriteMatrix(warp, product, sums.data(), lanes);
}

void DecodeMma(Decoder& d) {
  const MatrixShape shape = TakeShape(d);
  d.Require(d.RequireOneOf({"row", "col"}) == 0 && d.Take("col"));
  EmitMultiply(d, shape, {d.TakeType(), d.TakeType(), d.TakeType(), d.TakeType()});
}

// Where a lane's two elements of an 8 x 8 matrix are: the line, and the byte in it.
std::pair<int, int> LineAndByteOf(int lane, int half, bool transposes) {
  const int line = lane / 4;
  const int element = lane % 4 * 2 + half;
  return transposes ? std::pair(element, 2 * line) : std::pair(line, 2 * element);
}

Row Transposed(const Row& matrix) {
  const auto element = [&](int lane, int half) {
    const auto [line, byte] = LineAndByteOf(lane, half, true);
    return matrix[kLanesInALine * line + byte / 4] >> (byte % 4 * 8) & 0xFFFF;
  };
  return MakeRow([&](int lane) { return element(lane, 0) | element(lane, 1) << 16; });
}

// ldmatrix or stmatrix. Each group of eight lanes gives the addresses of one matrix's lines.
struct MatrixAccessOperands {
  static constexpr OpKind kOpKind = OpKind::kWholeWarp;

  MemoryOp memory;
  std::vector<Slot> rows;  // One for each matrix.
  bool transposes = false;
};

// Gives the lines of all the matrices, one after another.
HostAddresses LocateLines(Warp& warp, const Op& op, Mask lanes,
                          const MatrixAccessOperands& access) {
  const Mask addressing = kAllLanes >> (kLanes - kLinesInATile * access.rows.size());
  if ((addressing & ~lanes) != 0) {
    warp.Fail(op, FirstLane(lanes), FaultKind::kIllegalInstruction,
              "A matrix load or store needs a whole warp, and this one has lanes missing.");
  }
  return AccessUnit::Locate(warp, op, access.memory, addressing);
}

void LoadMatrices(Warp& warp, const Op& op, Mask lanes, const MatrixAccessOperands& access) {
  const HostAddresses lines = LocateLines(warp, op, lanes, access);
  int first_line = 0;
  for (const Slot slot : access.rows) {
    Row read;
    for (int line = 0; line < kLinesInATile; ++line) {
      std::memcpy(&read[line * kLanesInALine], lines[first_line + line],
                  kLanesInALine * sizeof(U32));
    }
    Write(warp.row(slot), access.transposes ? Transposed(read) : read, lanes);
    first_line += kLinesInATile;
  }
}

void StoreMatrices(Warp& warp, const Op& op, Mask lanes, const MatrixAccessOperands& access) {
  const HostAddresses lines = LocateLines(warp, op, lanes, access);
  int first_line = 0;
  for (const Slot slot : access.rows) {
    for (const int lane : Lanes(lanes)) {
      for (int half = 0; half < 2; ++half) {
        const auto [line, byte] = LineAndByteOf(lane, half, access.transposes);
        const auto element = static_cast<U16>(warp.row(slot)[lane] >> (16 * half));
        std::memcpy(lines[first_line + line] + byte, &element, sizeof element);
      }
    }
    first_line += kLinesInATile;
  }
  warp.NoteStore();
}

void DecodeMatrixAccess(Decoder& d) {
  const bool loads = d.name() == "ldmatrix";
  d.Require(d.Take("sync") && d.Take("aligned") && d.Take("m8n8") && d.Take("b16"));
  std::vector<Slot> rows;
  for (const Operand& element :
       d.Elements(loads ? 0 : 1, 1 << d.RequireOneOf({"x1", "x2", "x4"}))) {
    rows.push_back(loads ? d.Destination(element, kB32) : d.Source(element, kB32));
  }
  EmitMatrixAccess(d, loads ? Kind::kLoad : Kind::kStore,
                   PointerOf(d, d.operand(loads ? 1 : 0), TakeSpace(d)), rows, d.Take("trans"));
}

struct TransposeOperands {
  static constexpr OpKind kOpKind = OpKind::kWholeWarp;

  Slot result;
  Slot source;
};

void Transpose(Warp& warp, const Op& /*op*/, Mask lanes, const TransposeOperands& operands) {
  Write(warp.row(operands.result), Transposed(warp.row(operands.source)), lanes);
}

void DecodeMovmatrix(Decoder& d) {
  d.Require(d.Take("sync") && d.Take("aligned") && d.Take("m8n8") && d.Take("trans") &&
            d.Take("b16"));
  EmitTranspose(d, d.Destination(d.operand(0), kB32), d.Source(1, kB32));
}

constexpr InstructionSpec kMatrixInstructions[] = {
    {"mma sync aligned m16n8k8|m16n8k16 row col f16|f32 f16 f16 f16|f32", DecodeMma},
    {"mma sync aligned m16n8k8|m16n8k16 row col f32 bf16 bf16 f32", DecodeMma},
    {"mma sync aligned m16n8k4|m16n8k8 row col f32 tf32 tf32 f32", DecodeMma},
    {"mma sync aligned m16n8k16|m16n8k32 row col f16|f32 e4m3|e5m2 e4m3|e5m2 f16|f32", DecodeMma},
    {"mma sync aligned m8n8k4|m16n8k4|m16n8k8|m16n8k16 row col [rn] f64 f64 f64 f64", DecodeMma},
    {"mma sync aligned m8n8k16|m16n8k16|m16n8k32 row col [satfinite] s32 u8|s8 u8|s8 s32",
     DecodeMma},
    {"mma sync aligned m8n8k32|m16n8k32|m16n8k64 row col [satfinite] s32 u4|s4 u4|s4 s32",
     DecodeMma},
    {"mma sync aligned m8n8k128|m16n8k128|m16n8k256 row col s32 b1 b1 s32 and|xor popc", DecodeMma},
    {"ldmatrix|stmatrix sync aligned m8n8 x1|x2|x4 [trans] [$own_shared] b16", DecodeMatrixAccess},
    {"movmatrix sync aligned m8n8 trans b16", DecodeMovmatrix},
};

}  // namespace

void EmitMultiply(Decoder& d, const MatrixShape& shape, const std::array<Type, 4>& types) {
  d.Ignore({"sync", "aligned", "and", "popc", "rn"});
  const auto matrix = [&](std::size_t operand, MatrixRole role) -> Matrix {
    const Fragment fragment(d, role, shape, types[operand]);
    return {
        .fragment = fragment,
        .format = FormatOf(types[operand]),
        .rows = operand == 0 ? fragment.Destinations(d, operand) : fragment.Sources(d, operand)};
  };
  d.Emit(FastHandlerOf<Multiply>(/*steps=*/1024), {.shape = shape,
                                                   .result = matrix(0, MatrixRole::kAccumulator),
                                                   .a = matrix(1, MatrixRole::kA),
                                                   .b = matrix(2, MatrixRole::kB),
                                                   .addend = matrix(3, MatrixRole::kAccumulator),
                                                   .saturates = d.Take("satfinite"),
                                                   .xors = d.Take("xor")});
}

void EmitMatrixAccess(Decoder& d, Kind kind, const Pointer& pointer, const std::vector<Slot>& rows,
                      bool transposes) {
  constexpr U16 kSteps = 128;
  MemoryOp memory = DescribeAccess(d, pointer, kind, /*width=*/16);
  if (memory.machine_access) memory.machine_access->access.matrices = static_cast<int>(rows.size());
  const auto handler =
      kind == Kind::kLoad ? HandlerOf<LoadMatrices>(kSteps) : HandlerOf<StoreMatrices>(kSteps);
  EmitAccess(d, handler, {.memory = std::move(memory), .rows = rows, .transposes = transposes});
}

void EmitTranspose(Decoder& d, Slot result, Slot source) {
  d.Emit(HandlerOf<Transpose>(kScalarSteps), {.result = result, .source = source});
}

InstructionFamily MatrixInstructions() { return kMatrixInstructions; }

}  // namespace warpcheck::internal::model
