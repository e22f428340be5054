#include "model/passes/unroll_limits.h"

#include <algorithm>
#include <bit>
#include <set>
#include <string_view>

#include "model/passes/effects.h"

namespace warpcheck::internal::model {
namespace {

using ptx::Instruction;

constexpr int kTooLarge = 1000;

// ptxas predicates the arm of a branch up to this size.
constexpr int kLargestPredicatedArm = 7;

// The size of the largest loop that is unrolled wholly, for some numbers of iterations. The limits
// for other numbers lie on the straight lines between these.
struct UnrollLimit {
  U64 trips;
  U64 size;
};
constexpr UnrollLimit kWholeLimits[] = {{1, 400}, {2, 197}, {3, 129},  {4, 100}, {5, 81},
                                        {6, 75},  {8, 60},  {12, 49},  {16, 41}, {24, 33},
                                        {32, 28}, {64, 20}, {128, 15}, {256, 11}};

// Whether it scales an index by a constant, which folds into the addition that makes an address.
bool IsScaling(const Instruction& instruction) {
  const bool by_constant = !instruction.operands.empty() &&
                           instruction.operands.back().kind == ptx::Operand::Kind::kInteger;
  return by_constant && ((instruction.name == "mul" && instruction.Has("wide")) ||
                         (instruction.name == "shl" && instruction.Has("b64")));
}

// The size of an instruction to ptxas, where an addition is 1.
int SizeOf(const Instruction& instruction) {
  const std::string_view name = instruction.name;
  const bool is_float = instruction.Has("f32") || instruction.Has("f64");
  if (instruction.no_unroll || name == "call" || BecomesACall(instruction)) return kTooLarge;
  if (name == "mov" || name == "cvta" || (is_float && (name == "neg" || name == "abs"))) return 0;
  if (IsScaling(instruction) || (name == "ld" && instruction.Has("param"))) return 0;
  if (name == "ld" || name == "st" || name == "red" || name == "atom") return 2;
  if (ReadsATexture(instruction) || name == "suld" || name == "sust") return 2;
  if (name == "cp") return 3;
  if (name == "div" || name == "rem") return is_float ? 2 : 23;
  if (name == "ex2" || name == "lg2" || name == "rcp" || name == "sqrt" || name == "rsqrt") {
    return instruction.Has("ftz") ? 1 : 6;
  }
  return 1;
}

bool AdvancesAPointer(const Instruction& add) {
  return add.name == "add" && add.Has("s64") && !add.no_unroll && add.operands.size() == 3 &&
         add.operands[2].kind == ptx::Operand::Kind::kInteger && add.Reads() == add.Writes();
}

int SizeOf(std::span<const Instruction> code) {
  int size = 0;
  std::set<U64> strides;  // Pointers that advance alike share one offset.
  for (const Instruction& instruction : code) {
    if (AdvancesAPointer(instruction) && !strides.insert(instruction.operands[2].value).second)
      continue;
    size = std::min(size + SizeOf(instruction), kTooLarge);
  }
  return size;
}

// Whether predicates can stand for all of the branches within the loop.
bool BecomesOneBlock(const CountedLoop& loop) {
  for (U32 i = 0; i + 1 < loop.code.size(); ++i) {
    if (loop.code[i].name != "bra") continue;
    const U32 target = loop.code[i].operands.back().index - loop.begin;
    if (SizeOf(loop.code.subspan(i + 1, target - i - 1)) > kLargestPredicatedArm) return false;
  }
  return true;
}

// Barriers, atomics and whatever involves other lanes keep a loop of unknown length rolled.
bool AllowsUnrolling(const Instruction& instruction) {
  constexpr std::string_view kNames[] = {"ld",   "st",   "suld", "sust", "bra",
                                         "dp4a", "dp2a", "sin",  "cos",  "tanh"};
  return IsPure(instruction) || ReadsATexture(instruction) ||
         std::ranges::count(kNames, instruction.name) != 0 ||
         (instruction.name == "cp" && AddressOperand(instruction) != nullptr);
}

Spaces SpacesIgnoringCaches(const Instruction& access) {
  return access.Has("nc") ? kGlobalSpace : SpacesOf(access);
}

// Whether the register is a pointer that the loop only adds to, or does not change.
bool OnlyAdvances(const CountedLoop& loop, const ptx::Operand& base) {
  return base.kind != ptx::Operand::Kind::kRegister ||
         std::ranges::all_of(loop.code, [&](const Instruction& each) {
           return std::ranges::count(each.Writes(), base.index) == 0 ||
                  std::ranges::count(each.Reads(), base.index) != 0;
         });
}

// Whether the loop loads from one space alone, and stores something of that to an address there
// which it works out anew in each iteration, as `out[i] = f(in[i])` does.
bool MapsWithinOneSpace(const CountedLoop& loop) {
  Spaces loaded_from = 0;
  Spaces stored_to = 0;
  std::set<U32> loaded;  // Registers.
  for (const Instruction& instruction : loop.code) {
    const bool loads = instruction.name == "ld" && !IsPure(instruction);
    const bool uses_loaded =
        std::ranges::any_of(instruction.Reads(), [&](U32 reg) { return loaded.contains(reg); });
    if (loads) loaded_from |= SpacesIgnoringCaches(instruction);
    if (loads || uses_loaded) {
      for (const U32 reg : instruction.Writes()) loaded.insert(reg);
    }
    const ptx::Operand* address = AddressOperand(instruction);
    if (instruction.name == "st" && uses_loaded && address != nullptr &&
        !OnlyAdvances(loop, address->elements[0])) {
      stored_to |= SpacesOf(instruction);
    }
  }
  return std::has_single_bit(loaded_from) && (loaded_from & stored_to) != 0;
}

bool IsUnrolledWholly(U64 trips, U64 size) {
  const UnrollLimit* above = std::ranges::lower_bound(kWholeLimits, trips, {}, &UnrollLimit::trips);
  if (above == std::end(kWholeLimits)) return false;
  if (above->trips == trips) return size <= above->size;
  const UnrollLimit* below = above - 1;
  return size <= below->size - (below->size - above->size) * (trips - below->trips) /
                                   (above->trips - below->trips);
}

}  // namespace

U64 CopiesOfConstantLoop(const CountedLoop& loop) {
  constexpr U64 kLargestUnrolledBody = 300;  // Of all copies, which need the counting only once.
  constexpr int kCounting = 4;
  constexpr U64 kFewestCopies = 4;
  const U64 trips = loop.trips.value_or(1);
  const int size = SizeOf(loop.code);
  if (IsUnrolledWholly(trips, size)) return trips;

  const U64 most = std::min(trips, kLargestUnrolledBody / std::max(size - kCounting, kCounting));
  if (most < kFewestCopies || !BecomesOneBlock(loop)) return 1;
  for (U64 copies = most; copies >= std::max(most / 2, kFewestCopies); --copies) {
    if (trips % copies == 0) return copies;
  }
  return most;
}

// The slower a loop's loads are, the more there is to gain from making several at once.
U64 CopiesOfVariableLoop(const CountedLoop& loop) {
  constexpr int kWithoutLoads = 21;
  constexpr int kForEachSharedLoad = 5;
  constexpr int kWithASlowLoad = 49;
  constexpr int kWithOneFetch = 199;
  constexpr int kWithTwoFetches = 99;
  int shared_loads = 0;
  bool has_slow_load = false;
  for (const Instruction& instruction : loop.code) {
    has_slow_load |= instruction.name == "suld";
    if (instruction.name != "ld" || IsPure(instruction)) continue;
    const bool is_shared = SpacesOf(instruction) == kSharedSpace;
    shared_loads += is_shared ? 1 : 0;
    has_slow_load |= !is_shared;
  }
  const int limit = std::max(kWithoutLoads + kForEachSharedLoad * shared_loads,
                             has_slow_load ? kWithASlowLoad : 0);
  const int size = SizeOf(loop.code);
  if (size == kTooLarge || !std::ranges::all_of(loop.code, AllowsUnrolling) ||
      !BecomesOneBlock(loop)) {
    return 1;
  }
  if (size <= limit && !MapsWithinOneSpace(loop)) return 4;

  // A larger loop is still unrolled if that puts four texture fetches in flight.
  const auto fetches = std::ranges::count_if(loop.code, ReadsATexture);
  if (fetches == 1 && size <= kWithOneFetch) return 4;
  return fetches == 2 && size <= kWithTwoFetches ? 2 : 1;
}

}  // namespace warpcheck::internal::model
