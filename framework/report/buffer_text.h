// The words for footprints and for the traffic on named buffers. As in core/buffers.h, Kind::kLoad
// stands for reads, and Kind::kStore for writes.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <warpcheck/profile.h>

#include "report/site_groups.h"
#include "report/wording.h"

namespace warpcheck::internal {

// How a Profile reads global memory, or writes it. What is not known is unset.
struct SectorUse {
  SectorUse(const Profile& profile, Kind kind);

  // The reads or writes of sectors beyond the first of each. It is 0 if that is not known.
  std::uint64_t repeats() const;
  // How many times each sector of the footprint is touched on average, if there is any.
  std::optional<double> times() const;

  std::optional<std::uint64_t> footprint;
  std::optional<std::uint64_t> touched;  // Each sector as often as it is touched.
};

// "read" or "write".
std::string_view VerbOf(Kind kind);

// Gives `reads 64 of the 128 sectors of the buffer "a", 2 times on average`, or for a Profile that
// is not of one buffer, `reads 64 distinct sectors, once each`.
std::string DescribeUse(const Profile& profile, Kind kind);

// Such a phrase for each way in which each named buffer is used.
std::vector<std::string> DescribeBuffers(const Profile& profile);

// A heading, and a row for each named buffer.
std::vector<TableRow> TableOfBuffers(const Profile& profile);

// The lines that add to a footprint, with those that touch the most sectors first.
std::vector<SiteGroup> GroupsOfFootprint(const Profile& profile, Kind kind);

// Lists the first few of them, as the functions of explanation.h do.
std::string ListFootprint(const Profile& profile, Kind kind);

}  // namespace warpcheck::internal
