// What is wrong with a site, and what mends it: "4-way conflict: pad each row by 32 bytes: 8 → 2
// wavefronts". Where the backend sees addresses, a cure is tried on the sampled requests before it
// is given, and comes with its effect. Elsewhere it says no more than the counts support.

#pragma once

#include <string>
#include <string_view>

#include <warpcheck/profile.h>

#include "core/catalogue.h"
#include "report/site_groups.h"

namespace warpcheck::internal {

// Diagnoses the excess transactions, colliding lanes or local traffic of a Profile's site, or of a
// sum of them. The text is empty if it has none. `source_line` is the text of its line, if known.
std::string CureForWaste(const Site& site, const Profile& profile,
                         std::string_view source_line = {});

// Does the same for a group that is blamed for a metric's being `rise` above its baseline. A group
// with no waste may still be a second read of some data, or have lost its vector width.
std::string CureForRise(const SiteGroup& group, const Profile& profile, const Metric& metric,
                        double rise, std::string_view source_line);

// For an access that moves fewer than `wanted_bytes` for each lane.
std::string CureForNarrowAccess(int wanted_bytes);

// For a kernel that is known to spill registers.
std::string CureForSpill();

}  // namespace warpcheck::internal
