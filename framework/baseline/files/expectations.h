// An expectation file as data, and its parser. docs/expectations.md describes the format. Unlike a
// results file, it may hold nothing that this version does not know, since a check that was passed
// over would look like one that passed.

#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/site.h>

#include "core/catalogue.h"

namespace warpcheck::internal {

constexpr int kExpectationFormat = 2;
constexpr std::size_t kLargestExpectationFile = 64 << 20;

// What one metric should be. At least one of the three numbers is set.
struct Expectation {
  std::string metric;
  std::optional<double> value;
  std::optional<double> min;
  std::optional<double> max;
  std::optional<Tolerance> tolerance;  // It applies to `value`. Bounds are exact.
  SourceLocation location;
};

using ToleranceByMetric = std::map<std::string, Tolerance, std::less<>>;

// One table of expectations, in the order of the file.
struct ExpectationList {
  SourceLocation location;
  std::vector<Expectation> expectations;

  // Null if it does not list the metric.
  const Expectation* Find(std::string_view metric) const;
  Expectation* Find(std::string_view metric);
};

// What an entry expects of one kernel. A count that it does not list must be zero.
struct KernelEntry : ExpectationList {
  // Its name in the file. The only kernel of an entry has none, and no table of its own.
  std::string label;
  std::string accesses;   // See comparison/accesses.h.
  int accesses_line = 0;  // 0 if the file has no such record.
};

// What one EXPECT_BASELINE expects. Its own list is about the work as a whole.
//
// An entry of format 2 has kernels, and guards everything. One without them was recorded in format
// 1 or written by hand, and checks only what it lists. A file may hold both sorts.
struct BaselineEntry : ExpectationList {
  std::vector<KernelEntry> kernels;
  // The tolerances that the files give to all entries. Only Baselines::Lookup fills this in, for
  // the counts that are not listed.
  ToleranceByMetric shared_tolerances;

  bool guards_everything() const { return !kernels.empty(); }
  // Whether it has one kernel, whose expectations stand in the entry's own table.
  bool is_flat() const { return kernels.size() == 1 && kernels.front().label.empty(); }
  // Null if it has no such kernel.
  const KernelEntry* FindKernel(std::string_view label) const;
  KernelEntry* FindKernel(std::string_view label);
};

// Whether a metric cannot be divided among kernels, as hardware counters, copies and footprints
// cannot. A buffer's metrics are not divided either.
bool IsOfWholeWork(std::string_view metric);

// Whether a metric is written in a kernel's `launch` table.
bool DescribesLaunch(std::string_view metric);

// What counts may depend on besides the code and the architecture. A file notes them so that a
// failure can mention a difference, but they change no verdict.
struct RecordingConditions {
  std::string compiler;  // The CUDA compiler's version. Empty if unknown.
  int sm_count = 0;      // 0 if unknown.
  // Some entries were written under WARPCHECK_GUARD=all, so a run without it cannot show them
  // stale.
  bool guard = false;

  bool operator==(const RecordingConditions&) const = default;
};

struct ExpectationFile {
  std::string path;
  int format = 0;  // 0 if the file does not say.
  RecordingConditions recorded;
  ToleranceByMetric tolerances;                               // For the whole file.
  std::map<std::string, BaselineEntry, std::less<>> entries;  // By EntryKey.

  // Null if the file has no such entry.
  const BaselineEntry* Find(std::string_view key) const;
};

// The name of an entry: "Suite.Test", or "Suite.Test:label". Throws an Error unless it is UTF-8.
std::string EntryKey(std::string_view test, std::string_view label);

// The guard's label in a test that has baselines of its own, with apostrophes added until it is
// unique there. In any other test the guard uses no label.
inline constexpr std::string_view kWholeTestLabel = "whole test";

// Throws an Error about `subject`, such as "A buffer's name", unless TOML can hold the text.
void RequireUtf8(std::string_view text, std::string_view subject);

// Throws an Error that starts with "path:line: " for anything that is not a valid file. If the
// text is only part of the file, `line_in_file` gives the number that a location is to have for one
// of its lines.
ExpectationFile ParseExpectations(std::string_view text, const std::string& path,
                                  const std::function<int(int)>& line_in_file = nullptr);

// A file that does not exist reads as empty text, and so as a file with no entries.
std::string ReadExpectationText(const std::filesystem::path& path);
ExpectationFile ReadExpectations(const std::filesystem::path& path);

}  // namespace warpcheck::internal
