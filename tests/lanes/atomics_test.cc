// Global atomics whose lanes have the same address.

#include <string>
#include <vector>

#include <warpcheck/warpcheck.h>

#include "lanes/kernels.h"
#include "lanes/lane_indices.h"
#include "support/tagged_line.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

constexpr int kElements = 1024;
constexpr int kWordsOfSector = 8;

int Scattered(int lane) { return 32 * lane; }
int InScatteredPairs(int lane) { return lane / 2 * 32; }

class GlobalAtomics : public KernelTest {
 protected:
  // A GPU counts collisions only on request, for which it runs the work again.
  template <typename T>
  static Options Counting(const DeviceArray<T>& elements) {
    return Options().Counters({"global_atomic_collisions"}).BeforeEachRun([elements] {
      CheckCuda(cudaMemset(elements.data(), 0, elements.bytes()));
    });
  }

  template <typename T = unsigned>
  static Profile Add(const IndexOfLane& index_of) {
    const DeviceArray<T> elements(kElements);
    const DeviceArray<int> indices = LaneIndices(index_of);
    Profile p =
        Measure([&] { AddToElements(elements.data(), indices.data()); }, Counting(elements));
    std::vector<T> expected(kElements);
    for (const int index : indices.ToHost()) {
      if (index != kInactive) ++expected[index];
    }
    EXPECT_EQ(elements.ToHost(), expected);
    return p;
  }

  // "lanes, sectors, excess lanes, collisions"
  static std::vector<double> Counts(const Profile& p) {
    return {p["global_atomic_lanes"], p["global_atomic_transactions"],
            p["global_atomic_excess_lanes"], p["global_atomic_collisions"]};
  }

  // What a failure says of a metric's instructions.
  static std::string Explanation(const Profile& p, const std::string& metric) {
    ::testing::StringMatchResultListener listener;
    ::testing::ExplainMatchResult(HasMetric(metric, -1), p, &listener);
    return listener.str();
  }
};

using Values = std::vector<double>;

TEST_F(GlobalAtomics, AtDifferentAddressesNeverCollide) {
  EXPECT_EQ(Counts(Add(OnlyTheFirst)), (Values{1, 1, 0, 0}));
  EXPECT_EQ(Counts(Add(Consecutive)), (Values{32, 4, 0, 0}));
  EXPECT_EQ(Counts(Add(Scattered)), (Values{32, 32, 0, 0}));
  EXPECT_EQ(Counts(Add<unsigned long long>(Consecutive)), (Values{32, 8, 0, 0}));
}

TEST_F(GlobalAtomics, AtOneAddressSendItsSectorForEachLane) {
  EXPECT_EQ(Counts(Add(AllTheSame)), (Values{32, 1, 32 - kWordsOfSector, 31}));
  EXPECT_EQ(Counts(Add<float>(AllTheSame)), (Values{32, 1, 32 - kWordsOfSector, 31}));
  EXPECT_EQ(Counts(Add<unsigned long long>(AllTheSame)), (Values{32, 1, 28, 31}));
}

TEST_F(GlobalAtomics, InPairsSendEachSectorTwice) {
  EXPECT_EQ(Counts(Add(InPairs)), (Values{32, 2, 16, 2}));
  // These sectors have room for every lane, so only the collisions show it.
  EXPECT_EQ(Counts(Add(InScatteredPairs)), (Values{32, 16, 0, 16}));
}

TEST_F(GlobalAtomics, CountOnlyActiveLanes) {
  EXPECT_EQ(Counts(Add([](int lane) { return lane % 2 == 0 ? 0 : kInactive; })),
            (Values{16, 1, 8, 15}));
  EXPECT_EQ(Counts(Add([](int) { return kInactive; })), (Values{0, 0, 0, 0}));
}

TEST_F(GlobalAtomics, ThroughAGenericPointerCountOnlyTheLanesInGlobalMemory) {
  const DeviceArray<unsigned> elements(kElements);
  const DeviceArray<int> indices = LaneIndices(AllTheSame);
  const Profile p = Measure([&] { AddThroughGenericPointer(elements.data(), indices.data(), 12); },
                            Counting(elements));
  EXPECT_EQ(elements.ToHost()[0], 20U);
  EXPECT_EQ(Counts(p), (Values{20, 1, 12, 19}));
}

TEST_F(GlobalAtomics, ThatTheCompilerCombinesHaveOneLane) {
  const DeviceArray<unsigned> counter(1);
  const DeviceArray<int> indices = LaneIndices(AllTheSame);
  const Profile p =
      Measure([&] { AddToOneCounter(counter.data(), indices.data()); }, Counting(counter));
  EXPECT_EQ(counter.ToHost()[0], 32U);
  EXPECT_EQ(Counts(p), (Values{1, 1, 0, 0}));
}

// Two neighbours swap the same word, so one of them has to try again.
TEST_F(GlobalAtomics, OnHalvesCollideInTheirWord) {
  const DeviceArray<unsigned> elements(kElements);
  const DeviceArray<int> indices = LaneIndices(Consecutive);
  const Profile p =
      Measure([&] { AddToHalves(elements.data(), indices.data()); }, Counting(elements));
  constexpr unsigned kTwoOnes = 0x3c003c00;
  EXPECT_EQ(elements.ToHost()[kWarpLanes / 2 - 1], kTwoOnes);
  EXPECT_GLOBAL_ATOMIC_REQUESTS(p, 2);
  EXPECT_GLOBAL_ATOMIC_LANES(p, 32 + 16);
}

TEST_F(GlobalAtomics, HaveTheirCollisionsUnaskedOnlyWhereAddressesAreSeen) {
  const DeviceArray<unsigned> elements(kElements);
  const DeviceArray<int> indices = LaneIndices(InScatteredPairs);
  const Profile p = Measure([&] { AddToElements(elements.data(), indices.data()); });
  if (p.backend() != "gpu") {
    EXPECT_GLOBAL_ATOMIC_COLLISIONS(p.Only("add"), 16);
  } else {
    EXPECT_THAT([&] { p["global_atomic_collisions"]; },
                ThrowsMessage<Error>(HasSubstr("Counters({\"global_atomic_collisions\"})")));
  }
}

TEST_F(GlobalAtomics, ThatCollideAreBlamedWithACure) {
  const TaggedLine line(WARPCHECK_TESTS_DIR "/lanes/kernels.cu", "add");
  EXPECT_THAT(Explanation(Add(AllTheSame), "global_atomic_lanes"),
              AllOf(HasSubstr(line.place), HasSubstr("32.0 lanes each"),
                    HasSubstr("lanes take turns at one address: combine their values")));
  EXPECT_THAT(Explanation(Add(Scattered), "global_atomic_lanes"), Not(HasSubstr("take turns")));
}

}  // namespace
}  // namespace warpcheck::test
