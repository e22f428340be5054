// The lines of a failure that say where to look and what to try. Each line starts with a newline
// and is indented, so an explanation is appended to its headline. Only the worst few sites are
// listed, and the measurement's warnings come last.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <warpcheck/profile.h>

#include "report/site_groups.h"

namespace warpcheck::internal {

// Lists the sites or kernels that contribute most to a catalogue metric or a raw counter.
std::string ExplainMetric(const Profile& profile, std::string_view metric);

// Does the same for a metric that is `rise` above its baseline, but leaves out the warnings.
std::string ExplainRise(const Profile& profile, std::string_view name, double rise);

// Lists the first few groups with their source lines, each followed by what `cure_for` says of it.
std::string ListGroups(std::span<const SiteGroup> groups,
                       const std::function<std::string(const SiteGroup&)>& cure_for);

// A line for each of the measurement's warnings.
std::string ListWarnings(const Profile& profile);

// Lists and diagnoses `sites`, which are the Profile's, and have excess transactions or are in
// local memory.
std::string ExplainWaste(const Profile& profile, std::span<const Site> sites);

// Lists `sites`, which are the Profile's, and are narrower than wanted.
std::string ExplainNarrow(const Profile& profile, std::span<const Site> sites, int wanted_bytes);

// Lists `kernels`, which are the Profile's, and must have `spilled_bytes`.
std::string ExplainSpills(const Profile& profile, std::span<const KernelInfo> kernels);

}  // namespace warpcheck::internal
