// A handler is the function that carries out an op. Its last parameter is a struct of its operands,
// and the compiler accepts it only together with that struct:
//
//   struct SwapOperands {
//     Slot first;
//     Slot second;
//   };
//
//   void Swap(Warp& warp, const Op& op, Mask lanes, const SwapOperands& swap) { ... }
//
//   d.Emit(HandlerOf<Swap>(/*steps=*/2), {.first = a, .second = b});
//
// The struct may have any size and any members. A handler with no operands omits the parameter.
// `lanes` are the lanes to act for, and `op` serves to name the source line in a fault.

#pragma once

#include <new>

#include "core/host_vectors.h"
#include "model/code/op.h"

namespace warpcheck::internal::model {

// Some function that takes `Operands`, with its cost (see Op::steps). It is a small value, so a
// decoder can choose among several at run time. Make one with HandlerOf or FastHandlerOf.
template <class Operands>
class Handler {
 public:
  template <auto kFunction>
  static Handler Portable(U16 steps) {
    return Handler(Invoke<kFunction>, steps);
  }

  template <auto kFunction>
  static Handler Fastest(U16 steps) {
#ifdef WARPCHECK_AVX2
    if (HostHasAvx2()) return Handler(InvokeWithAvx2<kFunction>, steps);
#endif
    return Handler(Invoke<kFunction>, steps);
  }

  U16 steps() const { return steps_; }

  // Lets the handler of `op` run this one as part of its own work.
  void RunWithin(Warp& warp, const Op& op, Mask lanes, const Operands& operands) const {
    static_assert(Op::kIsInline<Operands>);
    Op inner = op;
    new (inner.operands_) Operands(operands);
    run_(warp, inner, lanes);
  }

 private:
  friend class Op;

  Handler(Op::ErasedHandler run, U16 steps) : run_(run), steps_(steps) {}

  template <auto kFunction>
  static void Invoke(Warp& warp, const Op& op, Mask lanes) {
    if constexpr (std::is_same_v<Operands, NoOperands>) {
      kFunction(warp, op, lanes);
    } else {
      kFunction(warp, op, lanes, op.Get<Operands>());
    }
  }

#ifdef WARPCHECK_AVX2
  template <auto kFunction>
  [[WARPCHECK_AVX2]] static void InvokeWithAvx2(Warp& warp, const Op& op, Mask lanes) {
    Invoke<kFunction>(warp, op, lanes);
  }
#endif

  Op::ErasedHandler run_;
  U16 steps_;
};

// These are only declared. They give the type of handler that a function makes.
template <class Operands>
Handler<Operands> DeduceHandler(void (*function)(Warp&, const Op&, Mask, const Operands&));
Handler<NoOperands> DeduceHandler(void (*function)(Warp&, const Op&, Mask));

template <auto kFunction>
auto HandlerOf(U16 steps = 1) {
  return decltype(DeduceHandler(kFunction))::template Portable<kFunction>(steps);
}

// Compiles the function a second time, for the widest vectors that the host may have. That costs
// compile time, so it is for common instructions whose loops over the lanes vectorise.
template <auto kFunction>
auto FastHandlerOf(U16 steps = 1) {
  return decltype(DeduceHandler(kFunction))::template Fastest<kFunction>(steps);
}

}  // namespace warpcheck::internal::model
