// What simulating the caches adds to a plain Measure under the model, in CPU time on one thread. It
// times the cases of tests/caches/corpus whose names match a glob, or else all.
//
//   cache_cost [GLOB]

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>

#include <warpcheck/measure.h>

#include "caches/corpus/corpus.h"

namespace warpcheck::test::caches {
namespace {

double Milliseconds(const Work& work, const Options& options) {
  const std::clock_t start = std::clock();
  Measure(work, options);
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void PrintCosts(const char* glob) {
  std::printf("%-30s %10s %12s %6s\n", "case", "plain ms", "simulated ms", "ratio");
  for (const Case& which : AllCases()) {
    if (fnmatch(glob, which.name.c_str(), 0) != 0) continue;
    const Work work = which.prepare();
    double plain = HUGE_VAL;
    double simulated = HUGE_VAL;
    for (int run = 0; run < 2; ++run) {  // The first run also loads the kernels.
      plain = std::min(plain, Milliseconds(work, Options()));
      simulated = std::min(simulated, Milliseconds(work, Options().Counters({kDramReads})));
    }
    std::printf("%-30s %10.1f %12.1f %6.2f\n", which.name.c_str(), plain, simulated,
                simulated / plain);
  }
}

}  // namespace
}  // namespace warpcheck::test::caches

int main(int argc, char** argv) try {
  setenv("WARPCHECK_BACKEND", "model", /*replace=*/1);
  setenv("WARPCHECK_THREADS", "1", /*replace=*/1);
  warpcheck::test::caches::PrintCosts(argc > 1 ? argv[1] : "*");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
