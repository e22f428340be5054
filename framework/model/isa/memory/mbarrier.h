// What other asynchronous instructions need of the mbarrier family.

#pragma once

#include <cstddef>

#include "model/code/windows.h"
#include "model/isa/decoder/decoder.h"

namespace warpcheck::internal::model {

// Emits an op that tells an mbarrier that so many bytes have arrived. `address` is the index of the
// operand that has the barrier's address, in `window`.
void EmitCompletion(Decoder& d, std::size_t address, Slot bytes, Window window);

// The same for a handler to call, on behalf of one lane. `barrier` is a shared address, in any
// block of the cluster.
void CompleteBytes(Warp& warp, const Op& op, int lane, U32 barrier, U32 bytes);

}  // namespace warpcheck::internal::model
