#include "report/explanation.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/ranges.h>

#include "core/catalogue.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"
#include "core/text.h"
#include "report/buffer_text.h"
#include "report/cures/cures.h"
#include "report/cures/occupancy.h"
#include "report/site_groups.h"
#include "report/wording.h"
#include "source/source_files.h"
#include "source/stacks.h"

namespace warpcheck::internal {
namespace {

constexpr std::size_t kMostListed = 5;

std::string IndentedLine(std::string_view text) { return fmt::format("\n    {}", text); }

std::string QuotedSourceLine(const SourceLocation& location) {
  const std::string_view text = SourceText(location).value_or("");
  return text.empty() ? "" : IndentedLine("    " + QuoteSource(text));
}

std::string CountOfUnlisted(std::size_t count) {
  return count <= kMostListed ? "" : IndentedLine(fmt::format("and {} more", count - kMostListed));
}

std::string QuotePlace(const Place& place) {
  const auto& [frames, callers, doubt, name] = place;
  std::string text;
  for (std::size_t depth = 0; depth < frames.size(); ++depth) {
    if (depth > 0) text += IndentedLine("  inlined from " + ShortLocation(frames[depth]));
    text += QuotedSourceLine(frames[depth]);
  }
  for (std::size_t depth = callers.size(); depth-- > 0;) {
    text += IndentedLine("  called from " + ShortLocation(callers[depth]));
  }
  return text;
}

std::string_view LeadingSourceLine(const SiteGroup& group) {
  const std::vector<SourceLocation>& frames = group.place.frames;
  return frames.empty() ? "" : SourceText(frames.front()).value_or("");
}

std::string ListWaste(const Profile& profile, std::span<const Site> sites) {
  return ListGroups(GroupSites(profile, sites), [&](const SiteGroup& group) {
    return CureForWaste(group.total, profile, LeadingSourceLine(group));
  });
}

// The worst come first. `rise` is that of the metric over all of them.
std::string ListKernels(const Profile& profile, const Metric& metric, double rise) {
  std::vector<std::pair<double, const KernelInfo*>> values;
  for (const KernelInfo& kernel : profile.kernels()) {
    if (const auto value = metric.from_kernels({&kernel, 1})) values.emplace_back(*value, &kernel);
  }
  std::ranges::stable_sort(
      values, [&](const auto& a, const auto& b) { return IsWorse(metric.name, b.first, a.first); });
  std::string text;
  for (const auto& [value, kernel] :
       std::span(values).first(std::min(values.size(), kMostListed))) {
    text += IndentedLine(fmt::format("{}  {}", ShortKernelName(kernel->name),
                                     FormatMetric(metric.name, value, profile.origin())));
    // The occupancy of the work is that of its worst kernel.
    if (metric.name != "theoretical_occupancy" || rise > 0 || value != values[0].first) continue;
    const std::string cure = CureForOccupancy(*kernel, profile.origin(), value - rise);
    if (!cure.empty()) text += IndentedLine(cure);
  }
  return text + CountOfUnlisted(values.size());
}

// The copies of an instruction in an unrolled loop are listed once.
std::string ListUncountedInstructions(const Profile& profile) {
  std::vector<std::string> entries;
  for (const KernelInfo& kernel : profile.kernels()) {
    for (const Gap& gap : kernel.uncounted_instructions) {
      const Place place = PlaceAlone(gap.stack);
      std::string entry = IndentedLine(fmt::format("{}  {}  {}", ShortKernelName(kernel.name),
                                                   place.name, gap.cause)) +
                          QuotePlace(place);
      if (std::ranges::find(entries, entry) == entries.end()) entries.push_back(std::move(entry));
    }
  }
  const auto listed = std::span(entries).first(std::min(entries.size(), kMostListed));
  return fmt::format("{}{}", fmt::join(listed, ""), CountOfUnlisted(entries.size()));
}

}  // namespace

std::string ListGroups(std::span<const SiteGroup> groups,
                       const std::function<std::string(const SiteGroup&)>& cure_for) {
  const auto listed = groups.first(std::min(groups.size(), kMostListed));
  std::vector<std::string> cures(listed.size());
  std::ranges::transform(listed, cures.begin(), cure_for);
  std::string text;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    text += IndentedLine(DescribeGroup(listed[i])) + QuotePlace(listed[i].place);
    // Neighbours with the same cure share it.
    const bool repeats = i + 1 < listed.size() && cures[i + 1] == cures[i];
    if (!cures[i].empty() && !repeats) text += IndentedLine(cures[i]);
  }
  text += CountOfUnlisted(groups.size());
  if (std::ranges::any_of(listed, [](const SiteGroup& each) { return each.total.stack.empty(); })) {
    text += IndentedLine(
        "for source lines, call warpcheck_enable() on the target that holds the kernels, or "
        "compile them with -lineinfo");
  }
  return text;
}

std::string ListWarnings(const Profile& profile) {
  std::string text;
  for (const std::string& warning : profile.measurement().warnings) {
    text += IndentedLine("warning: " + warning);
  }
  return text;
}

std::string ExplainRise(const Profile& profile, std::string_view name, double rise) {
  const Metric* metric = FindMetric(name);
  if (const auto* formula = metric != nullptr ? metric->FormulaOn(profile.origin()) : nullptr) {
    return ListGroups(Culprits(profile, *formula, rise), [&](const SiteGroup& group) {
      return CureForRise(group, profile, *metric, rise, LeadingSourceLine(group));
    });
  }
  if (metric != nullptr && metric->from_footprint)
    return ListFootprint(profile, *metric->from_footprint);
  if (name == "uncounted_instructions") return ListUncountedInstructions(profile);
  if (metric != nullptr && metric->from_kernels != nullptr)
    return ListKernels(profile, *metric, rise);
  if (profile.sites().empty()) return {};
  const std::optional<SimulatedMachine>& machine = profile.measurement().simulated_machine;
  if (machine && IsSimulated(name, profile.origin())) {
    return IndentedLine("simulated for " + Describe(*machine)) +
           IndentedLine(
               "look at the order of blocks, and at how much is read between two uses of the data; "
               "these are the costliest accesses:") +
           ListWaste(profile, profile.sites());
  }
  return IndentedLine("a hardware counter has no source lines; these are the costliest accesses:") +
         ListWaste(profile, profile.sites());
}

std::string ExplainMetric(const Profile& profile, std::string_view metric) {
  return ExplainRise(profile, metric, 0) + ListWarnings(profile);
}

std::string ExplainWaste(const Profile& profile, std::span<const Site> sites) {
  return ListWaste(profile, sites) + ListWarnings(profile);
}

std::string ExplainNarrow(const Profile& profile, std::span<const Site> sites, int wanted_bytes) {
  const auto cure = [&](const SiteGroup&) { return CureForNarrowAccess(wanted_bytes); };
  return ListGroups(GroupSites(profile, sites), cure) + ListWarnings(profile);
}

std::string ExplainSpills(const Profile& profile, std::span<const KernelInfo> kernels) {
  std::string text;
  for (const KernelInfo& kernel : kernels) {
    text += IndentedLine(fmt::format("{}  spills {} for each thread", ShortKernelName(kernel.name),
                                     FormatCount(kernel.spilled_bytes.value(), "byte")));
  }
  return text + IndentedLine(CureForSpill()) + ListWarnings(profile);
}

}  // namespace warpcheck::internal
