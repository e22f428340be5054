// The closed forms of the reference kernels whose lanes take turns: at different addresses of
// constant memory, and at one address of an atomic.

#include <warpcheck/kernels/kernels.h>

#include "selftest/measure_workload.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

using kernels::ScatterMethod;
using kernels::TableMemory;

constexpr int kLookups = kWarps * kernels::kLookupsPerThread;

class Lookup : public KernelTest {};

TEST_F(Lookup, InConstantMemoryTakesATurnForEachAddress) {
  SKIP_UNDER_TRACE("indexed loads from constant memory");
  for (const int spread : {1, 4, 32}) {
    SCOPED_TRACE(spread);
    const Profile p = MeasureAndVerify(LookupWorkload(TableMemory::kConstant, spread),
                                       Options().Counters({"constant_load_transactions"}));
    EXPECT_GLD_REQUESTS(p, 0);
    EXPECT_CONSTANT_LOAD_REQUESTS(p, kLookups);
    EXPECT_CONSTANT_LOAD_TRANSACTIONS(p, spread * kLookups);
  }
}

TEST_F(Lookup, InGlobalMemoryTakesOneLineWhateverTheSpread) {
  for (const int spread : {1, 4, 32}) {
    SCOPED_TRACE(spread);
    const Profile p = MeasureAndVerify(LookupWorkload(TableMemory::kGlobal, spread));
    EXPECT_GLD_REQUESTS(p, kLookups);
    EXPECT_GLD_LINES(p, kLookups);
    EXPECT_CONSTANT_LOAD_REQUESTS(p, 0);
    EXPECT_CONSTANT_MEMORY_LAUNCHES(p, 0);
  }
}

class ScatterAdd : public KernelTest {
 protected:
  static Profile Count(ScatterMethod method, int run) {
    return MeasureAndVerify(ScatterAddWorkload(method, run),
                            Options().Counters({"global_atomic_collisions"}));
  }
};

// A warp's 32 / run sums lie in 4 / run sectors, or in one.
TEST_F(ScatterAdd, ByEachLaneSendsASectorForEachLaneOfARun) {
  for (const int run : {1, 2, 4, 32}) {
    SCOPED_TRACE(run);
    const int sectors = run < 4 ? 4 / run : 1;
    const Profile p = Count(ScatterMethod::kEachLane, run);
    EXPECT_GLOBAL_ATOMIC_LANES(p, kThreads);
    EXPECT_GLOBAL_ATOMIC_TRANSACTIONS(p, sectors * kWarps);
    EXPECT_GLOBAL_ATOMIC_EXCESS_LANES(p, (32 - 8 * sectors) * kWarps);
    EXPECT_GLOBAL_ATOMIC_COLLISIONS(p, (run - 1) * sectors * kWarps);
  }
}

TEST_F(ScatterAdd, CombinedFirstHasTheSameSectorsAndNoCollision) {
  const Profile p = Count(ScatterMethod::kCombineFirst, 32);
  EXPECT_GLOBAL_ATOMIC_LANES(p, kWarps);
  EXPECT_GLOBAL_ATOMIC_TRANSACTIONS(p, kWarps);
  EXPECT_GLOBAL_ATOMIC_EXCESS_LANES(p, 0);
  EXPECT_GLOBAL_ATOMIC_COLLISIONS(p, 0);
}

}  // namespace
}  // namespace warpcheck::test
