// The little that warpcheck reads of a cubin's instructions. From Volta on, each is 16 bytes long,
// and begins with its opcode and its guard. NVIDIA does not publish the encoding, so
// tests/agreement/machine_code holds all of this against nvdisasm, on each architecture.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <warpcheck/site.h>

#include "binary/cubin.h"

namespace warpcheck::internal {

// An instruction that loads from constant memory, which is divided into numbered banks. The banks
// that are not named here hold what the compiler needs: literals, addresses and tables of jumps.
struct ConstantLoad {
  static constexpr unsigned kParameterBank = 0;  // The kernel's parameters, and its launch's shape.
  static constexpr unsigned kVariableBank = 3;   // The program's __constant__ variables.

  unsigned bank = 0;
  bool is_indexed = false;  // A register is added to its address.
  // It is an ULDC or an LDCU, which loads once for the whole warp. An LDC loads for each lane.
  bool is_uniform = false;
};

// One instruction's bits.
class MachineInstruction {
 public:
  static constexpr std::uint64_t kBytes = 16;
  static constexpr unsigned kAsyncCopy = 0x1ae;  // The opcode of LDGSTS, which cp.async becomes.

  explicit MachineInstruction(const std::array<std::uint64_t, 2>& bits) : bits_(bits) {}

  unsigned opcode() const;
  // The predicate register that says which lanes execute it, negated or not. 7 is always true.
  unsigned guard() const;
  // Likewise, the one that says which lanes of a cp.async read their source. The rest write zeros.
  unsigned source_predicate() const;

  // For a cp.async, whether it is .cg, and whether a lane may read some of its bytes but not all.
  bool CopiesPastL1() const;
  bool CopiesParts() const;

  // For an atomic that may reach shared memory, how it treats lanes that have the same address.
  bool IsCountedIncrement() const;  // ATOMS.POPC.INC serves them as one.
  bool IsSwap() const;              // ATOMS.CAS, or ATOM.CAS.
  bool IsSpinningSwap() const;      // The same with CAST.SPIN, which tries one lane in each bank.

  // What it does to global memory, if it is a tensor copy. A reduction is a store.
  std::optional<Kind> AsTensorCopy() const;
  bool IsLocalStore() const;
  // For a plain load or store of up to 16 bytes, its width.
  int BytesOfLane() const;
  // Whether it is a tcgen05.mma or a tcgen05.cp, which read shared memory. Only Blackwell has
  // those.
  bool FeedsTensorMemory() const;

  bool IsBulkMemset() const;  // st.bulk, which zeroes shared memory.
  bool IsMultimemLoad() const;
  // What it does to global memory, if it moves 32 bytes for each lane.
  std::optional<Kind> AsAccessOf32Bytes() const;
  // Whether it is an mbarrier.arrive of sm_80 to sm_89, which is an atomic on shared memory.
  bool IsAtomicArrival() const;

  // Whether it fetches from a texture, or asks for the size of a texture or a surface.
  bool UsesTextureUnit() const;
  // Whether it is a wgmma. Only sm_90a has those, and the answer holds for no other.
  bool IsWgmma() const;

  std::optional<ConstantLoad> AsConstantLoad() const;
  // The same, if a metric counts the load. One does if a register indexes a __constant__ variable
  // or a parameter. With -G every parameter is read through a register, so none of those is
  // counted.
  std::optional<ConstantLoad> AsCountedConstantLoad(bool is_debug_build) const;
  // What it does to a surface, if it accesses one.
  std::optional<Kind> AsSurfaceAccess() const;
  // Whether it loads a __constant__ variable, or has one as an operand of its arithmetic.
  bool ReadsConstantVariable() const;

 private:
  std::array<std::uint64_t, 2> bits_;
};

// A view of one function's instructions. It is empty if the cubin has no such function.
class FunctionText {
 public:
  FunctionText() = default;
  FunctionText(const Cubin& cubin, std::string_view function);

  bool empty() const { return code_.empty(); }

  // Returns nothing if the function ends before `offset`.
  std::optional<MachineInstruction> At(std::uint64_t offset) const;

  // Whether any of its instructions does.
  bool ReadsConstantVariable() const;

 private:
  Bytes code_;
};

}  // namespace warpcheck::internal
