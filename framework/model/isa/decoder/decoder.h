// The Decoder is what an instruction's decoding function uses to read the PTX and to emit ops.
// family.h says how to add an instruction.

#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/analysis/registers.h"
#include "model/code/kernel_code.h"
#include "model/isa/decoder/lane_function.h"
#include "model/ptx/syntax.h"

namespace warpcheck::internal::model {

class Linkage;
struct Lowering;
struct Placement;

using ptx::Operand;
using ptx::Type;

inline constexpr Type kPred{.name = "pred", .category = Type::Category::kPredicate, .bits = 1};
inline constexpr Type kB32{.name = "b32", .category = Type::Category::kBits, .bits = 32};
inline constexpr Type kB64{.name = "b64", .category = Type::Category::kBits, .bits = 64};

// The bits of one part of a packed type such as f16x2, or else of the whole type.
inline int PartBits(const Type& type) { return type.bits / type.count; }

class Decoder;
using DecodeFunction = void (*)(Decoder&);

// Turns the instructions of one PTX function into ops, one instruction at a time. A decoding
// function takes the modifiers, finds the slots of the operands, and emits ops on them:
//
//   void DecodeAnd(Decoder& d) {  // and.b32 %r0, %r1, %r2;
//     const Type type = d.TakeType();
//     const auto both = Vector([](U32 a, U32 b) { return a & b; });
//     d.Result(type, d.Compute(both, {d.Source(1, type), d.Source(2, type)}));
//   }
//
// Such a function sees only instructions that fit one of its forms (form.h). It must still take
// every modifier and look at the last operand: one that is left over might change the meaning, so
// it makes the instruction unsupported. An unsupported instruction becomes an op that faults, so a
// kernel fails only if it reaches one.
//
// A decoder lives while its function is being built, and is used by one thread.
class Decoder {
 public:
  Decoder(Linkage& linkage, KernelCode& kernel, FunctionCode& function,
          const RegisterAllocation& registers);

  // Appends the ops of the instruction with that index. If `decode` is null, it is unsupported.
  void Decode(U32 instruction, DecodeFunction decode, const Lowering& lowering);

  // The instruction that is being decoded, and its surroundings.

  std::string_view name() const { return instruction_->name; }
  const Lowering& lowering() const { return *lowering_; }
  FunctionCode& function() const { return function_; }
  Linkage& linkage() const { return linkage_; }
  // Whether its result goes into anything that has an effect.
  bool ResultIsUsed() const;
  // Whether its result may decide a branch, so that a loop may be waiting on it.
  bool ResultMaySteer() const;

  // Modifiers. To take one is to remove it from those that are left.

  // Whether the instruction has the modifier, taken or not.
  bool Has(std::string_view modifier) const { return instruction_->Has(modifier); }
  // Says whether the modifier was there.
  bool Take(std::string_view modifier);
  // Takes the first modifier that is among the choices, and gives its index among them.
  std::optional<int> TakeOneOf(std::initializer_list<std::string_view> choices);
  int RequireOneOf(std::initializer_list<std::string_view> choices);
  // These take modifiers that have no effect in any of the decoding function's forms.
  void Ignore(std::initializer_list<std::string_view> modifiers);
  void IgnoreTheRest() { modifiers_.clear(); }
  // These take the first type that is left.
  std::optional<Type> TakeOptionalType();
  Type TakeType();

  // Operands, numbered from 0 in the order of the text.

  std::size_t operand_count() const { return instruction_->operands.size(); }
  const Operand& operand(std::size_t index);
  // The `count` elements of a list such as {a, b}. Any other operand counts as a list of one.
  std::span<const Operand> Elements(std::size_t index, std::size_t count);
  // The type that a register was declared with.
  const Type& TypeOf(const Operand& reg) const;
  // Where the variable or function that an operand names is.
  Placement Find(const Operand& name);

  // Slots.

  // Where to read a register, a number, a special register or the address of a variable. It may
  // emit ops to work the value out.
  Slot Source(const Operand& operand, const Type& type);
  Slot Source(std::size_t index, const Type& type) { return Source(operand(index), type); }
  // Where to write a register. The sink `_` gets scratch rows.
  Slot Destination(const Operand& operand, const Type& type);
  // Two rows that hold the same value in every lane. Equal values get equal slots.
  Slot Constant(U64 value);
  Slot Constant(const Row& row);
  // Rows for an intermediate value. The next instruction reuses them.
  Slot Scratch(int rows = 2);
  // The carry flag of add.cc, addc and the like.
  Slot carry() const;

  // Ops. Each gets the instruction's guard.

  // Emits an op with a handler of its own (code/handler.h). Returns the op's copy of the operands,
  // which may move when the next op is emitted unless Op::Bind has put it in the store.
  template <class Operands>
  Operands& Emit(Handler<Operands> handler, std::type_identity_t<Operands> operands = {}) {
    return NewOp().Bind(handler, std::move(operands), code_.operands);
  }

  // Emits an op that applies a lane function to the sources.
  template <std::size_t kSources>
  void Emit(LaneFunction<kSources> function, Slot result, const Slot (&sources)[kSources]) {
    EmitLaneFunction(function.handler, result, sources);
  }

  // Emits one of the ops of code/control_ops.h.
  template <class Control>
  void EmitControl(Control control) {
    NewOp().SetControl(std::move(control), code_.operands);
  }

  // These are like Emit, but choose scratch rows for the result, and return them. The operands must
  // have a slot named `result`, of kResultRows rows, which the caller leaves unset.
  template <class Operands>
  Slot Compute(Handler<Operands> handler, std::type_identity_t<Operands> operands = {}) {
    return ChooseResult(Emit(handler, std::move(operands)).result, Operands::kResultRows);
  }

  // For a handler whose result has a size that only the decoder knows.
  template <class Operands>
  Slot Compute(Handler<Operands> handler, std::type_identity_t<Operands> operands,
               int result_rows) {
    return ChooseResult(Emit(handler, std::move(operands)).result, result_rows);
  }

  template <std::size_t kSources>
  Slot Compute(LaneFunction<kSources> function, const Slot (&sources)[kSources]) {
    return ChooseResult(EmitLaneFunction(function.handler, Slot(), sources), function.result_rows);
  }

  // Makes `value` the value of a destination operand. If the last op computed it, that op is made
  // to write there instead, which saves a copy; `value` may then not be read again.
  void Assign(const Operand& destination, const Type& type, Slot value);
  // Assigns to operand 0.
  void Result(const Type& type, Slot value) { Assign(operand(0), type, value); }

  // Refusals. Each gives up on the instruction, with a message that names it, or else `what`.

  void Require(bool supported) const {
    if (!supported) Unsupported();
  }
  [[noreturn]] void Unsupported(std::string_view what = {}) const;
  [[noreturn]] void UnsupportedOperands(std::string_view expected) const;

 private:
  void SetGuard();
  Slot Register(const Operand& operand, const Type& type) const;
  std::optional<Slot> SpecialRegister(const Operand& name);  // Unset if it names none.
  Slot AddressOf(const Operand& name);
  Op& NewOp();
  // Returns the new op's own slot for its result.
  Slot& EmitLaneFunction(Handler<LaneOperands> handler, Slot result, std::span<const Slot> sources);
  Slot ChooseResult(Slot& result, int rows);

  Linkage& linkage_;
  KernelCode& code_;
  FunctionCode& function_;
  const RegisterAllocation& registers_;
  std::unordered_map<U64, Slot> constants_ = {{0, Slot()}};  // By value.

  // The rest is about the instruction that is being decoded.
  const ptx::Instruction* instruction_ = nullptr;
  const Lowering* lowering_ = nullptr;
  std::vector<std::string_view> modifiers_;  // Those not yet taken.
  std::size_t operands_seen_ = 0;
  U32 next_scratch_ = 0;
  Slot* last_result_ = nullptr;  // In the last op, if Compute emitted it. Assign may change it.
  int last_result_rows_ = 0;
  Op prototype_;  // Each new op starts as a copy of it.
};

// Like Compute with a Scalar, for a lambda that captures, by value, what the decoder has worked
// out. The op keeps the lambda.
template <class F, std::size_t kSources>
Slot ComputeWithCaptures(Decoder& d, F function, const Slot (&sources)[kSources]) {
  using Loops = LaneLoopsOf<F>;
  using Operands = typename Loops::CapturingOperands;
  return d.Compute(HandlerOf<Loops::template ActiveLanes<Operands>>(kScalarSteps),
                   {.sources = std::to_array(sources), .function = std::move(function)});
}

}  // namespace warpcheck::internal::model
