// How an entry guards footprints and named buffers. They belong to the whole work, and a buffer's
// metrics are in the entry's own list, under the names of core/buffer_metrics.h.

#pragma once

#include <span>
#include <string_view>

#include <warpcheck/profile.h>

#include "baseline/comparison/judgement.h"
#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// Whether the metric is a footprint, or any metric of a buffer.
bool NeedsAddresses(std::string_view metric);

// Adds each count that the list lacks, at zero, for each buffer that it has.
void AddZerosOfBuffers(ExpectationList& list, const ToleranceByMetric& tolerances);

// Makes kChanged of a footprint that has shrunk though its traffic has not, since each sector is
// then touched more often. `rows` has the footprints, and the counts of the buffers and of the
// kernels or of their total.
void JudgeFootprints(std::span<MetricComparison* const> rows);

// Throws an Error if an entry could not hold all that the Profile was asked for: if unseen traffic
// hides a footprint, or a buffer's name is not UTF-8.
void RequireGuardableBuffers(const Profile& profile);

}  // namespace warpcheck::internal
