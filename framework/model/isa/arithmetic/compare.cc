// Comparison and selection.

#include "model/isa/arithmetic/compare.h"

#include <bit>
#include <utility>

#include "model/isa/arithmetic/float_values.h"
#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"

namespace warpcheck::internal::model {
namespace {

constexpr U32 kAnyRelation = kLess | kEqual | kGreater | kUnordered;

// Integers are always ordered, so any set of relations is one relation or its opposite.
Slot CompareIntegers(Decoder& d, const Type& type, Slot a, Slot b, U32 relations) {
  relations &= ~kUnordered;
  const bool is_opposite = !std::has_single_bit(relations);
  const U32 relation = is_opposite ? relations ^ (kLess | kEqual | kGreater) : relations;
  const auto equal = []<class T>(T) {
    return Vector([](T x, T y, U32 flip) -> U32 { return (x == y ? 1 : 0) ^ flip; });
  };
  const auto less = []<class T>(T) {
    return Vector([](T x, T y, U32 flip) -> U32 { return (x < y ? 1 : 0) ^ flip; });
  };
  if (relation == kGreater) std::swap(a, b);
  return d.Compute(relation == kEqual ? ByWidth(type, equal) : ByInteger(type, less),
                   {a, b, d.Constant(is_opposite ? 1 : 0)});
}

// Gives a predicate: whether the relation of `a` to `b` is in the set.
Slot Compare(Decoder& d, const Type& type, Slot a, Slot b, U32 relations) {
  if (!type.is_float()) return CompareIntegers(d, type, a, b, relations);
  const auto holds = ByFloat(type, []<class T>(T) {
    return Vector([](T x, T y, U32 set) -> U32 { return Holds(set, x, y) ? 1 : 0; });
  });
  return d.Compute(holds, {a, b, d.Constant(relations)});
}

LaneFunction<3> Selection(const Type& type) {
  if (type.bits <= 32) return Vector([](U32 a, U32 b, U32 c) { return c != 0 ? a : b; });
  return Vector([](Halves a, Halves b, U32 c) {
    return Halves{c != 0 ? a.low : b.low, c != 0 ? a.high : b.high};
  });
}

// What set and setp share: operands 1 and 2 compared, then combined with operand 3.
class Condition {
 public:
  Condition(Decoder& d, const Type& type)
      : d_(d),
        type_(type),
        relations_(TakeRelations(d)),
        flushes_(d.Take("ftz")),
        logic_(d.TakeOneOf({"and", "or", "xor"})) {}

  Slot Of(int part, bool negated = false) const {
    const Slot a = Input(1, part);
    const Slot b = Input(2, part);
    const Slot holds = Compare(d_, type_, a, b, relations_ ^ (negated ? kAnyRelation : 0));
    if (!logic_) return holds;
    return d_.Compute(std::array{BitAnd, BitOr, BitXor}[*logic_](kPred),
                      {holds, d_.Source(3, kPred)});
  }

 private:
  Slot Input(std::size_t index, int part) const {
    if (!type_.is_float()) return IntegerSource(d_, index, type_);
    return Widen(d_, d_.Source(index, type_), type_, part, flushes_);
  }

  Decoder& d_;
  Type type_;
  U32 relations_;
  bool flushes_;
  std::optional<int> logic_;
};

void DecodeSetp(Decoder& d) {
  const Type type = d.TakeType();
  const Condition condition(d, type);
  const Operand& result = d.operand(0);
  const Slot first = condition.Of(0);
  if (result.kind != Operand::Kind::kPair) return d.Result(kPred, first);
  d.Assign(result.elements[1], kPred, type.count == 2 ? condition.Of(1) : condition.Of(0, true));
  d.Assign(result.elements[0], kPred, first);
}

void DecodeSet(Decoder& d) {
  const Type result = d.TakeType();
  const Type type = d.TakeType();
  const Condition condition(d, type);
  const Slot truth = d.Constant(result.is_float() ? Encode(1.0, FormatOf(result)) : ~0U);
  const auto part = [&](int i) {
    return d.Compute(Selection(kB32), {truth, Slot(), condition.Of(i)});
  };
  d.Result(result, type.count == 1 ? part(0) : Insert(d, part(0), part(1), 16, 16));
}

void EmitSelection(Decoder& d, const Type& type, Slot condition) {
  d.Result(type, d.Compute(Selection(type), {d.Source(1, type), d.Source(2, type), condition}));
}

void DecodeSelp(Decoder& d) { EmitSelection(d, d.TakeType(), d.Source(3, kPred)); }

void DecodeSlct(Decoder& d) {
  const Type type = d.TakeType();
  const Type by = d.TakeType();
  Slot value = d.Source(3, by);
  if (by.is_float()) value = Widen(d, value, by, 0, d.Take("ftz"));
  EmitSelection(d, type, Compare(d, by, value, Slot(), kEqual | kGreater));
}

constexpr InstructionSpec kCompareInstructions[] = {
    {"setp $order [$logic] $signed", DecodeSetp},
    {"setp $unsigned_order [$logic] $unsigned", DecodeSetp},
    {"setp eq|ne [$logic] $bits", DecodeSetp},
    {"setp $float_order [$logic] [ftz] f32|f16|f16x2", DecodeSetp},
    {"setp $float_order [$logic] f64|bf16|bf16x2", DecodeSetp},
    {"set $order [$logic] $word|f32|f16|bf16 $signed", DecodeSet},
    {"set $unsigned_order [$logic] $word|f32|f16|bf16 $unsigned", DecodeSet},
    {"set eq|ne [$logic] $word|f32|f16|bf16 $bits", DecodeSet},
    {"set $float_order [$logic] $word|f32|f16|bf16 f64", DecodeSet},
    {"set $float_order [$logic] [ftz] $word|f32|f16 f32", DecodeSet},
    {"set $float_order [$logic] [ftz] $word|u16|s16|f16 f16", DecodeSet},
    {"set $float_order [$logic] [ftz] $word|f16x2 f16x2", DecodeSet},
    {"set $float_order [$logic] bf16 f32|f16", DecodeSet},
    {"set $float_order [$logic] $word|u16|s16|bf16 bf16", DecodeSet},
    {"set $float_order [$logic] $word|bf16x2 bf16x2", DecodeSet},
    {"selp $scalar", DecodeSelp},
    {"slct $scalar s32", DecodeSlct},
    {"slct [ftz] $scalar f32", DecodeSlct},
};

}  // namespace

U32 TakeRelations(Decoder& d) {
  // A name's position, counted from 1, is its set of relations.
  if (const auto index = d.TakeOneOf({"lo", "", "ls", "hi", "", "hs"})) return *index + 1;
  return d.RequireOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu",
                         "gtu", "neu", "geu"}) +
         1;
}

InstructionFamily CompareInstructions() { return kCompareInstructions; }

}  // namespace warpcheck::internal::model
