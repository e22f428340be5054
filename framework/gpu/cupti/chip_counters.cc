#include "gpu/cupti/chip_counters.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/catalogue.h"
#include "core/text.h"
#include "gpu/cupti/library.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

// "dram__sectors_read.sum.per_second" gives "dram__sectors_read". A base name may have dots before
// its unit, but none after.
std::string_view BaseOf(std::string_view raw_name) {
  return raw_name.substr(0, raw_name.find('.', raw_name.find("__")));
}

}  // namespace

bool ResolvedCounter::is_summable() const {
  return raw_complement.empty() && IsSummableCounter(raw_name);
}

std::vector<const char*> RawNames(std::span<const ResolvedCounter> counters) {
  std::vector<const char*> names;
  for (const ResolvedCounter& counter : counters) {
    names.push_back(counter.raw_name.c_str());
    if (!counter.raw_complement.empty()) names.push_back(counter.raw_complement.c_str());
    if (!counter.raw_addend.empty()) names.push_back(counter.raw_addend.c_str());
  }
  return names;
}

std::vector<std::string> SupportedChips(const Cupti& cupti) {
  const auto chips = Call(cupti, &Cupti::cuptiProfilerHostGetSupportedChips,
                          WARPCHECK_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params),
                          "list the chips that CUPTI supports");
  return {chips.ppChipNames, chips.ppChipNames + chips.numChips};
}

ChipCounters::ChipCounters(const Cupti& cupti, std::string chip,
                           std::span<const std::uint8_t> availability)
    : cupti_(cupti), chip_(std::move(chip)) {
  const std::string action = fmt::format("list the hardware counters of {}", chip_);
  host_ =
      Call(cupti, &Cupti::cuptiProfilerHostInitialize,
           WARPCHECK_PARAMS(
               CUpti_Profiler_Host_Initialize_Params,
               .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip_.c_str(),
               .pCounterAvailabilityImage = availability.empty() ? nullptr : availability.data()),
           action)
          .pHostObject;
  deinitialize_ = Cleanup([&cupti, host = host_] {
    auto params = WARPCHECK_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
    cupti.cuptiProfilerHostDeinitialize(&params);
  });
  for (const CUpti_MetricType type :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    const auto listed = Call(cupti, &Cupti::cuptiProfilerHostGetBaseMetrics,
                             WARPCHECK_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params,
                                              .pHostObject = host_, .metricType = type),
                             action);
    for (const char* name : std::span(listed.ppMetricNames, listed.numMetrics)) types_[name] = type;
  }
}

std::vector<std::string_view> ChipCounters::BaseNames() const {
  std::vector<std::string_view> names;
  names.reserve(types_.size());
  for (const auto& [name, type] : types_) names.push_back(name);
  return names;
}

std::vector<std::string_view> ChipCounters::Suffixes(std::string_view base_name) const {
  const auto base = types_.find(base_name);
  if (base == types_.end()) return {};
  const std::string name = UsualName(base_name);  // CUPTI 12 refuses a base name alone.
  const auto listed =
      Call(cupti_, &Cupti::cuptiProfilerHostGetSubMetrics,
           WARPCHECK_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params, .pHostObject = host_,
                            .metricType = base->second, .pMetricName = name.c_str()),
           "list a hardware counter's suffixes");
  return {listed.ppSubMetrics, listed.ppSubMetrics + listed.numOfSubmetrics};
}

std::string ChipCounters::UsualName(std::string_view base_name) const {
  const CUpti_MetricType type = types_.at(std::string(base_name));
  const char* suffix = ".avg.pct_of_peak_sustained_elapsed";
  if (type == CUPTI_METRIC_TYPE_COUNTER) suffix = ".sum";
  if (type == CUPTI_METRIC_TYPE_RATIO) suffix = ".pct";
  return std::string(base_name) + suffix;
}

std::string ChipCounters::Description(std::string_view base_name) const {
  const std::string name = UsualName(base_name);
  const char* text = Call(cupti_, &Cupti::cuptiProfilerHostGetMetricProperties,
                          WARPCHECK_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params,
                                           .pHostObject = host_, .pMetricName = name.c_str()),
                          "describe a hardware counter")
                         .pDescription;
  return text == nullptr ? "" : text;
}

bool ChipCounters::Has(std::string_view raw_name) const {
  const std::string_view base = BaseOf(raw_name);
  const auto suffixes = Suffixes(base);
  return std::ranges::find(suffixes, raw_name.substr(base.size())) != suffixes.end();
}

// Names are checked against the lists, since one bad name spoils a host object for good.
ResolvedCounter ChipCounters::Resolve(const std::string& name) const {
  if (const Metric* metric = FindMetric(name)) {
    for (const CounterSource& source : metric->from_counters) {
      const auto lacks = [&](std::string_view raw) { return !raw.empty() && !Has(raw); };
      if (lacks(source.name) || lacks(source.complement) || lacks(source.addend)) continue;
      return {.name = name,
              .raw_name = std::string(source.name),
              .scale = source.scale,
              .raw_complement = std::string(source.complement),
              .raw_addend = std::string(source.addend)};
    }
    throw Error(fmt::format("{} has no counter for {}. Leave it out of Counters().", chip_, name));
  }
  if (Has(name)) return {.name = name, .raw_name = name};

  const std::string_view base = Nearest(BaseOf(name), BaseNames());
  const std::string_view suffix = std::string_view(name).substr(BaseOf(name).size());
  throw Error(fmt::format("{} has no counter \"{}\". Did you mean \"{}{}\"?", chip_, name, base,
                          Nearest(suffix.empty() ? ".sum" : suffix, Suffixes(base))));
}

std::vector<std::uint8_t> ChipCounters::Schedule(std::span<const char*> raw_names) {
  constexpr std::string_view kAction = "schedule the hardware counters";
  Call(cupti_, &Cupti::cuptiProfilerHostConfigAddMetrics,
       WARPCHECK_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host_,
                        .ppMetricNames = raw_names.data(), .numMetrics = raw_names.size()),
       kAction);
  std::vector<std::uint8_t> bytes(
      Call(cupti_, &Cupti::cuptiProfilerHostGetConfigImageSize,
           WARPCHECK_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host_),
           kAction)
          .configImageSize);
  Call(cupti_, &Cupti::cuptiProfilerHostGetConfigImage,
       WARPCHECK_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host_,
                        .configImageSize = bytes.size(), .pConfigImage = bytes.data()),
       kAction);
  return bytes;
}

std::vector<double> ChipCounters::Evaluate(std::span<const std::uint8_t> counter_data,
                                           std::size_t range,
                                           std::span<const char*> raw_names) const {
  std::vector<double> values(raw_names.size(), std::numeric_limits<double>::quiet_NaN());
  Call(cupti_, &Cupti::cuptiProfilerHostEvaluateToGpuValues,
       WARPCHECK_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host_,
                        .pCounterDataImage = counter_data.data(),
                        .counterDataImageSize = counter_data.size(), .rangeIndex = range,
                        .ppMetricNames = raw_names.data(), .numMetrics = raw_names.size(),
                        .pMetricValues = values.data()),
       "evaluate the hardware counters");
  return values;
}

}  // namespace warpcheck::internal::gpu::cupti
