#include "model/passes/addresses.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <span>
#include <string_view>

#include "model/passes/effects.h"

namespace warpcheck::internal::model {
namespace {

using ptx::Instruction;
using ptx::Operand;

constexpr int kManyZeros = 16;  // More than any access can use.

// Roots are hashes. Each kind of root starts from a different small number, so that kinds differ.
U64 Mix(U64 hash, U64 more) {
  hash = (hash ^ more) * 0xFF51AFD7ED558CCD + 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32;
}

U64 Mix(U64 hash, std::string_view text) { return Mix(hash, std::hash<std::string_view>()(text)); }

int Zeros(U64 number) { return std::min(std::countr_zero(number), kManyZeros); }
int Zeros(const SymbolicValue& value) { return std::min(value.zeros, Zeros(value.offset)); }

SymbolicValue Constant(U64 number) { return {0, static_cast<S64>(number), kManyZeros}; }

// Roots are added and scaled as numbers, so that the order of a sum makes no difference.
SymbolicValue Sum(const SymbolicValue& a, const SymbolicValue& b) {
  return {a.root + b.root, static_cast<S64>(static_cast<U64>(a.offset) + b.offset),
          std::min(a.zeros, b.zeros)};
}

SymbolicValue Scaled(const SymbolicValue& a, U64 factor) {
  return {a.root * factor, static_cast<S64>(a.offset * factor),
          std::min(a.zeros + Zeros(factor), kManyZeros)};
}

SymbolicValue Multiplied(const SymbolicValue& a, const SymbolicValue& b, bool distributes) {
  if (distributes && b.root == 0) return Scaled(a, b.offset);
  if (distributes && a.root == 0) return Scaled(b, a.offset);
  return {Mix(Mix(a.root, a.offset), Mix(b.root, b.offset)), 0,
          std::min(Zeros(a) + Zeros(b), kManyZeros)};
}

bool IsInteger(const Instruction& instruction) {
  return std::ranges::none_of(instruction.modifiers, [](std::string_view modifier) {
    const auto type = ptx::FindType(modifier);
    return modifier == "sat" || (type && (type->is_float() || type->count > 1));
  });
}

bool ReadsTexels(const Instruction& instruction) {
  return ReadsATexture(instruction) || instruction.name == "suld";
}

// The result of a pure instruction. `unknown` has a root that stands for the whole computation.
SymbolicValue Compute(const Instruction& instruction, const std::vector<SymbolicValue>& in,
                      SymbolicValue unknown) {
  const std::string_view name = instruction.name;
  const auto with_zeros = [&](int zeros) {
    return SymbolicValue{unknown.root, 0, std::max(zeros, 0)};
  };
  if (in.empty() || !IsInteger(instruction)) return unknown;
  if (name == "mov" || (name == "cvta" && instruction.Has("global"))) return in[0];
  // The driver chooses where the banks of constant memory lie among generic addresses.
  if (name == "cvta" && (instruction.Has("const") || instruction.Has("param"))) return unknown;
  if (name == "cvt" || name == "cvta" || name == "neg") return with_zeros(Zeros(in[0]));
  if (in.size() < 2) return unknown;

  const SymbolicValue& a = in[0];
  const SymbolicValue& b = in[1];
  if (name == "add") return Sum(a, b);
  if (name == "sub") return Sum(a, Scaled(b, ~U64{0}));
  if ((name == "mul" || name == "mad") && !instruction.Has("hi")) {
    const SymbolicValue product = Multiplied(a, b, !instruction.Has("wide"));
    return in.size() > 2 ? Sum(product, in[2]) : product;
  }
  const bool small_constant = b.root == 0 && b.offset >= 0 && b.offset < 64;
  if (name == "shl") return small_constant ? Scaled(a, U64{1} << b.offset) : with_zeros(Zeros(a));
  if (name == "shr" && small_constant) return with_zeros(Zeros(a) - static_cast<int>(b.offset));
  if (name == "and") return with_zeros(std::max(Zeros(a), Zeros(b)));
  if (name == "or" && b.root == 0 && static_cast<U64>(b.offset) >> Zeros(a) == 0) return Sum(a, b);
  if (name == "or" || name == "xor" || name == "selp" || name == "min" || name == "max") {
    return with_zeros(std::min(Zeros(a), Zeros(b)));
  }
  return unknown;
}

class AddressAnalysis {
 public:
  AddressAnalysis(const PtxasTarget& target, const FindPlacement& find_placement,
                  const ControlFlow& flow, const DefUse& uses)
      : target_(target),
        find_placement_(find_placement),
        code_(uses.body.instructions),
        flow_(flow),
        uses_(uses) {
    std::vector<U32> bases;
    for (const Instruction& instruction : code_) {
      const Operand* address = AddressOperand(instruction);
      if (ReadsTexels(instruction)) {
        std::ranges::copy(instruction.Reads(), std::back_inserter(bases));
      } else if (address != nullptr && address->elements[0].kind == Operand::Kind::kRegister) {
        bases.push_back(address->elements[0].index);
      }
    }
    matters_ = uses.InputsOf(std::move(bases));
    for (U32 reg = 0; reg < matters_.size(); ++reg) {
      values_.push_back({Mix(1, reg), 0, kManyZeros});
      if (matters_[reg] && uses.writers[reg].size() > 1) changing_.push_back(reg);
    }
  }

  std::vector<std::optional<SymbolicValue>> Run() {
    FindZeros();
    std::vector<std::optional<SymbolicValue>> addresses(code_.size());
    std::vector<std::vector<SymbolicValue>> at_end(
        flow_.blocks.size());  // Of the changing registers.
    for (const U32 block : flow_.in_order) {
      Enter(block, at_end);
      for (U32 i = flow_.blocks[block].begin; i < flow_.blocks[block].end; ++i) {
        if (const Operand* address = AddressOperand(code_[i])) {
          addresses[i] = ReadsTexels(code_[i]) ? AddressOfTexels(code_[i]) : AddressOf(*address);
        }
        for (const U32 reg : code_[i].Writes()) {
          if (matters_[reg]) values_[reg] = Evaluate(i, reg);
        }
      }
      for (const U32 reg : changing_) at_end[block].push_back(values_[reg]);
    }
    return addresses;
  }

 private:
  // Finds how many low bits of each register are zero wherever it is read.
  void FindZeros() {
    for (bool changed = true; changed;) {
      changed = false;
      for (U32 i = 0; i < code_.size(); ++i) {
        for (const U32 reg : code_[i].Writes()) {
          const int zeros = matters_[reg] ? Zeros(Evaluate(i, reg)) : 0;
          changed |= zeros < values_[reg].zeros;
          values_[reg].zeros = std::min(values_[reg].zeros, zeros);
        }
      }
    }
    for (const SymbolicValue& value : values_) zeros_.push_back(value.zeros);
  }

  // A register keeps its value into a block if every way there agrees on it.
  void Enter(U32 index, const std::vector<std::vector<SymbolicValue>>& at_end) {
    const BasicBlock& block = flow_.blocks[index];
    for (std::size_t i = 0; i < changing_.size(); ++i) {
      const U32 reg = changing_[i];
      bool agree =
          !block.latch_run_order || std::ranges::none_of(uses_.writers[reg], [&](U32 writer) {
            return flow_.blocks[flow_.block_of[writer]].IsInLoop(index);
          });
      const SymbolicValue* common = nullptr;
      for (const U32 from : block.predecessors) {
        if (flow_.IsBackEdge(from, index)) continue;
        agree &= common == nullptr || *common == at_end[from][i];
        common = &at_end[from][i];
      }
      values_[reg] = agree && common != nullptr
                         ? *common
                         : SymbolicValue{Mix(Mix(2, reg), index), 0, zeros_[reg]};
    }
  }

  SymbolicValue Evaluate(U32 index, U32 reg) {
    const Instruction& instruction = code_[index];
    const SymbolicValue opaque{Mix(Mix(3, reg), index)};
    if (!IsPure(instruction) || LoadsFromACall(uses_.body, instruction) ||
        instruction.operands[0].kind != Operand::Kind::kRegister) {
      return opaque;
    }
    U64 hash = Mix(4, instruction.name);
    for (const std::string_view modifier : instruction.modifiers) hash = Mix(hash, modifier);
    std::vector<SymbolicValue> inputs;
    for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
      const Operand& operand = instruction.operands[i];
      if (operand.kind == Operand::Kind::kList) return opaque;
      inputs.push_back(operand.kind == Operand::Kind::kAddress ? AddressOf(operand)
                                                               : ValueOf(operand));
      hash = Mix(Mix(hash, inputs.back().root), inputs.back().offset);
    }
    SymbolicValue value = Compute(instruction, inputs, {hash});
    if (uses_.body.registers[reg].bits <= 32) value.offset = static_cast<S32>(value.offset);
    if (instruction.guard) value = {opaque.root, 0, std::min(Zeros(value), Zeros(values_[reg]))};
    return value;
  }

  // Before sm_90, a shared variable's address is a constant. From then on it holds the block's rank
  // in its cluster, so once something is added to it ptxas knows only how it is aligned.
  SymbolicValue ValueOf(const Operand& operand) {
    if (operand.kind == Operand::Kind::kRegister) return values_[operand.index];
    if (operand.kind == Operand::Kind::kInteger) return Constant(operand.value);
    const U64 root = Mix(Mix(Mix(5, operand.name), operand.selector), operand.index);
    const auto placement = find_placement_(operand);
    const auto offset = static_cast<S64>(operand.value);
    if (placement && placement->bank_offset) {
      known_addresses_[root] = *placement->bank_offset;
      // The linker may move a __constant__ variable, which keeps only its alignment.
      const bool may_move = target_.is_relocatable && placement->window == Window::kGlobal;
      return {root, offset, Zeros(may_move ? placement->alignment : *placement->bank_offset)};
    }
    if (!placement || placement->window == Window::kGlobal) return {root, offset};
    if (placement->window != Window::kShared || target_.is_relocatable) {
      return {root, offset, Zeros(placement->alignment)};
    }
    if (target_.capability < 90) return Constant(placement->address + offset);
    known_addresses_[root] = placement->address;
    return {root, offset, Zeros(placement->address)};
  }

  SymbolicValue AddressOf(const Operand& address) {
    const SymbolicValue value = Sum(ValueOf(address.elements[0]), Constant(address.value));
    const auto variable = known_addresses_.find(value.root);
    return variable == known_addresses_.end() ? value : Constant(variable->second + value.offset);
  }

  // Two fetches are the same to ptxas if they agree in their form, in every source, and in which
  // channels are used. So the root stands for all of those.
  SymbolicValue AddressOfTexels(const Instruction& fetch) {
    U64 hash = Mix(6, fetch.Opcode());
    for (const U32 reg : fetch.Writes()) hash = Mix(hash, uses_.readers[reg].empty() ? 0 : 1);
    for (const Operand& source : std::span(fetch.operands).subspan(1)) hash = MixIn(hash, source);
    return {hash};
  }

  U64 MixIn(U64 hash, const Operand& source) {
    for (const Operand& element : source.elements) hash = MixIn(hash, element);
    if (!source.elements.empty()) return hash;
    const SymbolicValue value = ValueOf(source);
    return Mix(Mix(hash, value.root), value.offset);
  }

  const PtxasTarget& target_;
  const FindPlacement& find_placement_;
  const std::vector<Instruction>& code_;
  const ControlFlow& flow_;
  const DefUse& uses_;
  std::vector<bool> matters_;  // By register: whether it goes into an address.
  std::vector<U32> changing_;  // The registers that do, and have several writers.
  std::vector<SymbolicValue> values_;
  std::vector<int> zeros_;
  std::map<U64, U64> known_addresses_;  // Of shared and constant variables, by root.
};

}  // namespace

std::vector<std::optional<SymbolicValue>> AnalyzeAddresses(const PtxasTarget& target,
                                                           const FindPlacement& find_placement,
                                                           const ControlFlow& flow,
                                                           const DefUse& uses) {
  return AddressAnalysis(target, find_placement, flow, uses).Run();
}

}  // namespace warpcheck::internal::model
