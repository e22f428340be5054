#include "model/machine/access_unit.h"

#include <algorithm>

#include "core/host_vectors.h"
#include "model/machine/addresses.h"
#include "model/machine/host_thread.h"

namespace warpcheck::internal::model {
namespace {

// Parameters are in constant memory, which counts as global.
Space RequestSpaceOf(Window window) { return SpaceOf(window).value_or(Space::kGlobal); }

HalfLayout HalfLayoutOf(const S64* offsets, Mask lanes) {
  if (lanes == 0) return HalfLayout::kSame;
  S64 from_same = 0;
  S64 from_consecutive = 0;
  for (S64 lane = 0; lane < kHalfWarp; ++lane) {
    from_same |= offsets[lane] - offsets[0];
    from_consecutive |= offsets[lane] - offsets[0] - lane * S64{sizeof(U32)};
  }
  if (from_same == 0) return HalfLayout::kSame;
  return from_consecutive == 0 ? HalfLayout::kConsecutive : HalfLayout::kScattered;
}

// Asks the host for some of the lanes' bytes, to come while the earlier requests are priced. GCC
// would drop the call if it were not inlined.
[[gnu::always_inline]] inline void Prefetch(const HostAddresses& in_host) {
  for (const int lane : {0, 8, 16, 24, kLanes - 1}) __builtin_prefetch(in_host[lane]);
}

HostAddresses LocateParameter(const Warp& warp, const MemoryOp& memory) {
  static constexpr LaneLayout kBroadcast{.halves = {HalfLayout::kSame, HalfLayout::kSame}};
  const U64 address = warp.region(memory.window).host + memory.offset;
  if (memory.window == Window::kParam) return {address, &kBroadcast};
  return {address + warp.frame().local_base, &warp.stacks()};
}

}  // namespace

AccessUnit::AccessUnit(const Op& op, const MemoryOp& memory, const CallPath& path,
                       RequestBuffer& requests)
    : op_(op), memory_(memory) {
  if (!requests.has_receivers() || (!memory.machine_access && memory.gaps.empty())) return;
  site_.position = path.PositionOf(op.instruction, memory.index);
  site_.find_stack = [&path, &op] { return path.StackOf(op.instruction); };
  site_.alignment = memory.width;
  site_.gaps = memory.gaps;
  if (memory.machine_access) {
    site_.access = memory.machine_access->access;
    site_.atomic = memory.machine_access->atomic;
    requests_ = &requests;
  }
  requests.AddSite(site_);
}

AccessUnit& AccessUnit::Of(Warp& warp, const Op& op, const MemoryOp& memory) {
  std::unique_ptr<AccessUnit>& unit = warp.access_unit(memory.index);
  if (!unit) {
    unit =
        std::make_unique<AccessUnit>(op, memory, *warp.frame().path, warp.host_thread().requests);
  }
  return *unit;
}

HostAddresses AccessUnit::LocateAnew(Warp& warp, const Op& op, const MemoryOp& memory, Mask lanes) {
  if (memory.is_fixed) return LocateParameter(warp, memory);
  AccessUnit& unit = Of(warp, op, memory);
  unit.lanes_ = 0;
  const auto in_host = WithWidestVectors([&] { return unit.Learn(warp, lanes); });
  return in_host ? *in_host : unit.LocateEach(warp, lanes);
}

// Makes the lanes' addresses the unit's pattern, and emits their request. Fails unless all of them
// are aligned, within 2 GiB of the first, and in one region.
std::optional<HostAddresses> AccessUnit::Learn(Warp& warp, Mask lanes) {
  if (lanes == 0) __builtin_unreachable();  // Otherwise GCC 14 warns of a lane past the last.
  const Row& low = warp.row(memory_.address_low);
  const Row& high = warp.row(memory_.address_high);
  const U32 first_low = low[FirstLane(lanes)];
  const U32 first_high = high[FirstLane(lanes)];
  U32 bits = 0;
  U32 far = 0;  // Not 0 if some difference needs more than its low word and that word's sign.
  S32 lowest = 0;
  S32 highest = 0;
  Row active;
  Row deltas;
  for (int lane = 0; lane < kLanes; ++lane) {
    active[lane] = (lanes & kLaneBits[lane]) != 0 ? ~0U : 0;
    deltas[lane] = (low[lane] - first_low) & active[lane];
    const auto delta = static_cast<S32>(deltas[lane]);
    const U32 high_delta = high[lane] - first_high - (low[lane] < first_low ? 1 : 0);
    far |= (high_delta ^ (delta >> 31)) & active[lane];
    bits |= delta;
    lowest = std::min(lowest, delta);
    highest = std::max(highest, delta);
  }
  if (lanes != kAllLanes) Write(active_, active, kAllLanes);
  Write(deltas_, deltas, kAllLanes);

  const U64 address_bits = AddressBits(memory_.window);
  const U64 first = ((U64{first_high} << 32 | first_low) + memory_.offset) & address_bits;
  const WindowAddress place = Resolve(memory_.window, first);
  const bool is_aligned = ((first | bits) & (memory_.width - 1)) == 0;
  if ((far & address_bits >> 32) != 0 || !is_aligned || place.in_other_block()) return std::nullopt;
  const bool global = place.window == Window::kGlobal;
  if (global && !allocation_.Holds(first, 1)) allocation_ = RegionNear(warp, place);
  const Region& region = global ? allocation_ : warp.region(place.window);
  if (!region.Holds(place.address + lowest, S64{highest} - lowest + memory_.width)) {
    return std::nullopt;
  }

  window_ = place.window;
  AllowRepeats(warp, lanes, place.address, lowest, highest, region);
  for (int lane = 0; lane < kLanes; ++lane) layout_.offsets[lane] = static_cast<S32>(deltas[lane]);
  if (global) Prefetch({place.address, &layout_});
  if (requests_ != nullptr) {
    requests_->Flush();
    ++pattern_.id;
    pattern_.space = RequestSpaceOf(window_);
    pattern_.lanes = lanes;
    for (int lane = 0; lane < kLanes; ++lane)
      pattern_.offsets[lane] = static_cast<S32>(deltas[lane]);
    pattern_.extent.emplace(lowest, highest);
    request_shift_ = RequestShift(window_);
  }
  lane_stride_ = region.lane_stride;
  if (lane_stride_ != 0) {
    for (int lane = 0; lane < kLanes; ++lane) layout_.offsets[lane] += lane * lane_stride_;
  }
  layout_.halves = {HalfLayoutOf(layout_.offsets.data(), lanes & 0xFFFF),
                    HalfLayoutOf(&layout_.offsets[kHalfWarp], lanes >> kHalfWarp)};
  Emit(place.address);
  return HostAddresses{region.host + place.address, &layout_};
}

// Works out how far the pattern can slide from the first lane's `address` before a lane leaves the
// region, or carries out of its low word. The lanes lie from `lowest` to `highest` bytes from
// there.
void AccessUnit::AllowRepeats(const Warp& warp, Mask lanes, U64 address, S32 lowest, S32 highest,
                              const Region& region) {
  first_ = FirstLane(lanes);
  const S64 low = warp.row(memory_.address_low)[first_];
  const S64 down = std::min<S64>(address - region.begin, low) + lowest;
  const S64 up =
      std::min<S64>(region.begin + region.size - memory_.width - address, UINT32_MAX - low) -
      highest;
  if (down < 0 || up < 0) return;
  const U32 aligned_down = down & -S64{memory_.width};
  lanes_ = lanes;
  high_ = warp.row(memory_.address_high)[first_];
  least_low_ = low - aligned_down;
  most_slide_ = aligned_down + up;
  least_address_ = address - aligned_down;
  region_size_ = region.size;
}

// Makes a request for each window that the lanes reach, and one for other blocks' shared memory.
HostAddresses AccessUnit::LocateEach(Warp& warp, Mask lanes) {
  const Addresses addresses = AddressesOf(warp, memory_);
  LanePattern pattern;
  std::array<Mask, static_cast<int>(Window::kGeneric)> by_window{};
  Mask remote = 0;
  for (const int lane : Lanes(lanes)) {
    const WindowAddress place = Resolve(memory_.window, addresses[lane]);
    RequireAligned(warp, op_, lane, place.window, place.address, memory_.width, memory_.kind);
    layout_.offsets[lane] = reinterpret_cast<S64>(
        Translate(warp, op_, lane, place.window, place.address, memory_.width, memory_.kind));
    pattern.offsets[lane] = place.address;
    // st.async and red.async make one remote request, even for the lanes that name their own block.
    const bool is_remote =
        place.in_other_block() || site_.access.mechanism == Mechanism::kRemoteShared;
    (is_remote ? remote : by_window[static_cast<int>(place.window)]) |= LaneBit(lane);
  }
  for (const int lane : Lanes(~lanes)) layout_.offsets[lane] = layout_.offsets[FirstLane(lanes)];
  layout_.halves = {};

  for (std::size_t window = 0; window < by_window.size(); ++window) {
    pattern.lanes = by_window[window];
    if (pattern.lanes != 0) EmitOneOff(static_cast<Window>(window), pattern);
  }
  pattern.lanes = remote;
  pattern.is_remote = true;
  if (remote != 0) EmitOneOff(Window::kShared, pattern);
  return {0, &layout_};
}

void AccessUnit::EmitOneOff(Window window, LanePattern& pattern) {
  if (requests_ == nullptr) return;
  pattern.space = RequestSpaceOf(window);
  requests_->Add({&site_, &pattern, RequestShift(window)});
  requests_->Flush();
}

U64 AccessUnit::RequestShift(Window window) const {
  const MachineAccess& machine = *memory_.machine_access;
  return machine.shift + (window == Window::kParam ? machine.parameter_offset : 0);
}

}  // namespace warpcheck::internal::model
