#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "cli/commands/commands.h"
#include "core/catalogue.h"
#include "core/settings.h"
#include "core/text.h"
#include "gpu/cupti/diagnosis.h"
#include "gpu/driver/installed_gpus.h"

namespace warpcheck::internal::cli {
namespace {

constexpr std::string_view kClassNames[] = {"exact", "launch", "resource", "footprint", "hardware"};
constexpr std::string_view kClassTitles[] = {"Exact metrics", "Metrics of the launch", "Resources",
                                             "Footprints", "Hardware counters"};

std::string Lower(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

bool HasAll(const std::string& text, const std::vector<std::string>& words) {
  const std::string lower = Lower(text);
  return std::ranges::all_of(
      words, [&](const std::string& word) { return lower.find(Lower(word)) != std::string::npos; });
}

// A hardware metric is the counter that it reads.
std::string NsightName(const Metric& metric) {
  std::string name(metric.nsight);
  for (const CounterSource& source : metric.from_counters) {
    name += fmt::format("{}{}", name.empty() ? "" : " or ", source.name);
    if (!source.complement.empty()) {
      name += fmt::format(" against {}", source.complement);
    } else if (!source.addend.empty()) {
      name += fmt::format(" + {}", source.addend);
    } else if (source.scale != 1) {
      name += " / " + FormatNumber(1 / source.scale);
    }
  }
  return name;
}

std::string DescribeTolerance(const Tolerance& tolerance) {
  if (tolerance.is_zero()) return {};
  return fmt::format("{}%, at least {}", FormatNumber(tolerance.percent),
                     FormatNumber(tolerance.floor));
}

std::string_view WorseName(const Metric& metric) {
  if (metric.worse == Worse::kUnknown) return "either way";
  return metric.worse == Worse::kHigher ? "higher" : "lower";
}

std::string AsText(const std::vector<Metric>& metrics, const Palette& palette) {
  std::string text;
  const auto field = [&](std::string_view label, std::string_view value) {
    if (value.empty()) return;
    text += fmt::format("    {}{}\n", palette.Paint(Colour::kFaint, fmt::format("{:16}", label)),
                        value);
  };
  for (const Metric& metric : metrics) {
    text += fmt::format("{}{}  ({}; {}; {} is worse)\n    {}.\n", text.empty() ? "" : "\n",
                        palette.Paint(Colour::kBold, metric.name), metric.unit,
                        kClassNames[static_cast<int>(metric.metric_class)], WorseName(metric),
                        metric.meaning);
    field("tolerance", DescribeTolerance(metric.tolerance));
    field("nvprof", metric.nvprof);
    field("Nsight Compute", NsightName(metric));
    field("differences", metric.differences);
  }
  return text;
}

std::string AsMarkdown(const std::vector<Metric>& metrics) {
  const auto code = [](std::string_view name) {
    return name.empty() ? "" : fmt::format("`{}`", name);
  };
  std::string meanings;
  std::string counterparts;
  std::optional<MetricClass> current;
  for (const Metric& metric : metrics) {
    const bool is_hardware = metric.metric_class == MetricClass::kHardware;
    if (current != metric.metric_class) {
      current = metric.metric_class;
      meanings +=
          fmt::format("{}## {}\n\n| Metric | Unit | Meaning | Worse |{}\n|---|---|---|---|{}\n",
                      meanings.empty() ? "" : "\n", kClassTitles[static_cast<int>(*current)],
                      is_hardware ? " Tolerance |" : "", is_hardware ? "---|" : "");
    }
    meanings += fmt::format(
        "| `{}` | {} | {} | {} |{}\n", metric.name, metric.unit, metric.meaning, WorseName(metric),
        is_hardware ? fmt::format(" {} |", DescribeTolerance(metric.tolerance)) : "");
    counterparts += fmt::format("| `{}` | {} | {} | {} |\n", metric.name, code(metric.nvprof),
                                code(NsightName(metric)), metric.differences);
  }
  return fmt::format(
      "{}\n## Counterparts in nvprof and Nsight Compute\n\n"
      "| Metric | nvprof | Nsight Compute | Differences |\n|---|---|---|---|\n{}",
      meanings, counterparts);
}

std::string ChooseChip(const Settings& settings, const std::string& wanted) {
  if (wanted.empty() && gpu::MachineHasGpu()) {
    return gpu::cupti::ChipOf(settings, settings.device.value_or(0));
  }
  std::string known;
  for (const std::string& chip : gpu::cupti::KnownChips(settings)) {
    if (Lower(chip) == Lower(wanted)) return chip;
    known += (known.empty() ? "" : ", ") + chip;
  }
  throw Error(fmt::format("{}. Give --chip one of: {}.",
                          wanted.empty()
                              ? "This machine has no GPU"
                              : fmt::format("CUPTI knows no chip \"{}\"", Printable(wanted)),
                          known));
}

Output ListRawCounters(const MetricsArguments& request, const Palette& palette) {
  const Settings settings = ProcessSettings();
  const std::string chip = ChooseChip(settings, *request.chip);
  const bool is_markdown = request.format == "markdown";
  std::string text;
  for (const auto& [name, description] : gpu::cupti::RawCounters(settings, chip)) {
    if (!HasAll(fmt::format("{} {}", name, description), request.words)) continue;
    text += is_markdown
                ? fmt::format("| `{}` | {} |\n", name, description)
                : fmt::format("{}\n    {}\n", palette.Paint(Colour::kBold, name), description);
  }
  if (text.empty()) throw Error(fmt::format("No counter of {} matches. Try fewer words.", chip));
  return {is_markdown ? "| Counter | Meaning |\n|---|---|\n" + text : text};
}

}  // namespace

Output ListMetrics(const MetricsArguments& request, const Palette& palette) {
  if (request.chip) return ListRawCounters(request, palette);
  std::vector<Metric> found;
  std::vector<std::string_view> names;
  for (const Metric& metric : Catalogue()) {
    names.push_back(metric.name);
    if (HasAll(fmt::format("{} {} {} {}", metric.name, metric.meaning, metric.nvprof,
                           NsightName(metric)),
               request.words)) {
      found.push_back(metric);
    }
  }
  if (found.empty()) {
    throw Error(fmt::format(
        "No metric matches. Did you mean \"{}\"? To search the raw counters, add --chip.",
        Nearest(request.words.front(), names)));
  }
  return {request.format == "markdown" ? AsMarkdown(found) : AsText(found, palette)};
}

}  // namespace warpcheck::internal::cli
