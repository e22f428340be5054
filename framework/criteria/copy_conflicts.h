// Tells a cp.async whose destination has bank conflicts from one whose source is merely scattered.
// Both take more than their ideal wavefronts. A GPU gives only each instruction's sums, so this
// goes by those alone, and gives the same verdict on every backend.

#pragma once

#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

namespace warpcheck::internal {

// The shared sides of the copies that take more wavefronts than their sources account for.
std::vector<Site> ConflictingCopies(const Profile& profile);

// Throws if the Profile has a copy that was not counted, unless a counted one came from the same
// code. `subject` is as for RequireNoGap.
void RequireEveryCopyJudged(const Profile& profile, std::string_view subject);

}  // namespace warpcheck::internal
