// Counts that depend on what ptxas makes of loops and loads, and on where lanes come together.

#include <vector>

#include "programs/loop_kernels.h"
#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

class Loops : public KernelTest {
 protected:
  // Zeros, so that every index that a kernel loads is in bounds.
  const DeviceArray<int> in{std::vector<int>(kLoopWords)};
  const DeviceArray<int> out{std::vector<int>(kLoopWords)};
};

TEST_F(Loops, LanesComeTogetherAfterOneHasFenced) {
  const Profile p = Measure([&] { FenceInOneLane(out.data(), in.data(), 100); });
  EXPECT_GLD_REQUESTS(p, 100 + 1);
  EXPECT_GST_REQUESTS(p, 2);
}

TEST_F(Loops, LanesDoNotWaitForOneThatSleeps) {
  const Profile p = Measure([&] { SleepInOneLane(out.data(), in.data(), 1); });
  EXPECT_GLD_REQUESTS(p, 1 + 2);
  EXPECT_GST_REQUESTS(p, 1 + 2);
}

TEST_F(Loops, AnUnusedLoadIsNotMade) {
  const Profile p = Measure([&] { LoadAndDiscard(out.data(), in.data()); });
  EXPECT_GLD_REQUESTS(p, 1);
  EXPECT_GLD_TRANSACTIONS(p, 16);
}

TEST_F(Loops, ALoadStaysInALoopThatSleeps) {
  EXPECT_GLD_REQUESTS(Measure([&] { RereadAfterSleep(out.data(), in.data(), 10); }), 10);
}

// nvcc makes one to eight iterations of four loads, and ptxas groups those as 4 + 4 + 2 + 1.
TEST_F(Loops, ARaggedLoopInAFunctionIsUnrolled) {
  EXPECT_GLD_REQUESTS(Measure([&] { SumRaggedRowsInAFunction(out.data(), in.data()); }), 4 * 11);
}

TEST_F(Loops, ALoopStaysRolledThoughItsFirstLoadLeavesIt) {
  EXPECT_GLD_REQUESTS(Measure([&] { SumRaggedRowsRolled(out.data(), in.data()); }), 1 + 8);
}

}  // namespace
}  // namespace warpcheck::test
