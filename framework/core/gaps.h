// A gap is traffic that is known to have happened, but that no site counts, such as a register
// spill under the model. These functions keep a metric or a matcher from passing because of what it
// cannot see.

#pragma once

#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "core/catalogue.h"

namespace warpcheck::internal {

// Stands among Measurement::filters once the gaps have been acknowledged. It selects nothing, so
// the hardware counters stay.
inline constexpr std::string_view kCountedOnly = "CountedOnly()";

bool IsCountedOnly(const Measurement& measurement);

// Whether the Profile has traffic of this sort that no site counts.
bool HasGap(const Profile& profile, const Traffic& traffic);

// Throws an Error which says that `subject` cannot be given or judged because of the gap. It is
// "gld_transactions" or "IsCoalesced()", for instance.
[[noreturn]] void ThrowForGap(const Gap& gap, const Origin& origin, std::string_view subject);

// Throws that Error if the Profile has a gap of this sort.
void RequireNoGap(const Profile& profile, const Traffic& traffic, std::string_view subject);

// Like RequireNoGap, but also throws if a site of this sort has requests and no cost, unless that
// has been acknowledged with CountedOnly().
void RequireCosts(const Profile& profile, const Traffic& traffic, std::string_view subject);

// Returns the kernels that are known to spill registers, but whose spills no site counts.
// CountedOnly() does not hide them.
std::vector<KernelInfo> UncountedSpills(const Profile& profile);

}  // namespace warpcheck::internal
