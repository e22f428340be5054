#include "core/buffers.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/backends.h"
#include "core/describe.h"
#include "core/gaps.h"

namespace warpcheck::internal {
namespace {

using KnownFootprint = std::optional<std::uint64_t>;

KnownFootprint BufferTraffic::* FootprintMember(Kind kind) {
  return kind == Kind::kLoad ? &BufferTraffic::load_footprint : &BufferTraffic::store_footprint;
}

// The footprint of the accesses whose addresses were seen.
KnownFootprint SeenFootprint(const Measurement& measurement, Kind kind) {
  const auto counter = measurement.counters.find(FootprintName(kind));
  if (counter == measurement.counters.end()) return std::nullopt;
  return static_cast<std::uint64_t>(counter->second);
}

// Nothing tells which sectors each site touched, so a footprint outlives only a filter that keeps
// all of its sites or none.
KnownFootprint AfterFilter(KnownFootprint before, const std::vector<Site>& all,
                           const std::vector<Site>& kept, Kind kind) {
  const std::uint64_t touched = SectorsTouched(kept, kind);
  if (touched == 0) return 0;
  return touched == SectorsTouched(all, kind) ? before : std::nullopt;
}

}  // namespace

std::string_view FootprintName(Kind kind) {
  return kind == Kind::kLoad ? "load_footprint" : "store_footprint";
}

bool IsFootprint(std::string_view metric) {
  return metric == FootprintName(Kind::kLoad) || metric == FootprintName(Kind::kStore);
}

std::uint64_t SectorsTouched(const Site& site) {
  if (!site.priced) return 0;
  return site.mechanism == Mechanism::kTma ? site.touched_sectors
                                           : site.bytes_moved() / kSectorBytes;
}

std::uint64_t SectorsTouched(const std::vector<Site>& sites, Kind kind) {
  std::uint64_t sectors = 0;
  for (const Site& site : sites) {
    if (IsInFootprint(site, kind)) sectors += SectorsTouched(site);
  }
  return sectors;
}

std::vector<Gap> UnseenGlobalTraffic(const Measurement& measurement) {
  const auto is_global = [](const auto& access) {
    return IsInFootprint(access, Kind::kLoad) || IsInFootprint(access, Kind::kStore);
  };
  std::vector<Gap> unseen;
  for (const Gap& gap : measurement.gaps) {
    if (is_global(gap)) unseen.push_back(gap);
  }
  if (IsCountedOnly(measurement)) return unseen;
  for (const Site& site : measurement.sites) {
    if (site.priced || !is_global(site)) continue;
    unseen.push_back(
        {.kernel = site.kernel,
         .kind = site.kind,
         .cause = fmt::format("{} accesses, whose addresses are not seen", Name(site.mechanism)),
         .stack = site.stack,
         .mechanism = site.mechanism});
  }
  return unseen;
}

std::optional<Gap> FirstUnseen(const Measurement& measurement, Kind kind) {
  for (Gap& gap : UnseenGlobalTraffic(measurement)) {
    if (IsInFootprint(gap, kind)) return std::move(gap);
  }
  return std::nullopt;
}

void RequireWholeFootprints(const Measurement& measurement) {
  for (const Kind kind : kFootprintKinds) {
    if (measurement.buffers.empty() && !SeenFootprint(measurement, kind)) continue;
    if (const std::optional<Gap> gap = FirstUnseen(measurement, kind))
      ThrowForGap(*gap, measurement.origin, FootprintName(kind));
  }
}

std::optional<std::uint64_t> FootprintOf(const Measurement& measurement, Kind kind) {
  const KnownFootprint seen = SeenFootprint(measurement, kind);
  return seen && !FirstUnseen(measurement, kind) ? seen : std::nullopt;
}

void ThrowWhyNoFootprint(const Measurement& measurement, Kind kind, std::string_view subject) {
  const std::string origin = Describe(measurement.origin);
  if (!BackendOf(measurement.origin).sees_addresses) {
    throw Error(fmt::format("{} needs addresses, which this backend does not see ({}). {}", subject,
                            origin, kHowToSeeAddresses));
  }
  if (SeenFootprint(measurement, kind)) {
    ThrowForGap(FirstUnseen(measurement, kind).value(), measurement.origin, subject);
  }
  const std::string ask = fmt::format("Options().Counters({{\"{}\"}})", FootprintName(kind));
  if (measurement.filters.size() <= (IsCountedOnly(measurement) ? 1 : 0)) {
    throw Error(fmt::format(
        "{} {} not collected ({}). Ask for it: Measure(work, {}), or name a "
        "buffer with Options().Buffer().",
        subject, IsFootprint(subject) ? "was" : "needs a footprint, which was", origin, ask));
  }
  const std::string_view accesses = kind == Kind::kLoad ? "loads" : "stores and atomics";
  throw Error(fmt::format(
      "{} cannot be told for {} ({}): a footprint is not a sum over instructions, so {}. Go by it "
      "before the filter, or measure that kernel alone{}.",
      subject, DescribeProfile(measurement), origin,
      measurement.buffers.empty()
          ? fmt::format("it must be asked for with {}, and a filter must keep all of the {}", ask,
                        accesses)
          : fmt::format("a filter must keep all of the {}", accesses),
      measurement.is_of_one_buffer ? "" : ", or take the footprint of a named buffer"));
}

void TakeFootprints(const BufferTraffic& buffer, Measurement& measurement) {
  for (const Kind kind : kFootprintKinds) {
    if (const KnownFootprint footprint = buffer.*FootprintMember(kind))
      measurement.counters.emplace(FootprintName(kind), static_cast<double>(*footprint));
  }
}

void CarryFootprints(const Measurement& from, Measurement& narrowed) {
  for (const Kind kind : kFootprintKinds) {
    for (std::size_t i = 0; i < from.buffers.size(); ++i) {
      BufferTraffic& buffer = narrowed.buffers[i];
      KnownFootprint& footprint = buffer.*FootprintMember(kind);
      footprint = AfterFilter(footprint, from.buffers[i].sites, buffer.sites, kind);
    }
    const KnownFootprint before = SeenFootprint(from, kind);
    if (!before && from.buffers.empty()) continue;
    if (const KnownFootprint after = AfterFilter(before, from.sites, narrowed.sites, kind)) {
      narrowed.counters.emplace(FootprintName(kind), static_cast<double>(*after));
    }
  }
}

}  // namespace warpcheck::internal
