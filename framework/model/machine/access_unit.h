// How a whole warp's memory op gets from its addresses to host memory, and emits its request.

#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "memory/stream/request_stream.h"
#include "model/code/memory_op.h"
#include "model/machine/request_buffer.h"
#include "model/machine/warp.h"

namespace warpcheck::internal::model {

// Where each lane's bytes are. An inactive lane points at something that may be read.
struct HostAddresses {
  U64 base = 0;
  const LaneLayout* layout = nullptr;

  std::byte* operator[](int lane) const {
    return reinterpret_cast<std::byte*>(base + layout->offsets[lane]);
  }
};

// Serves one memory op on one host thread. It checks and translates the lanes' addresses and emits
// the request, and the op's handler then moves the bytes:
//
//   const HostAddresses in_host = AccessUnit::Locate(warp, op, memory, lanes);
//   for (const int lane : Lanes(lanes)) std::memcpy(&value[lane], in_host[lane], 4);
//
// Most requests differ from the op's last only by a common offset. So the unit keeps the lanes'
// pattern, and while that repeats one comparison shows that all lanes are in bounds.
//
// A unit is made when its op first runs, and belongs to the op's CallPath until the launch ends.
class AccessUnit {
 public:
  AccessUnit(const Op& op, const MemoryOp& memory, const CallPath& path, RequestBuffer& requests);

  // Takes at least one lane, and faults unless each one's address is aligned and in bounds. The
  // result is valid until the op runs again.
  static HostAddresses Locate(Warp& warp, const Op& op, const MemoryOp& memory, Mask lanes) {
    AccessUnit* unit = warp.access_unit(memory.index).get();
    const U64 base = unit != nullptr ? unit->BaseIfRepeated(warp, memory, lanes) : 0;
    if (base != 0) [[likely]]
      return {base, &unit->layout_};
    return LocateAnew(warp, op, memory, lanes);
  }

  // For an op that translates its own addresses. The first call announces the op's site.
  static AccessUnit& Of(Warp& warp, const Op& op, const MemoryOp& memory);

  // Emits the request of such an op. The pattern's offsets are whole addresses in the window, and
  // its space is set from that.
  void EmitOneOff(Window window, LanePattern& pattern);

 private:
  // The first lane's host address, or 0 unless the request has the pattern and is sound.
  U64 BaseIfRepeated(const Warp& warp, const MemoryOp& memory, Mask lanes) {
    if (lanes != lanes_) return 0;
    const Row& low = warp.row(memory.address_low);
    const Row& high = warp.row(memory.address_high);
    U32 first_low = low[0];
    U32 difference = 0;
    const auto difference_in = [&](int lane) {
      return (low[lane] - first_low - deltas_[lane]) | (high[lane] ^ high_);
    };
    if (lanes == kAllLanes) [[likely]] {
      for (int lane = 0; lane < kLanes; ++lane) difference |= difference_in(lane);
    } else {
      first_low = low[first_];
      for (int lane = 0; lane < kLanes; ++lane) difference |= difference_in(lane) & active_[lane];
    }
    const U32 slide = first_low - least_low_;
    if (difference != 0 || slide > most_slide_ || (slide & (memory.width - 1)) != 0) return 0;
    const U64 address = least_address_ + slide;
    U64 host = 0;
    if (window_ != Window::kGlobal) {
      const Region& region = warp.region(window_);
      if (region.size < region_size_ || region.lane_stride != lane_stride_) return 0;
      host = region.host;
    } else {
      // The host predicts strides for each of its own instructions, which here all ops share.
      const auto stride = static_cast<S32>(slide - std::exchange(last_slide_, slide));
      __builtin_prefetch(reinterpret_cast<const void*>(address + stride));
    }
    Emit(address);
    return host + address;
  }

  void Emit(U64 address) {
    if (requests_ != nullptr) requests_->Add({&site_, &pattern_, address + request_shift_});
  }

  static HostAddresses LocateAnew(Warp& warp, const Op& op, const MemoryOp& memory, Mask lanes);
  std::optional<HostAddresses> Learn(Warp& warp, Mask lanes);
  void AllowRepeats(const Warp& warp, Mask lanes, U64 address, S32 lowest, S32 highest,
                    const Region& region);
  HostAddresses LocateEach(Warp& warp, Mask lanes);
  // From the op's own address to that of the machine instruction that stands for it.
  U64 RequestShift(Window window) const;

  // The pattern, as BaseIfRepeated checks it against the two rows of the address operand.
  Row deltas_{};  // From the first active lane's address. 0 for an inactive lane.
  Row active_{};  // All ones for an active lane.
  LaneLayout layout_;
  Mask lanes_ = 0;  // None while there is no pattern.
  int first_ = 0;
  U32 high_ = 0;  // Every active lane's high word.
  // The pattern stays in bounds while the first lane's low word slides up from least_low_ by at
  // most most_slide_. At least_low_, that lane reaches least_address_.
  U32 least_low_ = 0;
  U32 most_slide_ = 0;
  U32 last_slide_ = 0;
  U64 least_address_ = 0;
  // Outside global memory each block or warp has its own region, which must match these.
  Window window_ = Window::kGlobal;
  U64 region_size_ = 0;
  U64 lane_stride_ = 0;

  // Null if the op makes no requests, or if nothing receives them.
  RequestBuffer* requests_ = nullptr;
  U64 request_shift_ = 0;
  RequestSite site_;
  LanePattern pattern_;

  Region allocation_;  // The last that a global access reached.
  const Op& op_;
  const MemoryOp& memory_;
};

}  // namespace warpcheck::internal::model
