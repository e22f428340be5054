// Traces the rows of a comparison to the accesses that changed, and says what the rows amount to.
// A test's failure and the command's reports both go by this, so they blame the same line.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/accesses.h"
#include "baseline/comparison/comparison.h"
#include "core/catalogue.h"
#include "report/site_groups.h"

namespace warpcheck::internal {

// An access that accounts for some of a change.
struct BlamedAccess {
  bool is_worse = false;
  Profile kernel;                  // Its kernel's part of the Profile.
  std::optional<SiteGroup> group;  // Unset if the access is gone.
  std::string history;             // "was 512 requests, 1.0 wavefronts each", or that it is new.
  std::vector<const MetricComparison*> rows;  // Those that it moved.
  const Metric* metric = nullptr;             // The one of those that says most about it,
  double rise = 0;                            // and what it added to that.
  double weight = 0;                          // How much its cost moved.
  bool is_edited = false;                     // As in AccessPair.
};

// The worse come first. On each side, a line that was edited leads, as the likely cause of the
// rest. Then come changes in global sectors, which cost most, and then the weightiest. The result
// is empty for an entry that has no record of its accesses, and points into `rows`.
std::vector<BlamedAccess> BlameAccesses(std::span<const MetricComparison> rows,
                                        std::span<const KernelComparison> kernels,
                                        const Profile& profile, const SavedSources* sources);

// Whether the record of accesses has settled who is to blame for a row, so that nobody need guess.
// It has if some access of the row's kernel changed. The others may only have grown with the
// launch. For a footprint or a buffer, it has if a global access of that kind changed likewise.
bool IsTraced(const MetricComparison& row, std::span<const KernelComparison> kernels,
              std::span<const BlamedAccess> accesses);

// The part of the Profile that a row with this `kernel` is about, which may be all of it. It is
// empty if the kernel no longer runs.
Profile ProfileOfKernel(const std::optional<std::string>& label,
                        std::span<const KernelComparison> kernels, const Profile& profile);

// Sentences on what the rows say together, such as that only the size of the launch changed.
std::vector<std::string> SummariseChanges(std::span<const MetricComparison> rows,
                                          std::span<const KernelComparison> kernels);

}  // namespace warpcheck::internal
