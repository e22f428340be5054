// Groups sites as a programmer sees them, by source line, and ranks the groups by how much they are
// to blame.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "core/catalogue.h"
#include "report/places.h"

namespace warpcheck::internal {

// Instructions that come from the same lines and behave alike, as those of an unrolled loop do.
struct SiteGroup {
  Site total;  // Their counts summed, with the stack and the sample of the most wasteful.
  int instructions = 0;
  Place place;
};

// Groups some of the Profile's sites, or all of them. The groups with the most excess transactions
// come first, and among equals those with the most transactions. This resolves source lines.
std::vector<SiteGroup> GroupSites(const Profile& profile, std::span<const Site> sites);
std::vector<SiteGroup> GroupSites(const Profile& profile);

// Whether the metric counts actual transactions. Such a metric says most about which line is to
// blame.
bool CountsTransactions(std::string_view metric);

// Ranks the groups that a metric counts, given that it is `rise` above its baseline. A kernel may
// have had greater waste all along, so first come the one or two groups that account for exactly
// the rise. Then come those whose excess transactions add most to the metric, and then those with
// the largest share of it.
std::vector<SiteGroup> Culprits(const Profile& profile, const SiteFormula& formula, double rise);

}  // namespace warpcheck::internal
