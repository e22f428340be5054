// The cache that spares most requests of a cp.async being priced.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "memory/stream/request_stream.h"

namespace warpcheck::internal {

// Counts the requests of one cp.async by their shape: the two addresses of each lane, from the
// starts of the first lane's lines. Requests of one shape cost the same. A swizzle gives each warp
// a shape of its own, so unlike the pattern of a load, the last one seldom comes next.
class CopyShapes {
 public:
  struct Shape {
    Mask reading = 0;     // The lanes that have a source.
    Addresses sources{};  // Those of other lanes are 0, as are the destinations of inactive ones.
    Destinations destinations;

    bool operator==(const Shape&) const = default;
  };
  struct Counted {
    Shape shape;
    U64 hash = 0;
    U64 requests = 0;
    Destinations first_destinations;  // Where the first of them really wrote.
  };

  // The request's pattern must have destinations.
  void Add(const WarpRequest& request);

  // In the order of their first requests.
  std::span<const Counted> counted() const { return counted_; }
  // Whether there are so many that it is time to price them, and start again.
  bool full() const { return counted_.size() >= kMostShapes; }
  void Clear() { counted_.clear(); }

 private:
  static constexpr std::size_t kMostShapes = 64;

  std::vector<Counted> counted_;
};

}  // namespace warpcheck::internal
