#include "agreement/record.h"

#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <warpcheck/measure.h>

#include "agreement/recording.h"

namespace warpcheck::agreement {

using Json = nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Element, {{Element::kInteger, "integer"},
                                       {Element::kHalf, "half"},
                                       {Element::kBfloat16, "bf16"},
                                       {Element::kFloat, "float"},
                                       {Element::kDouble, "double"}})

void to_json(Json& json, const PartialSum& partial) { json = {partial.sum, partial.magnitude}; }
void from_json(const Json& json, PartialSum& partial) { partial = {json.at(0), json.at(1)}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checksum, element, bytes, hash, sums)

namespace {

// Relative to the repository, or else to the folder that holds the toolkit's or system's include/.
std::string Portable(const std::filesystem::path& file) {
  constexpr std::string_view kRepository = WARPCHECK_SOURCE_DIR "/";
  const std::string path = file.lexically_normal();
  if (path.starts_with(kRepository)) return path.substr(kRepository.size());
  const std::size_t include = path.rfind("/include/");
  return include == std::string::npos ? file.filename().string() : path.substr(include + 1);
}

Stack Portable(const Stack& stack) {
  std::vector<SourceLocation> frames;
  for (const SourceLocation& frame : stack) frames.push_back({Portable(frame.file), frame.line});
  return Stack(std::move(frames));
}

// Breaks lines down to the level of a site, so that records are small and their diffs readable.
std::string Print(const Json& json, int depth = 0) {
  if (!json.is_structured() || json.empty() || depth == 3) return json.dump();
  std::string text = json.is_array() ? "[" : "{";
  for (const auto& item : json.items()) {
    text += fmt::format("\n{}{}{},", std::string(depth + 1, ' '),
                        json.is_array() ? "" : Json(item.key()).dump() + ": ",
                        Print(item.value(), depth + 1));
  }
  text.back() = '\n';
  return text + std::string(depth, ' ') + (json.is_array() ? "]" : "}");
}

}  // namespace

// Unrolling repeats an instruction many times over. Summing the copies changes no metric.
Profile Condense(const Profile& profile) {
  Measurement measurement = profile.measurement();
  measurement.sites.clear();
  std::map<std::string, std::size_t> positions;
  for (const Site& site : profile.sites()) {
    const Stack stack = Portable(site.stack);
    std::string key = fmt::format("{} {} {} {} {}", site.kernel, Name(site.space), Name(site.kind),
                                  Name(site.mechanism), site.width);
    for (const SourceLocation& frame : stack) key += fmt::format(" {}:{}", frame.file, frame.line);
    const auto [position, is_new] = positions.emplace(key, measurement.sites.size());
    if (is_new) {
      measurement.sites.push_back({.kernel = site.kernel,
                                   .space = site.space,
                                   .kind = site.kind,
                                   .width = site.width,
                                   .stack = stack,
                                   .mechanism = site.mechanism,
                                   .priced = site.priced});
    }
    Site& sum = measurement.sites[position->second];
    sum.requests += site.requests;
    sum.transactions += site.transactions;
    sum.ideal_transactions += site.ideal_transactions;
    sum.lines += site.lines;
    sum.lanes += site.lanes;
    sum.collisions += site.collisions;
    sum.host_requests += site.host_requests;
  }
  for (Gap& gap : measurement.gaps) gap.stack = Portable(gap.stack);
  return Profile(std::move(measurement));
}

Record Run(const Case& which) {
  if (which.set != "hopper") return Run(which, Options());
  return Run(which, Options().Counters({"tma_load_transactions", "tma_store_transactions"}));
}

Record Run(const Case& which, Options options) {
  std::optional<Context> context;
  options.BeforeEachRun([&] { context.emplace(); });
  Record record{.compiler = CudaCompiler(),
                .profile = Condense(Measure([&] { which.body(*context); }, options))};
  for (const Output& output : context->DownloadOutputs()) {
    record.outputs.push_back(Summarise(output));
  }
  if (record.outputs.empty()) throw Error("The case has no output. Make one with Out or InOut.");
  return record;
}

std::filesystem::path RecordPath(const std::filesystem::path& folder, const Case& which) {
  return folder / (which.name + ".json");
}

void Write(const Record& record, const std::filesystem::path& path) {
  const Json json = {{"compiler", record.compiler},
                     {"outputs", record.outputs},
                     {"profile", Json::parse(ToJson(record.profile))}};
  WriteFile(path, Print(json) + "\n");
}

Record Read(const std::filesystem::path& path) {
  try {
    const Json json = Json::parse(ReadRecordFile(path));
    return {json.at("compiler"), json.at("outputs"), ProfileFromJson(json.at("profile").dump())};
  } catch (const Json::exception& error) {
    throw Error(
        fmt::format("{} is not a record: {}. Record it again.", path.string(), error.what()));
  }
}

}  // namespace warpcheck::agreement
