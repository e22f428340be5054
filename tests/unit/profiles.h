// Hand-built Profiles, and the source files that they point into.

#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include <warpcheck/profile.h>

namespace warpcheck::internal::test {

// A file that lasts as long as the object. Each has a folder of its own, since text is cached.
class SourceFile {
 public:
  SourceFile(const std::string& name, const std::string& text)
      : folder_(testing::TempDir() + "warpcheck_XXXXXX") {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
    path_ = folder_ + "/" + name;
    std::ofstream(path_) << text;
  }
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() { std::filesystem::remove_all(folder_); }

  const std::string& path() const { return path_; }
  SourceLocation Line(int line) const { return {path_, line}; }

 private:
  std::string folder_;
  std::string path_;
};

// 100 requests of 4 bytes a lane, at copy.cu:7, a file that cannot be read.
inline Site Access(Space space, Kind kind, std::uint64_t each, std::uint64_t ideal_each) {
  return {.kernel = "copy",
          .space = space,
          .kind = kind,
          .width = 4,
          .requests = 100,
          .transactions = 100 * each,
          .ideal_transactions = 100 * ideal_each,
          .stack = {{"/absent/copy.cu", 7}}};
}

inline Site GlobalLoad(std::uint64_t sectors_each = 4) {
  Site site = Access(Space::kGlobal, Kind::kLoad, sectors_each, 4);
  site.lines = 100 * (sectors_each == 32 ? 32 : (sectors_each + 3) / 4);
  return site;
}

inline Site GlobalStore(std::uint64_t sectors_each = 4) {
  Site site = GlobalLoad(sectors_each);
  site.kind = Kind::kStore;
  return site;
}

inline Site SharedLoad(std::uint64_t wavefronts_each = 1) {
  return Access(Space::kShared, Kind::kLoad, wavefronts_each, 1);
}

inline Site LocalStore() { return Access(Space::kLocal, Kind::kStore, 4, 4); }

// 100 requests whose cost is not known, such as a GPU's TMA loads.
inline Site Unpriced(Mechanism mechanism, Space space = Space::kGlobal, Kind kind = Kind::kLoad) {
  Site site = Access(space, kind, 0, 0);
  site.width = 0;
  site.mechanism = mechanism;
  site.priced = false;
  return site;
}

inline Site At(Stack stack, Site site) {
  site.stack = std::move(stack);
  return site;
}

inline Site In(std::string kernel, Site site) {
  site.kernel = std::move(kernel);
  return site;
}

// One launch of each kernel that the sites name, or else of "copy", on an H200.
inline Measurement MeasurementOf(std::vector<Site> sites) {
  Measurement measurement{.origin = {"gpu", "sm_90", "NVIDIA H200", 132},
                          .sites = std::move(sites)};
  for (const Site& site : measurement.sites) {
    if (measurement.kernels.empty() || measurement.kernels.back().name != site.kernel) {
      measurement.kernels.push_back({.name = site.kernel, .launches = 1});
    }
  }
  if (measurement.kernels.empty()) measurement.kernels.push_back({.name = "copy", .launches = 1});
  return measurement;
}

inline Profile ProfileOf(std::vector<Site> sites) {
  return Profile(MeasurementOf(std::move(sites)));
}

inline Profile WithCounter(const std::string& name, double value, std::vector<Site> sites = {}) {
  Measurement measurement = MeasurementOf(std::move(sites));
  measurement.counters[name] = value;
  return Profile(std::move(measurement));
}

inline Profile WithGap(Space space, std::vector<Site> sites) {
  Measurement measurement = MeasurementOf(std::move(sites));
  measurement.gaps.push_back({.kernel = "copy", .space = space, .cause = "bulk copies"});
  return Profile(std::move(measurement));
}

// The text of the Error that `action` throws.
inline std::string ErrorFrom(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace warpcheck::internal::test

#define EXPECT_ERROR(expression, text)                                                        \
  EXPECT_THAT(::warpcheck::internal::test::ErrorFrom([&] { static_cast<void>(expression); }), \
              ::testing::HasSubstr(text))
