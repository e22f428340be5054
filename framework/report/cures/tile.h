// Searches for a padding or a swizzle that removes a bank conflict.
//
// Nothing tells how an array of shared memory was declared, so that is inferred. The conflicting
// lanes give the length of a row. The tile is all that their instruction reaches, with all that is
// reached by the instructions which overlap it. It is taken to begin at their lowest address.

#pragma once

#include <optional>
#include <vector>

#include <warpcheck/measurement.h>

#include "report/cures/sampled_request.h"

namespace warpcheck::internal {

// An XOR swizzle: in each row, chunk number c moves to c ^ (row / rows_alike % chunks).
struct Swizzle {
  U64 chunk_bytes = 0;
  U64 chunks = 0;
  U64 rows_alike = 1;
};

// Another way to arrange a tile's rows.
struct TileLayout {
  U64 pitch = 0;  // The bytes from one row to the next.
  std::optional<Swizzle> swizzle;
};

// The outcome of a search.
struct LayoutTrial {
  TileLayout layout;
  Cost cost;                      // Of the conflicting request, in that layout.
  const Site* spoiled = nullptr;  // Another access to the tile, which that layout makes worse.
};

class Tile {
 public:
  // Gives the tile that this request reaches, unless its lanes are not spread over rows.
  static std::optional<Tile> Of(const SampledRequest& request, const Measurement& measurement);

  U64 pitch() const { return pitch_; }
  // Whether the kernel has TMA or wgmma, which allow no padding and only certain swizzles. They
  // have no samples, so any tile may be theirs.
  bool may_serve_hardware() const { return may_serve_hardware_; }

  // Gives the layout that makes the request cheapest, of those that spoil no other access. If none
  // of them helps, it gives one that does and spoils. It is unset if no layout helps at all.
  std::optional<LayoutTrial> BestLayout() const;

 private:
  explicit Tile(const SampledRequest& request) : request_(request) {}

  void GatherAccesses(const Measurement& measurement);
  std::optional<U64> PitchWithoutPadding() const;
  std::vector<TileLayout> Candidates() const;
  Cost CostIn(const TileLayout& layout, const SampledRequest& request) const;

  SampledRequest request_;
  std::vector<SampledRequest> accesses_;  // All the samples of the tile.
  U64 start_ = 0;
  U64 pitch_ = 0;
  U64 widest_access_ = 0;  // No layout may split or misalign it. It is at least a bank's width.
  bool may_serve_hardware_ = false;
};

// The bytes between the rows that a request's lanes are in. Unset if the lanes are irregular, or if
// they have no gaps and the order of their addresses.
std::optional<U64> StepBetweenLanes(const SampledRequest& request);

}  // namespace warpcheck::internal
