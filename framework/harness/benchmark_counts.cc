#include "harness/benchmark_counts.h"

#include <optional>

#include <fmt/core.h>

#include "core/buffer_metrics.h"
#include "core/buffers.h"
#include "core/describe.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"

namespace warpcheck::internal {
namespace {

void RequireAllTrafficCounted(const Profile& profile) {
  try {
    for (const Space space : {Space::kGlobal, Space::kShared}) {
      RequireNoGap(profile, {.space = space, .kind = std::nullopt}, "The benchmark's counters");
    }
    RequireWholeFootprints(profile.measurement());
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + " Here that is BenchmarkOptions().CountedOnly().");
  }
  for (const Site& site : profile.sites()) {
    using enum Mechanism;
    if (site.mechanism != kTma && site.mechanism != kTexture && site.mechanism != kSurface)
      continue;
    throw Error(fmt::format(
        "The benchmark's byte counts would be incomplete: they leave out the {} accesses of {} "
        "({}). To go by loads, stores and atomics alone, use BenchmarkOptions().CountedOnly().{}",
        Name(site.mechanism), ShortKernelName(site.kernel), Describe(profile.origin()),
        site.mechanism == kTma
            ? " The counters tma_load_transactions and tma_store_transactions give the rest."
            : ""));
  }
}

}  // namespace

BenchmarkCounts SumUpForBenchmark(const Profile& profile, std::span<const std::string> asked_for,
                                  bool counted_only) {
  if (!counted_only) RequireAllTrafficCounted(profile);
  const Profile counted = counted_only ? profile.CountedOnly() : profile;

  double requested = 0;
  double moved = 0;
  for (const Site& site : counted.sites()) {
    if (!Traffic{Space::kGlobal, std::nullopt}.Covers(site)) continue;
    requested += site.ideal_bytes();
    moved += site.bytes_moved();
  }
  BenchmarkCounts counts{.bytes_requested = requested, .label = Describe(profile.origin())};
  counts.counters["bytes_requested"] = requested;
  counts.counters["bytes_moved"] = moved;
  counts.counters["bank_conflicts"] = counted["bank_conflicts"];
  if (moved != 0) counts.counters["efficiency"] = 100 * requested / moved;
  for (const std::string& name : asked_for)
    counts.counters[StoredName(profile.measurement(), name)] = counted[name];
  for (const auto& [name, value] : profile.measurement().counters) {
    if (IsSimulated(name, profile.origin())) counts.counters[name] = value;
  }
  for (const BufferValue& each : ValuesOfBuffers(counted)) {
    if (each.is_worth_listing()) counts.counters[each.name] = each.value;
  }

  if (counted_only) counts.label += "; counted traffic only";
  for (const std::string& warning : profile.measurement().warnings) counts.label += "; " + warning;
  return counts;
}

}  // namespace warpcheck::internal
