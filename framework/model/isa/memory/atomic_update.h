// The arithmetic of atomics and of bulk reductions: what a value in memory becomes.

#pragma once

#include "model/isa/arithmetic/float_format.h"
#include "model/passes/atomics.h"

namespace warpcheck::internal::model {

// One function, on values of one type.
struct AtomicUpdate {
  AtomicFunction function = AtomicFunction::kAdd;
  ptx::Type type;
  FloatFormat format;  // Of the type, if that is a floating-point one.

  // The value that follows `old`. T is U16, U32 or U64, as wide as the type. `replacement` is what
  // kCas stores if it finds `operand`. With `flushes`, a subnormal f32 counts as zero.
  template <class T>
  T Apply(T old, T operand, T replacement, bool flushes) const;
};

}  // namespace warpcheck::internal::model
