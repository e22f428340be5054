// What a Profile knows of footprints and named buffers, whichever backend found them.
//
// A footprint is the number of distinct sectors of global memory that were read, or written. Since
// two instructions may touch the same sector, it cannot be summed from sites. A backend gives it
// for the whole work and for each buffer, and these functions decide when it may be shown. They
// take Kind::kLoad for the footprint of reads, and Kind::kStore for that of writes.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

inline constexpr Kind kFootprintKinds[] = {Kind::kLoad, Kind::kStore};

// Ends a message to someone whose backend sees no addresses.
inline constexpr std::string_view kHowToSeeAddresses =
    "Use the trace backend, with ADDRESSES in warpcheck_add_test or with WARPCHECK_BACKEND=trace, "
    "or else WARPCHECK_BACKEND=model.";

// "load_footprint" or "store_footprint".
std::string_view FootprintName(Kind kind);
bool IsFootprint(std::string_view metric);

// Whether a Site or a Gap is traffic of a footprint. An atomic is a write, and constant memory is
// not global memory.
template <typename SiteOrGap>
bool IsInFootprint(const SiteOrGap& access, Kind kind) {
  return access.space == Space::kGlobal && access.mechanism != Mechanism::kConstant &&
         (access.kind == Kind::kLoad) == (kind == Kind::kLoad);
}

// The sectors of global memory that a site's requests touch, each as often as it is touched.
std::uint64_t SectorsTouched(const Site& site);
// Their sum over the sites of a footprint.
std::uint64_t SectorsTouched(const std::vector<Site>& sites, Kind kind);

// The traffic on global memory whose addresses are not known, and which may be on any buffer: the
// gaps, and one more for each site with no cost, such as a texture fetch. There is none after
// CountedOnly().
std::vector<Gap> UnseenGlobalTraffic(const Measurement& measurement);

// The first of those that may have added to a footprint.
std::optional<Gap> FirstUnseen(const Measurement& measurement, Kind kind);

// Throws an Error if such traffic may have added to a footprint that was asked for.
void RequireWholeFootprints(const Measurement& measurement);

// Returns nothing if the footprint was not collected, if a filter has dropped a part of it, or if
// unseen traffic may have added to it.
std::optional<std::uint64_t> FootprintOf(const Measurement& measurement, Kind kind);

// Throws an Error that says which of those it is, and what to do. `subject` is what needs the
// footprint: "load_footprint" or "ReadsEachSectorOnce()".
[[noreturn]] void ThrowWhyNoFootprint(const Measurement& measurement, Kind kind,
                                      std::string_view subject);

// Makes a buffer's footprints those of a measurement.
void TakeFootprints(const BufferTraffic& buffer, Measurement& measurement);

// Gives `narrowed`, whose sites and buffers' sites are a selection of `from`'s, the footprints that
// are still known.
void CarryFootprints(const Measurement& from, Measurement& narrowed);

}  // namespace warpcheck::internal
