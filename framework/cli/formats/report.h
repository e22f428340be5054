// What the report formats show: many tests, each compared with something. Plain data, whose paths
// are relative to the repository wherever they lie inside it.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/accesses.h"
#include "baseline/comparison/comparison.h"

namespace warpcheck::internal::cli {

// The status of a test or of one metric, in the order of a report: the gravest comes first.
enum class Status {
  kRegressed,
  kFailed,  // For another reason than a regression.
  kImproved,
  kChanged,  // In neither direction, as a tolerance may.
  kNew,
  kRemoved,
  kUnchanged,
  kUnchecked,  // Measured, but compared with nothing.
};

std::string_view Name(Status status);

// Whether the status makes the command exit with 1.
inline bool IsFailure(Status status) { return status <= Status::kFailed; }

// One row of an entry's table. A value that is unset was not measured, or not listed.
struct MetricRow {
  std::string metric;
  std::optional<std::string> kernel;  // As in MetricComparison.
  Status status = Status::kUnchanged;
  std::optional<double> before;
  std::optional<double> now;
  std::string before_text;  // "8,192", "at most 2,048", "not listed".
  std::string now_text;
  std::string change_text;    // "+63,488 (+3,100%)".
  double rise = 0;            // How far `now` is above the number that it was judged against.
  bool may_be_worse = false;  // It changed in no known direction, which fails as a regression does.

  // The metric, after its kernel if there are several.
  std::string Title() const;
};

using Sources = SavedSources;

// One Profile of one test on one device, or a test that has none to show.
struct ReportEntry {
  std::string name;
  std::string target;
  std::string origin;  // Where the present values are from: "model: sm_90".
  Status status = Status::kUnchecked;
  bool fails_test = false;  // An improvement or a new entry may fail its test too.
  SourceLocation test;
  SourceLocation baseline;  // Or whatever else the earlier values are from. The line may be 0.
  std::vector<MetricRow> rows;
  // The judgements behind the rows, from which the accesses to blame are found.
  std::vector<MetricComparison> judged;
  std::vector<KernelComparison> kernels;
  std::vector<std::string> notes;
  Profile profile;  // May be empty.
  std::shared_ptr<const Sources> sources;

  // Whether it makes the command exit with 1.
  bool is_failure() const;
  // Null if the text is not at hand.
  const std::string* SourceLine(const SourceLocation& location) const;
};

// The tests that an executable lists, and that have no results from a device.
struct NotRun {
  std::string subject;  // The executable, and which results they are if there are two sets.
  std::string origin;
  std::vector<std::string> tests;

  // Gives "7 tests did not run: A.B, A.C, and 5 more."
  std::string Summary() const;
};

struct Report {
  std::string before_heading = "baseline";
  std::string now_heading = "now";
  std::vector<ReportEntry> entries;
  // These are shown but are no failure, since the tests may have been filtered on purpose.
  std::vector<NotRun> not_run;

  // Puts the gravest entries first, and the gravest rows of each.
  void Sort();
  bool has_failures() const;
  // Gives "2 regressed, 30 unchanged (model: sm_90)".
  std::string Headline() const;
};

// Whether a format shows the entry in full, and not in a list.
inline bool NeedsAttention(const ReportEntry& entry) { return entry.status < Status::kUnchanged; }

// Lists the first few of the names: "A, B, C, and 5 more".
std::string ListSome(std::span<const std::string> names);

// How many times worse the entry's worst regression is than before. 1 if it has none with numbers.
double RegressionFactor(const ReportEntry& entry);

// The entry's rows, without those that stayed the same.
std::vector<MetricRow> Differences(const ReportEntry& entry);

// Gives "4,096 global sectors (ideal 1,024), 512 shared wavefronts". Empty without a Profile.
std::string DescribeTraffic(const ReportEntry& entry);

// Says how each named buffer is read and written, or else what footprints the Profile has.
std::vector<std::string> DescribeFootprints(const ReportEntry& entry);

// A source line that is to blame.
struct Blame {
  SourceLocation location;  // The user's if there is one. The file is empty if there is no line.
  std::string site;         // As DescribeGroup gives it.
  std::string history;      // What the access was before, if that is known.
  std::string quote;        // May be empty, as may the cure.
  std::string cure;
};

// The few lines that explain an entry's regressions.
std::vector<Blame> BlameLines(const ReportEntry& entry);

}  // namespace warpcheck::internal::cli
