#include "model/isa/memory/memory.h"

#include <algorithm>

#include "model/isa/decoder/linkage.h"
#include "model/passes/constant_loads.h"
#include "model/passes/lowering.h"

namespace warpcheck::internal::model {
namespace {

// Makes a load one from constant memory, which ptxas splits if it is too wide.
void MakeConstantLoad(Decoder& d, Access& access) {
  access.mechanism = Mechanism::kConstant;
  access.has_uniform_address = d.lowering().has_uniform_address;
  const int widest = WidestConstantLoad(d.linkage().target(), access.has_uniform_address);
  access.parts = std::max(access.width / widest, 1);
  access.width /= access.parts;
}

}  // namespace

AddressSpace TakeSpace(Decoder& d) {
  if (d.Take("global")) return {Window::kGlobal};
  if (d.Take("const")) return {.window = Window::kGlobal, .is_constant = true};
  if (d.Take("local")) return {Window::kLocal};
  if (d.TakeOneOf({"shared", "shared::cta", "shared::cluster"})) return {Window::kShared};
  return {d.TakeOneOf({"param", "param::entry", "param::func"}) ? Window::kParam
                                                                : Window::kGeneric};
}

int TakeVectorLength(Decoder& d) {
  const auto index = d.TakeOneOf({"v2", "v4", "v8"});
  return index ? 2 << *index : 1;
}

bool TakeCacheHints(Decoder& d) {
  d.TakeOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
               "L1::no_allocate"});
  d.TakeOneOf({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  d.TakeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  return d.Take("L2::cache_hint");
}

bool TakeOrdering(Decoder& d) {
  // Every ordered access is sequentially consistent here, and so fit for any scope.
  d.TakeOneOf({"cta", "cluster", "gpu", "sys"});
  return d.TakeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"}).has_value();
}

Pointer PointerOf(Decoder& d, const Operand& address, const AddressSpace& space) {
  if (address.kind != Operand::Kind::kAddress || address.elements.size() != 1) {
    d.UnsupportedOperands("an address");
  }
  const Operand& base = address.elements[0];
  const bool is_parameter = space.window == Window::kParam;
  Pointer pointer{.window = space.window,
                  .offset = address.value,
                  .counted = !space.is_constant && !is_parameter};
  if (base.kind == Operand::Kind::kRegister) {
    if (is_parameter && !d.function().is_kernel()) pointer.window = Window::kLocal;
    // With -G, the machine code reads every parameter through a register, so none is counted.
    pointer.is_constant =
        space.is_constant || (pointer.window == Window::kParam && !d.function().module->is_debug);
    pointer.counted |= pointer.is_constant;
    pointer.low = d.Source(base, kB32);
    const bool is_wide = space.window == Window::kGlobal || space.window == Window::kGeneric;
    if (is_wide && d.TypeOf(base).bits == 64) pointer.high = pointer.low + 1;
  } else if (base.kind != Operand::Kind::kInteger) {
    const Placement placement = d.Find(base);
    pointer.window = placement.window;
    pointer.counted &= placement.window != Window::kParam;
    if (is_parameter && placement.window != Window::kGlobal &&
        placement.window != Window::kShared && address.value < placement.size) {
      pointer.known_bytes = placement.size - address.value;
    }
    if (placement.window == Window::kLocal && pointer.known_bytes == 0) {
      pointer.low = d.Source(base, kB32);
    } else {
      pointer.offset += placement.address;
    }
  }
  return pointer;
}

MemoryOp DescribeAccess(Decoder& d, const Pointer& pointer, Kind kind, int width) {
  d.Require(width <= 32 && std::has_single_bit<U32>(width));
  MemoryOp memory{.window = pointer.window,
                  .address_low = pointer.low,
                  .address_high = pointer.high,
                  .offset = pointer.offset,
                  .kind = kind,
                  .width = static_cast<U32>(width),
                  .index = static_cast<U32>(d.function().memory_ops++),
                  .is_fixed = pointer.known_bytes != 0};
  if (memory.is_fixed && pointer.known_bytes < memory.width)
    d.UnsupportedOperands("an address in the parameter");
  const Lowering& lowering = d.lowering();
  if (pointer.counted && !lowering.dropped) {
    memory.machine_access = {
        .access = {.kind = kind, .width = lowering.width != 0 ? lowering.width : width},
        .shift = lowering.shift,
        .parameter_offset = d.linkage().target().parameter_offset()};
    if (d.Has("L2::128B")) memory.machine_access->access.l2_fetch_bytes = 128;
    if (d.Has("L2::256B")) memory.machine_access->access.l2_fetch_bytes = 256;
    if (pointer.is_constant) MakeConstantLoad(d, memory.machine_access->access);
  }
  return memory;
}

std::mutex& LockFor(const void* address) {
  static std::array<std::mutex, 64> locks;
  return locks[reinterpret_cast<U64>(address) / 32 % locks.size()];
}

}  // namespace warpcheck::internal::model
