#include "memory/stream/copy_shapes.h"

#include "memory/rules/price.h"

namespace warpcheck::internal {
namespace {

// Moves these lanes' addresses by whole lines, so that the first lane's is always in the same one.
// That is in the middle of the range, where those below it do not wrap round.
Addresses FromFirstLine(const Addresses& offsets, U64 base, Mask lanes) {
  constexpr U64 kFirstLine = U64{1} << 62;
  Addresses moved{};
  if (lanes == 0) return moved;
  const U64 shift =
      base + kFirstLine - (base + offsets[FirstLane(lanes)]) / kLineBytes * kLineBytes;
  for (int lane = 0; lane < kLanes; ++lane)
    moved[lane] = Has(lanes, lane) ? offsets[lane] + shift : 0;
  return moved;
}

// It only has to tell most shapes of one instruction apart.
U64 HashOf(const CopyShapes::Shape& shape) {
  U64 hash = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    hash += (shape.sources[lane] + (shape.destinations.addresses[lane] << 20)) << lane;
  }
  return hash;
}

}  // namespace

void CopyShapes::Add(const WarpRequest& request) {
  const LanePattern& pattern = *request.pattern;
  const Destinations& to = *pattern.destinations;
  const Shape shape{
      .reading = pattern.lanes,
      .sources = FromFirstLine(pattern.offsets, request.base, pattern.lanes),
      .destinations = {.lanes = to.lanes, .addresses = FromFirstLine(to.addresses, 0, to.lanes)}};
  const U64 hash = HashOf(shape);
  for (Counted& each : counted_) {
    if (each.hash != hash || each.shape != shape) continue;
    ++each.requests;
    return;
  }
  counted_.push_back({.shape = shape, .hash = hash, .requests = 1, .first_destinations = to});
}

}  // namespace warpcheck::internal
