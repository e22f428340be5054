#include "model/isa/memory/atomic_update.h"

#include <bit>
#include <cmath>
#include <type_traits>

#include "model/isa/arithmetic/float_values.h"

namespace warpcheck::internal::model {
namespace {

template <class T>
T CombineIntegers(const AtomicUpdate& atomic, T old, T operand, T replacement) {
  using Signed = std::make_signed_t<T>;
  const bool less = atomic.type.is_signed()
                        ? static_cast<Signed>(old) < static_cast<Signed>(operand)
                        : old < operand;
  switch (atomic.function) {
    case AtomicFunction::kAdd:
      return old + operand;
    case AtomicFunction::kMin:
      return less ? old : operand;
    case AtomicFunction::kMax:
      return less ? operand : old;
    case AtomicFunction::kAnd:
      return old & operand;
    case AtomicFunction::kOr:
      return old | operand;
    case AtomicFunction::kXor:
      return old ^ operand;
    case AtomicFunction::kInc:
      return old >= operand ? 0 : old + 1;
    case AtomicFunction::kDec:
      return old == 0 || old > operand ? operand : old - 1;
    case AtomicFunction::kExch:
      return operand;
    default:
      return old == operand ? replacement : old;
  }
}

float Flushed(float value) {
  return std::abs(value) < 0x1p-126F ? std::copysign(0.0F, value) : value;
}

// The host's functions may give either zero, but to a GPU -0 is the less.
double Extremum(AtomicFunction function, double a, double b) {
  const bool is_min = function == AtomicFunction::kMin;
  if (a == b) return std::signbit(a) == is_min ? a : b;
  return is_min ? std::fmin(a, b) : std::fmax(a, b);
}

U64 CombineFloats(const AtomicUpdate& atomic, U64 old, U64 operand, bool flushes) {
  if (atomic.type == "f32") {
    const auto a = std::bit_cast<float>(static_cast<U32>(old));
    const auto b = std::bit_cast<float>(static_cast<U32>(operand));
    return std::bit_cast<U32>(Canonical(flushes ? Flushed(Flushed(a) + Flushed(b)) : a + b));
  }
  U64 result = 0;
  for (int shift = 0; shift < atomic.type.bits; shift += PartBits(atomic.type)) {
    const double a = Decode(old >> shift, atomic.format);
    const double b = Decode(operand >> shift, atomic.format);
    const double value =
        atomic.function == AtomicFunction::kAdd ? a + b : Extremum(atomic.function, a, b);
    result |= Encode(value, atomic.format) << shift;
  }
  return result;
}

}  // namespace

template <class T>
T AtomicUpdate::Apply(T old, T operand, T replacement, bool flushes) const {
  return type.is_float() ? static_cast<T>(CombineFloats(*this, old, operand, flushes))
                         : CombineIntegers(*this, old, operand, replacement);
}

template U16 AtomicUpdate::Apply(U16, U16, U16, bool) const;
template U32 AtomicUpdate::Apply(U32, U32, U32, bool) const;
template U64 AtomicUpdate::Apply(U64, U64, U64, bool) const;

}  // namespace warpcheck::internal::model
