// The fixture and the measurements of the tests of format 2.

#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "baseline/checker/update.h"
#include "baseline/comparison/failure.h"
#include "baseline/comparison/snapshots.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {

inline constexpr const char* kFile = "sm_90.toml";

// Each kernel is launched once, with 100 warps in 25 blocks, at full occupancy.
inline Measurement Work(std::vector<Site> sites) {
  Measurement measurement = MeasurementOf(std::move(sites));
  measurement.transfers.emplace();
  for (KernelInfo& kernel : measurement.kernels) {
    kernel.registers_per_thread = 16;
    kernel.blocks = 25;
    kernel.warps = 100;
    kernel.theoretical_occupancy = 100;
    kernel.host_memory_arguments = 0;
  }
  return measurement;
}

inline Measurement Copy() { return Work({GlobalLoad(), GlobalStore()}); }

inline Measurement Two(int first_sectors, int second_sectors, const char* first = "gather",
                       const char* second = "scale") {
  return Work({In(first, At({{"k.cu", 1}}, GlobalLoad(first_sectors))),
               In(second, At({{"k.cu", 2}}, GlobalLoad(second_sectors)))});
}

inline Measurement Scaled(Measurement work, int launch, int traffic) {
  *work.kernels[0].blocks *= launch;
  *work.kernels[0].warps *= launch;
  for (Site& site : work.sites) {
    for (std::uint64_t* count :
         {&site.requests, &site.transactions, &site.ideal_transactions, &site.lines})
      *count *= traffic;
  }
  return work;
}

inline Measurement Spilling(int bytes) {
  Measurement work = Copy();
  work.kernels[0].spilled_bytes = bytes;
  for (const Kind kind : {Kind::kLoad, Kind::kStore})
    work.gaps.push_back({"copy", Space::kLocal, kind, "spills"});
  return work;
}

class Format2 : public testing::Test {
 protected:
  UpdateReport Update(const Measurement& work, const UpdateOptions& options = {}) const {
    return UpdateBaselines(folder.path(), std::vector<Observation>{{"A.B", Profile(work)}},
                           options);
  }

  Baselines Files() const { return ReadBaselines(folder.path(), origin); }
  std::string Text() const { return folder.Read(file_name); }
  std::string_view VerdictOf(const Measurement& work) const {
    return Name(Compare(Files(), "A.B", Profile(work)).verdict);
  }
  std::string Explain(const Measurement& work) const {
    const Profile profile(work);
    return ExplainComparison("A.B", Compare(Files(), "A.B", profile), profile, "");
  }

  void WriteFormat1(const Measurement& work) const {
    const Profile profile(work);
    std::string text = "[tests.'A.B']\n";
    for (const std::string& metric : MetricsOfFormat1(profile))
      text += metric + " = " + std::to_string(profile[metric]) + "\n";
    folder.Write(file_name, text);
  }

  void Edit(const std::string& old, const std::string& replacement) const {
    std::string text = Text();
    folder.Write(file_name, text.replace(text.find(old), old.size(), replacement));
  }

  // Records one measurement, and returns the failure of another. On the way it checks that `diff`
  // gives the same verdict from any two sides, and that an update makes the test pass.
  std::string Failure(const Measurement& before, const Measurement& after,
                      std::string_view verdict) const {
    folder.Write(file_name, "");
    Update(before);
    EXPECT_EQ(VerdictOf(before), "matched");
    EXPECT_EQ(VerdictOf(after), verdict);
    std::string failure = Explain(after);
    const bool counts_spills = SnapshotOf(Profile(before)).counts_spills;
    const Snapshot old_file{.entry = *Files().Lookup("A.B"), .counts_spills = counts_spills};
    const bool blocks = verdict == "regressed" || verdict == "changed";
    EXPECT_EQ(Update(after, {.take_regressions = false, .dry_run = true}).refused.empty(), !blocks);
    EXPECT_THAT(Update(after).refused, testing::IsEmpty());
    EXPECT_EQ(VerdictOf(after), "matched") << Text();
    const Snapshot new_file{.entry = *Files().Lookup("A.B"), .counts_spills = counts_spills};
    for (const Snapshot& earlier : {old_file, SnapshotOf(Profile(before))}) {
      for (const Snapshot& later : {new_file, SnapshotOf(Profile(after))})
        EXPECT_EQ(VerdictOfDiff(earlier, later), verdict) << earlier.is_file() << later.is_file();
    }
    return failure;
  }

  static std::string_view VerdictOfDiff(const Snapshot& before, const Snapshot& after) {
    const auto differences = CompareSnapshots(before, after).differences;
    const auto has = [&](SnapshotChange change) {
      return std::ranges::count(differences, change, &MetricDifference::change) != 0;
    };
    if (has(SnapshotChange::kWorse)) return "regressed";
    if (has(SnapshotChange::kChanged)) return "changed";
    if (has(SnapshotChange::kBetter)) return "improved";
    return has(SnapshotChange::kIncomparable) ? "incomplete" : "matched";
  }

  const Folder folder;
  Origin origin = Copy().origin;
  std::string file_name = kFile;
};

}  // namespace warpcheck::internal::test
