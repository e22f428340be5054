// The format `html`: one page that loads nothing else. This file turns a Report into JSON, which is
// put in the page for the scripts in html/ to draw.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/formats/formats.h"
#include "core/buffer_metrics.h"
#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"
#include "core/text.h"
#include "html_page.h"
#include "report/buffer_text.h"
#include "report/cures/cures.h"
#include "report/json_io.h"
#include "report/site_groups.h"
#include "report/wording.h"
#include "source/stacks.h"

namespace warpcheck::internal::cli {
namespace {

using nlohmann::json;

constexpr int kContextLines = 2;      // Shown before and after an access.
constexpr int kLongestGapShown = 12;  // Accesses that are more lines apart get an excerpt each.
constexpr int kLongestPreamble = 20;  // How far up to look for the kernel's declaration.
constexpr std::size_t kLongestLine = 400;

template <typename Number>
json OrNull(const std::optional<Number>& value) {
  return value ? json(*value) : json();
}

// Holds each distinct value once, since many tests measure the same kernel.
class JsonPool {
 public:
  std::size_t IndexOf(json value) {
    const auto [known, is_new] = indices_.emplace(DumpJson(value), values_.size());
    if (is_new) values_.push_back(std::move(value));
    return known->second;
  }
  const json& values() const { return values_; }

 private:
  std::map<std::string, std::size_t> indices_;
  json values_ = json::array();
};

json ChangeData(const MetricRow& row) {
  const Metric* metric = FindMetric(ParseMetricPath(row.metric).metric);
  return {{"metric", row.Title()},      {"meaning", metric == nullptr ? "" : metric->meaning},
          {"status", Name(row.status)}, {"before", OrNull(row.before)},
          {"now", OrNull(row.now)},     {"beforeText", row.before_text},
          {"nowText", row.now_text},    {"changeText", row.change_text}};
}

// One direction of traffic, with its metric at each level: requests, transactions in L1 or shared
// memory, L2, and DRAM. A level that has no metric is empty.
struct TrafficPath {
  std::string_view name;
  std::array<std::string_view, 4> levels;
};

constexpr TrafficPath kTrafficPaths[] = {
    {"Global loads",
     {"gld_requests", "gld_transactions", "l2_read_transactions", "dram_read_transactions"}},
    {"Global stores",
     {"gst_requests", "gst_transactions", "l2_write_transactions", "dram_write_transactions"}},
    {"Global atomics", {"global_atomic_requests", "global_atomic_transactions"}},
    {"Shared loads", {"shared_load_requests", "shared_load_transactions"}},
    {"Shared stores", {"shared_store_requests", "shared_store_transactions"}},
    {"Shared atomics", {"shared_atomic_requests", "shared_atomic_transactions"}},
    {"Local loads", {"", "local_load_transactions"}},
    {"Local stores", {"", "local_store_transactions"}},
    {"cp.async to shared", {"async_copy_requests", "async_copy_wavefronts"}},
    {"TMA loads", {"tma_load_requests", "tma_load_transactions"}},
    {"TMA stores", {"tma_store_requests", "tma_store_transactions"}},
    {"wgmma operands", {"wgmma_requests", "wgmma_wavefronts"}},
    {"Remote shared", {"remote_shared_requests"}},
    {"Textures", {"texture_requests", "texture_transactions"}},
    {"Surfaces", {"surface_requests"}},
    {"Constants", {"constant_load_requests", "constant_load_transactions"}},
};

json LevelData(const Profile& profile, std::string_view name) {
  constexpr double kWavefrontBytes = 128;
  if (name.empty()) return {};
  json level = {{"metric", StoredName(profile.measurement(), name)}};
  if (!profile.Has(name)) return level;
  level["text"] = FormatMetric(name, profile[name], profile.origin());
  const Metric& metric = *FindMetric(name);
  if (metric.unit != "sectors" && metric.unit != "wavefronts") return level;
  double bytes = metric.from_sites ? 0 : profile[name] * kSectorBytes;
  double ideal = bytes;
  for (const Site& site : profile.sites()) {
    if (!metric.from_sites || !metric.from_sites->traffic.Covers(site)) continue;
    const bool shared = site.space == Space::kShared;
    bytes += shared ? site.transactions * kWavefrontBytes : site.bytes_moved();
    ideal += shared ? site.ideal_transactions * kWavefrontBytes : site.ideal_bytes();
  }
  level["bytes"] = bytes;
  level["idealBytes"] = ideal;
  return level;
}

json TrafficData(const Profile& profile) {
  json paths = json::array();
  for (const TrafficPath& path : kTrafficPaths) {
    const auto is_used = [&](std::string_view name) {
      return profile.Has(name) && profile[name] > 0;
    };
    const bool is_uncounted = std::ranges::any_of(path.levels, [&](std::string_view name) {
      const Metric* metric = FindMetric(name);
      return metric != nullptr && metric->from_sites &&
             HasGap(profile, metric->from_sites->traffic);
    });
    if (!is_uncounted && std::ranges::none_of(path.levels, is_used)) continue;
    json levels = json::array();
    for (const std::string_view name : path.levels) levels.push_back(LevelData(profile, name));
    paths.push_back({{"name", path.name}, {"levels", std::move(levels)}});
  }
  return paths;
}

// The reads of some memory, or its writes, with the lines that make the most of them.
json UseData(const Profile& profile, Kind kind) {
  constexpr std::size_t kMostLines = 3;
  const SectorUse use(profile, kind);
  const std::vector<SiteGroup> groups = GroupsOfFootprint(profile, kind);
  json lines = json::array();
  for (const SiteGroup& group : std::span(groups).first(std::min(groups.size(), kMostLines))) {
    lines.push_back({{"place", group.place.name},
                     {"what", DescribeAccess(group.total)},
                     {"sectors", SectorsTouched(group.total)}});
  }
  return {{"verb", VerbOf(kind)},
          {"footprint", OrNull(use.footprint)},
          {"touched", OrNull(use.touched)},
          {"times", OrNull(use.times())},
          {"moreLines", groups.size() - lines.size()},
          {"lines", std::move(lines)}};
}

// A row for each named buffer, and a last one for all of global memory if its footprints are known.
json BuffersData(const Profile& profile) {
  json rows = json::array();
  for (const BufferTraffic& buffer : profile.measurement().buffers) {
    const Profile part = profile.Buffer(buffer.name);
    rows.push_back({{"name", buffer.name},
                    {"sectors", buffer.sectors},
                    {"uses", {UseData(part, Kind::kLoad), UseData(part, Kind::kStore)}}});
  }
  json uses = json::array();
  for (const Kind kind : kFootprintKinds) {
    if (profile.Has(FootprintName(kind))) uses.push_back(UseData(profile, kind));
  }
  if (!uses.empty() && !profile.measurement().is_of_one_buffer)
    rows.push_back({{"name", nullptr}, {"uses", std::move(uses)}});
  return rows;
}

SourceLocation PlaceOf(const SiteGroup& group) {
  const Place& place = group.place;
  return place.frames.empty() ? SourceLocation{place.name, 0} : place.frames.front();
}

json FramesData(const ReportEntry& entry, std::span<const SourceLocation> frames) {
  json lines = json::array();
  for (const SourceLocation& frame : frames) {
    const std::string* text = entry.SourceLine(frame);
    lines.push_back(fmt::format("{}  {}", ShortLocation(frame),
                                text == nullptr ? "" : Abridge(Trim(*text), kLongestLine)));
  }
  return lines;
}

// The whole stack of the group's worst instruction, for the page to unfold. It is null if the page
// shows all of it anyway, or all but the toolkit's wrapper of an intrinsic that the user called.
json FoldedData(const ReportEntry& entry, const SiteGroup& group) {
  const Stack& stack = group.total.stack;
  const std::vector<SourceLocation>& shown = group.place.frames;
  const std::size_t outside_toolkit = UserFrames(stack).size();
  if (stack.size() == shown.size() || (outside_toolkit != 0 && outside_toolkit == shown.size())) {
    return {};
  }
  return {{"hidden", stack.size() - shown.size()},
          {"lead", std::ranges::find(stack, PlaceOf(group)) - stack.begin()},
          {"frames", FramesData(entry, stack.frames())}};
}

json AccessData(const ReportEntry& entry, const SiteGroup& group) {
  const Site& site = group.total;
  const bool is_local = site.space == Space::kLocal;
  const std::span<const SourceLocation> frames = group.place.frames;
  const std::string* text = entry.SourceLine(PlaceOf(group));
  return {{"what", DescribeAccess(site)},
          {"place", group.place.name},
          {"file", PlaceOf(group).file},
          {"line", PlaceOf(group).line},
          {"inlined", FramesData(entry, frames.empty() ? frames : frames.subspan(1))},
          {"folded", FoldedData(entry, group)},
          {"callers", group.place.doubt},
          {"shared", site.space == Space::kShared},
          {"atomic", site.kind == Kind::kAtomic},
          {"width", site.width},
          {"noun", TransactionNoun(site)},
          {"requests", site.requests},
          {"transactions", site.priced ? json(site.transactions) : json()},
          {"ideal", is_local || !site.priced ? json() : json(site.ideal_transactions)},
          {"cure", CureForWaste(site, entry.profile, text == nullptr ? "" : *text)},
          {"offsets", site.sample && !is_local && site.mechanism != Mechanism::kConstant
                          ? json(site.sample->offsets)
                          : json()}};
}

// The line that declares the kernel, if that is near, or else a little context.
int FirstLineShown(const ReportEntry& entry, const SourceLocation& access) {
  for (int line = access.line; line >= access.line - kLongestPreamble; --line) {
    const std::string* text = entry.SourceLine({access.file, line});
    if (text == nullptr) break;
    if (text->find("__global__") != std::string::npos) return line;
  }
  return std::max(access.line - kContextLines, 1);
}

// Runs of source that cover these lines. A line whose text is not at hand is a run by itself.
std::vector<json> Excerpts(const ReportEntry& entry, const std::string& file,
                           const std::set<int>& lines) {
  std::vector<json> excerpts;
  int next = 0;  // The line after the last run, if that can be continued.
  for (const int line : lines) {
    if (entry.SourceLine({file, line}) == nullptr) {
      excerpts.push_back({{"file", file}, {"first", line}, {"lines", json::array({nullptr})}});
      next = 0;
      continue;
    }
    if (next == 0 || line - next > kLongestGapShown) {
      next = std::max(next, FirstLineShown(entry, {file, line}));
      excerpts.push_back({{"file", file}, {"first", next}, {"lines", json::array()}});
    }
    for (const std::string* text = nullptr;
         next <= line + kContextLines && (text = entry.SourceLine({file, next})) != nullptr;
         ++next) {
      if (next == line + kContextLines && Trim(*text).empty()) break;
      excerpts.back()["lines"].push_back(Abridge(*text, kLongestLine));
    }
  }
  return excerpts;
}

std::string KernelFacts(const Profile& profile, const std::string& name) {
  const auto kernel = std::ranges::find(profile.kernels(), name, &KernelInfo::name);
  if (kernel == profile.kernels().end()) return "a function that several kernels call";
  std::string facts = FormatMetric("kernel_launches", kernel->launches, profile.origin());
  if (kernel->registers_per_thread)
    facts += ", " + FormatCount(*kernel->registers_per_thread, "register");
  if (kernel->shared_bytes_per_block.value_or(0) > 0) {
    facts += ", " + FormatCount(*kernel->shared_bytes_per_block, "shared byte");
  }
  if (kernel->spilled_bytes) facts += ", spills " + FormatCount(*kernel->spilled_bytes, "byte");
  return facts;
}

// The kernel with the worst access comes first.
json KernelsData(const ReportEntry& entry, JsonPool& excerpts) {
  std::vector<SiteGroup> groups = GroupSites(entry.profile);
  json kernels = json::array();
  while (!groups.empty()) {
    const std::string name = groups.front().total.kernel;
    json accesses = json::array();
    std::map<std::string, std::set<int>> lines;
    for (const SiteGroup& group : groups) {
      if (group.total.kernel != name) continue;
      accesses.push_back(AccessData(entry, group));
      lines[PlaceOf(group).file].insert(PlaceOf(group).line);
    }
    std::erase_if(groups, [&](const SiteGroup& group) { return group.total.kernel == name; });
    json shown = json::array();
    for (const auto& [file, numbers] : lines) {
      for (json& excerpt : Excerpts(entry, file, numbers))
        shown.push_back(excerpts.IndexOf(std::move(excerpt)));
    }
    kernels.push_back({{"name", ShortKernelName(name)},
                       {"facts", KernelFacts(entry.profile, name)},
                       {"accesses", std::move(accesses)},
                       {"excerpts", std::move(shown)}});
  }
  return kernels;
}

json EntryData(const ReportEntry& entry, JsonPool& excerpts) {
  const bool measured = entry.profile.measured();
  json changes = json::array();
  for (const MetricRow& row : entry.rows) changes.push_back(ChangeData(row));
  return {{"name", entry.name},
          {"where", fmt::format("{}{}{}", FormatLocation(entry.test),
                                entry.test.file.empty() ? "" : ", in ", entry.target)},
          {"status", Name(entry.status)},
          {"origin", entry.origin},
          {"backend", measured ? entry.profile.backend() : ""},
          {"isOldGpu", measured && entry.profile.origin().from_documented_rules},
          {"baseline", FormatLocation(entry.baseline)},
          {"notes", entry.notes},
          {"changes", std::move(changes)},
          {"traffic", measured ? TrafficData(entry.profile) : json::array()},
          {"buffers", measured ? BuffersData(entry.profile) : json::array()},
          {"kernels", measured ? KernelsData(entry, excerpts) : json::array()}};
}

}  // namespace

std::string ToHtml(const Report& report, const FormatOptions&) {
  JsonPool excerpts;
  json data = {{"headline", report.Headline()}, {"entries", json::array()}};
  for (const ReportEntry& entry : report.entries)
    data["entries"].push_back(EntryData(entry, excerpts));
  data["notRun"] = json::array();
  for (const NotRun& each : report.not_run)
    data["notRun"].push_back(
        {{"subject", each.subject}, {"origin", each.origin}, {"tests", each.tests}});
  data["excerpts"] = excerpts.values();

  // With no '<' in it, nothing in the data can end its script element.
  std::string inert;
  for (const char letter : DumpJson(data)) {
    inert += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  }
  constexpr std::string_view kMark = "@DATA@";
  return std::string(kHtmlPage).replace(kHtmlPage.find(kMark), kMark.size(), inert);
}

}  // namespace warpcheck::internal::cli
