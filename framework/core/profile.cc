#include <warpcheck/profile.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/backends.h"
#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/describe.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"

namespace warpcheck {
namespace internal {
namespace {

const Gap* FindGap(const Measurement& measurement, const Traffic& traffic) {
  const auto gap =
      std::ranges::find_if(measurement.gaps, [&](const Gap& each) { return traffic.Covers(each); });
  return gap == measurement.gaps.end() ? nullptr : &*gap;
}

const Site* FindUnpriced(const Measurement& measurement, const Traffic& traffic) {
  const auto site = std::ranges::find_if(
      measurement.sites, [&](const Site& each) { return !each.priced && traffic.Covers(each); });
  return site == measurement.sites.end() || IsCountedOnly(measurement) ? nullptr : &*site;
}

// Returns the value of a metric or a counter, or nothing if the measurement cannot give it.
std::optional<double> Evaluate(const Measurement& measurement, std::string_view name) {
  if (const Metric* metric = FindMetric(name)) {
    if (metric->edition > measurement.edition) return std::nullopt;
    if (const auto* formula = metric->FormulaOn(measurement.origin))
      return formula->Evaluate(measurement);
    if (metric->from_footprint) return FootprintOf(measurement, *metric->from_footprint);
    if (metric->from_kernels != nullptr) return metric->from_kernels(measurement.kernels);
    const std::optional<Transfers>& transfers = measurement.transfers;
    if (metric->from_transfers != nullptr && transfers && !transfers->uncounted_call)
      return static_cast<double>((*transfers).*metric->from_transfers);
  }
  const auto counter = measurement.counters.find(StoredName(measurement, name));
  if (counter == measurement.counters.end()) return std::nullopt;
  return counter->second;
}

[[noreturn]] void ThrowWhyNoTransfers(const Measurement& measurement, std::string_view name) {
  const std::string origin = Describe(measurement.origin);
  if (!measurement.transfers) {
    throw Error(fmt::format(
        "{} belongs to a whole measurement, so {} has none ({}). Read it before the filter.", name,
        DescribeProfile(measurement), origin));
  }
  throw Error(fmt::format(
      "{} would be incomplete: the bytes of {} are not counted ({}). To go by the other copies and "
      "memsets alone, use p.CountedOnly().",
      name, measurement.transfers->uncounted_call.value(), origin));
}

[[noreturn]] void ThrowWhyMissing(const Profile& profile, std::string_view name) {
  RequireKnownMetric(name);
  const Measurement& measurement = profile.measurement();
  const std::string origin = Describe(measurement.origin);
  const Metric* metric = FindMetric(name);
  if (IsSimulated(name, measurement.origin)) ThrowWhyNotSimulated(measurement, name);
  if (metric != nullptr && metric->edition > measurement.edition) {
    throw Error(fmt::format(
        "{} was not measured: an older warpcheck saved this Profile ({}). Measure the work again.",
        name, origin));
  }
  if (metric != nullptr && metric->from_footprint)
    ThrowWhyNoFootprint(measurement, *metric->from_footprint, name);
  if (metric != nullptr && metric->from_sites) {
    const Traffic& traffic = metric->from_sites->traffic;
    RequireCosts(profile, traffic, name);
    throw Error(fmt::format(
        "{} is a ratio, and {} has no {} {} requests ({}). To state that there are none, expect "
        "0 requests.",
        name, DescribeProfile(measurement), Name(traffic.space), Name(*traffic.kind), origin));
  }
  if (metric != nullptr && metric->from_transfers != nullptr)
    ThrowWhyNoTransfers(measurement, name);
  if (metric != nullptr && metric->metric_class == MetricClass::kLaunch) {
    if (metric->modelled) RequireNoGap(profile, metric->modelled->traffic, name);
    throw Error(fmt::format("{} is not known for every kernel ({}). {}", name, origin,
                            BackendOf(measurement.origin).runs_on_host
                                ? "Model sm_75 or later, with ptxas on PATH."
                                : "Measure it with WARPCHECK_BACKEND=model."));
  }
  if (metric != nullptr && metric->metric_class == MetricClass::kExact) {
    throw Error(fmt::format(
        "{} is not known, since a kernel's machine code could not be read ({}).", name, origin));
  }
  if (metric != nullptr && metric->from_kernels != nullptr) {
    throw Error(
        fmt::format("{} is not known for every kernel ({}). Measure it on a GPU, after "
                    "WARPCHECK_REQUIRE_GPU().",
                    name, origin));
  }
  if (measurement.filters.size() > (IsCountedOnly(measurement) ? 1 : 0)) {
    throw Error(fmt::format(
        "{} is a hardware counter of a whole measurement, so {} has none ({}). Read it before the "
        "filter, or measure that kernel alone, with Options().Counters({{\"{}\"}}).",
        name, DescribeProfile(measurement), origin, name));
  }
  throw Error(fmt::format(
      "{} was not collected ({}). Ask for it: Measure(work, Options().Counters({{\"{}\"}})).", name,
      origin, name));
}

}  // namespace

std::optional<double> SiteFormula::Evaluate(const Measurement& measurement) const {
  if (FindGap(measurement, traffic) != nullptr) return std::nullopt;
  if (sums_costs && FindUnpriced(measurement, traffic) != nullptr) return std::nullopt;
  const auto sum = [&](std::uint64_t (*term)(const Site&)) {
    std::uint64_t total = 0;
    for (const Site& site : measurement.sites) {
      if (traffic.Covers(site)) total += term(site);
    }
    return static_cast<double>(total);
  };
  if (denominator == nullptr) return sum(numerator);
  const double whole = sum(denominator);
  if (whole == 0) return std::nullopt;
  return scale * sum(numerator) / whole;
}

bool IsCountedOnly(const Measurement& measurement) {
  return std::ranges::find(measurement.filters, kCountedOnly) != measurement.filters.end();
}

bool HasGap(const Profile& profile, const Traffic& traffic) {
  return FindGap(profile.measurement(), traffic) != nullptr;
}

void ThrowForGap(const Gap& gap, const Origin& origin, std::string_view subject) {
  throw Error(fmt::format(
      "{} would be incomplete: {} has {} {}s that are not counted, from {} ({}). {}To go by the "
      "counted instructions alone, use p.CountedOnly().",
      subject, ShortKernelName(gap.kernel), Name(gap.space), Name(gap.kind), gap.cause,
      Describe(origin), gap.remedy ? *gap.remedy + " " : ""));
}

void RequireNoGap(const Profile& profile, const Traffic& traffic, std::string_view subject) {
  if (const Gap* gap = FindGap(profile.measurement(), traffic))
    ThrowForGap(*gap, profile.origin(), subject);
}

// Of the sites whose costs are asked for, only a cp.async's can lack one.
void RequireCosts(const Profile& profile, const Traffic& traffic, std::string_view subject) {
  RequireNoGap(profile, traffic, subject);
  if (const Site* site = FindUnpriced(profile.measurement(), traffic)) {
    throw Error(fmt::format(
        "{} would be incomplete: {} has a cp.async.cg whose source size is the predicate P0, and "
        "CUPTI miscounts the wavefronts of those ({}). Count it with WARPCHECK_BACKEND=trace or "
        "WARPCHECK_BACKEND=model. To "
        "go by the other instructions alone, use p.CountedOnly().",
        subject, ShortKernelName(site->kernel), Describe(profile.origin())));
  }
}

std::vector<KernelInfo> UncountedSpills(const Profile& profile) {
  std::vector<KernelInfo> kernels = profile.kernels();
  std::erase_if(kernels,
                [](const KernelInfo& each) { return each.spilled_bytes.value_or(0) == 0; });
  return kernels;
}

}  // namespace internal

Profile::Profile(Measurement measurement)
    : measurement_(std::make_shared<const Measurement>(std::move(measurement))) {
  for (const auto& [name, value] : measurement_->counters) {
    if (std::isfinite(value)) continue;
    throw Error(fmt::format(
        "The counter {} came back without a value ({}). Measure on a GPU that is not shared.", name,
        internal::Describe(measurement_->origin)));
  }
}

const Measurement& Profile::measurement() const {
  if (!measurement_) throw Error("This Profile is empty. Assign it the result of Measure().");
  return *measurement_;
}

double Profile::operator[](std::string_view metric) const {
  if (const auto value = internal::Evaluate(measurement(), metric)) return *value;
  internal::ThrowWhyMissing(*this, metric);
}

bool Profile::Has(std::string_view metric) const {
  return internal::Evaluate(measurement(), metric).has_value();
}

std::map<int, std::uint64_t> Profile::TransactionsBySize() const {
  constexpr internal::Traffic kGlobal{Space::kGlobal, std::nullopt};
  internal::RequireNoGap(*this, kGlobal, "TransactionsBySize()");
  std::map<int, std::uint64_t> by_size;
  for (const Site& site : sites()) {
    if (!kGlobal.Covers(site)) continue;
    const SizedTraffic sized =
        site.sized.value_or(SizedTraffic{.transactions = {site.transactions, 0, 0}});
    for (std::size_t i = 0; i < sized.transactions.size(); ++i) {
      if (sized.transactions[i] != 0) by_size[SizedTraffic::kSizes[i]] += sized.transactions[i];
    }
  }
  return by_size;
}

std::vector<std::string> Profile::Metrics() const {
  std::vector<std::string> names;
  for (const internal::Metric& metric : internal::Catalogue()) {
    if (Has(metric.name)) names.push_back(internal::StoredName(measurement(), metric.name));
  }
  for (const auto& [name, value] : measurement().counters) {
    if (internal::FindMetric(name) == nullptr) names.push_back(name);
  }
  return names;
}

}  // namespace warpcheck
