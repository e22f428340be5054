// Prints what the machine's backend counts for each case of the corpus. On a GPU, that is the
// record. README.md says how to use it.
//
//   cache_recorder RUNS [GLOB [COUNTER...]]

#include <fnmatch.h>

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <warpcheck/measure.h>

#include "caches/corpus/corpus.h"

namespace warpcheck::test::caches {
namespace {

// Prints one row for each run. Returns the origin of the counts.
Origin PrintRuns(const Case& which, int runs, const std::vector<std::string>& counters) {
  Options options;
  options.Counters(counters);
  if (which.warm_cache) options.WarmCache();
  const Work work = which.prepare();
  Origin origin;
  for (int run = 0; run < runs; ++run) {
    const Profile profile = Measure(work, options);
    std::printf("%s,%s", which.name.c_str(), which.set == Set::kHeldOut ? "held_out" : "tuning");
    for (const std::string& counter : counters) std::printf(",%.0f", profile[counter]);
    std::printf(",%s\n", which.worse_by != nullptr ? which.worse_by : "");
    std::fflush(stdout);
    origin = profile.origin();
  }
  return origin;
}

int Record(int runs, const char* glob, const std::vector<std::string>& counters) {
  std::printf("case,set");
  for (const std::string& counter : counters) std::printf(",%s", counter.c_str());
  std::printf(",worse_by\n");
  Origin origin;
  bool failed = false;
  for (const Case& which : AllCases()) {
    if (fnmatch(glob, which.name.c_str(), 0) != 0) continue;
    try {
      origin = PrintRuns(which, runs, counters);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s failed: %s\n", which.name.c_str(), error.what());
      failed = true;
    }
  }
  if (origin.backend.empty()) throw Error(std::string("No case ran that matches ") + glob + ".");
  std::printf("# %s, %s, %s, %d multiprocessors\n", origin.backend.c_str(),
              origin.device.empty() ? "simulated" : origin.device.c_str(), origin.arch.c_str(),
              origin.sm_count);
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace warpcheck::test::caches

int main(int argc, char** argv) try {
  namespace caches = warpcheck::test::caches;
  if (argc < 2) throw warpcheck::Error("Usage: cache_recorder RUNS [GLOB [COUNTER...]]");
  std::vector<std::string> counters = {caches::kL2Reads, caches::kDramReads};
  if (argc > 3) counters.assign(argv + 3, argv + argc);
  return caches::Record(std::stoi(argv[1]), argc > 2 ? argv[2] : "*", counters);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
