// The CPU time that reading and updating expectation files take.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include <fmt/core.h>
#include <toml++/toml.h>
#include <unistd.h>

#include "baseline/checker/update.h"
#include "baseline/files/baselines.h"
#include "baseline/files/safe_io.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

constexpr int kRounds = 9;

Origin Gpu() { return {"gpu", "sm_90", "NVIDIA H200", 132}; }

std::vector<Observation> Observations(int count, std::uint64_t requests) {
  // The traffic of a tiled transpose.
  Measurement work;
  work.origin = Gpu();
  work.kernels.push_back(
      {.name = "k", .launches = 1, .blocks = 1, .warps = 8, .theoretical_occupancy = 100});
  for (const Space space : {Space::kGlobal, Space::kShared}) {
    for (const Kind kind : {Kind::kLoad, Kind::kStore}) {
      work.sites.push_back({.kernel = "k",
                            .space = space,
                            .kind = kind,
                            .width = 4,
                            .requests = requests,
                            .transactions = 4 * requests,
                            .lines = requests});
    }
  }
  const Profile profile(work);
  std::vector<Observation> observations;
  observations.reserve(count);
  for (int i = 0; i < count; ++i) {
    observations.push_back({fmt::format("Transpose.MovesEachSectorOnce/size_{}", i), profile});
  }
  return observations;
}

// The least milliseconds of each task. They take turns, so that all meet the same load.
std::vector<double> Time(const std::vector<std::function<void()>>& tasks) {
  std::vector<double> best(tasks.size(), HUGE_VAL);
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const std::clock_t start = std::clock();
      tasks[i]();
      best[i] = std::min(best[i], 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
  }
  return best;
}

void Report(std::string_view what, double time, double reference) {
  fmt::print("{:<48} {:7.1f} ms / {:7.1f} ms = {:5.2f}\n", what, time, reference, time / reference);
}

void Run(const fs::path& folder) {
  const fs::path small = folder / "small";
  const fs::path large = folder / "large";
  UpdateBaselines(small, Observations(1'000, 1));
  UpdateBaselines(large, Observations(10'000, 1));
  const auto text = [](const fs::path& each) {
    return ReadFile(ArchitectureFile(each, Gpu()), kLargestExpectationFile).value();
  };
  const std::string small_text = text(small);
  const std::string large_text = text(large);
  std::uint64_t requests = 1;
  const std::vector<double> times = Time({
      [&] { std::ignore = toml::parse(small_text); },
      [&] { ReadBaselines(small, Gpu()); },
      [&] { UpdateBaselines(small, Observations(1, ++requests)); },
      [&] { UpdateBaselines(small, Observations(1'000, ++requests)); },
      [&] { std::ignore = toml::parse(large_text); },
      [&] { ReadBaselines(large, Gpu()); },
      [&] { LazyBaselines(large, Gpu()).For("Transpose.MovesEachSectorOnce/size_5000"); },
  });
  Report("reading 1,000 entries / toml++'s parse", times[1], times[0]);
  Report("reading 10,000 entries / toml++'s parse", times[5], times[4]);
  Report("reading 10,000 entries / reading 1,000", times[5], times[1]);
  Report("reading one of 10,000 entries / reading them all", times[6], times[5]);
  Report("updating one of 1,000 entries / updating all", times[2], times[3]);
}

}  // namespace
}  // namespace warpcheck::internal

// NOLINTNEXTLINE(bugprone-exception-escape): an Error should end the benchmark, with its text.
int main() {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("warpcheck_{}", getpid());
  warpcheck::internal::Run(folder);
  std::filesystem::remove_all(folder);
}
