#include "agreement/comparison.h"

#include <array>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "core/catalogue.h"
#include "core/text.h"
#include "source/source_files.h"

namespace warpcheck::agreement {
namespace {

std::string ValueText(const Profile& profile, const std::string& metric) {
  return profile.Has(metric) ? internal::FormatNumber(profile[metric]) : "not measured";
}

// Requests, transactions, ideal transactions and lines, for each access width.
using Counts = std::map<int, std::array<std::uint64_t, 4>>;
// The innermost line that is the corpus's own, or else a library's outermost.
using Place = std::tuple<std::string, int, Space, Kind, Mechanism>;

Place PlaceOf(const Site& site) {
  SourceLocation location = site.stack.empty() ? SourceLocation{"?"} : site.stack.front();
  for (const SourceLocation& frame : site.stack) {
    if (frame.file.starts_with("tests/")) location = frame;
  }
  return {location.file, location.line, site.space, site.kind, site.mechanism};
}

void Add(Counts& counts, const Site& site) {
  auto& [requests, transactions, ideal, lines] = counts[site.width];
  requests += site.requests;
  transactions += site.transactions;
  ideal += site.ideal_transactions;
  lines += site.lines;
}

std::string CountsText(std::string_view side, const Counts& counts) {
  if (counts.empty()) return fmt::format("    {:<5} nothing\n", side);
  std::string text;
  for (const auto& [width, each] : counts) {
    text +=
        fmt::format("    {:<5} {:>2} B {:>7} requests {:>7} transactions {:>7} ideal {:>7} lines\n",
                    side, width, each[0], each[1], each[2], each[3]);
  }
  return text;
}

}  // namespace

std::vector<std::string> DifferingOutputs(const Record& gpu, const Record& model) {
  if (gpu.outputs.size() != model.outputs.size()) {
    return {"The number of outputs is not the recorded one, so record the case again."};
  }
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < gpu.outputs.size(); ++i) {
    if (const auto difference = Difference(gpu.outputs[i], model.outputs[i])) {
      sentences.push_back(fmt::format("Output {}: {}.", i, *difference));
    }
  }
  return sentences;
}

std::set<std::string> DifferingMetrics(const Profile& gpu, const Profile& model) {
  std::set<std::string> names;
  for (const internal::Metric& metric : internal::Catalogue()) {
    const bool is_count =
        metric.metric_class == internal::MetricClass::kExact && !metric.is_ratio();
    if (!is_count && !gpu.measurement().counters.contains(metric.name)) continue;
    const std::string name(metric.name);
    if (ValueText(gpu, name) != ValueText(model, name)) names.insert(name);
  }
  return names;
}

std::string ExplainDifferences(const Profile& gpu, const Profile& model) {
  std::string text;
  for (const std::string& metric : DifferingMetrics(gpu, model)) {
    text += fmt::format("  {}: gpu {}, model {}\n", metric, ValueText(gpu, metric),
                        ValueText(model, metric));
  }
  return text + ExplainLines(gpu, model);
}

std::string ExplainLines(const Profile& gpu, const Profile& other) {
  std::string text;
  std::map<Place, std::pair<Counts, Counts>> places;
  for (const Site& site : gpu.sites()) Add(places[PlaceOf(site)].first, site);
  for (Site site : other.sites()) {
    // A GPU has only the requests of these.
    if (site.mechanism == Mechanism::kTma || site.mechanism == Mechanism::kConstant) {
      site.width = 0;
      site.transactions = site.ideal_transactions = site.lines = 0;
    }
    Add(places[PlaceOf(site)].second, site);
  }
  for (const auto& [place, counts] : places) {
    if (counts.first == counts.second) continue;
    const auto& [file, line, space, kind, mechanism] = place;
    text += fmt::format("  {}:{}  {} {}  {}\n", file, line,
                        mechanism == Mechanism::kPlain ? Name(space) : Name(mechanism), Name(kind),
                        internal::SourceText({WARPCHECK_SOURCE_DIR "/" + file, line}).value_or(""));
    text += CountsText("gpu", counts.first) + CountsText(other.backend(), counts.second);
  }
  return text;
}

}  // namespace warpcheck::agreement
