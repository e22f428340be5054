// Loads from constant memory, where lanes that differ take turns.

#include <functional>
#include <string>
#include <vector>

#include <warpcheck/warpcheck.h>

#include "lanes/kernels.h"
#include "lanes/lane_indices.h"
#include "support/tagged_line.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;

using Values = std::vector<double>;

unsigned WordOfTable(int index) {
  unsigned word = 0;
  for (int b = 0; b < 4; ++b)
    word |= static_cast<unsigned>((4 * index + b) % kTableModulus) << 8 * b;
  return word;
}

// What lane 0 stores, if it sums so many words.
unsigned Checksum(int words, const std::function<unsigned(int)>& word_at) {
  unsigned sum = 0;
  for (int w = 0; w < words; ++w) sum = 3 * sum + word_at(w);
  return sum;
}

class ConstantLoads : public KernelTest {
 protected:
  void SetUp() override { SKIP_UNDER_TRACE("indexed loads from constant memory"); }

  static Profile Count(const std::function<void()>& work) {
    return Measure(work, Options().Counters({"constant_load_transactions"}));
  }

  static Profile Load(const IndexOfLane& index_of, int width = 4) {
    const DeviceArray<unsigned char> bytes(static_cast<std::size_t>(kWarpLanes) * width);
    const DeviceArray<int> indices = LaneIndices(index_of);
    Profile p = Count([&] { LoadConstants(bytes.data(), indices.data(), width); });
    std::vector<unsigned char> expected;
    for (const int index : indices.ToHost()) {
      for (int b = 0; b < width; ++b) {
        expected.push_back(index == kInactive ? 0xff : (index * width + b) % kTableModulus);
      }
    }
    EXPECT_EQ(bytes.ToHost(), expected);
    return p;
  }

  // "requests, lanes, lookups, launches that read a __constant__"
  static Values Counts(const Profile& p) {
    return {p["constant_load_requests"], p["constant_load_lanes"], p["constant_load_transactions"],
            p["constant_memory_launches"]};
  }

  const DeviceArray<unsigned> out{kWarpLanes};
};

TEST_F(ConstantLoads, TakeALookupForEachAddress) {
  EXPECT_EQ(Counts(Load(AllTheSame)), (Values{1, 32, 1, 1}));
  EXPECT_EQ(Counts(Load(InPairs)), (Values{1, 32, 16, 1}));
  EXPECT_EQ(Counts(Load(Consecutive)), (Values{1, 32, 32, 1}));
  EXPECT_EQ(Counts(Load([](int lane) { return lane % 4 * 100; })), (Values{1, 32, 4, 1}));
}

TEST_F(ConstantLoads, CountOnlyActiveLanes) {
  EXPECT_EQ(Counts(Load([](int lane) { return lane < 5 ? lane : kInactive; })),
            (Values{1, 5, 5, 1}));
  EXPECT_EQ(Counts(Load([](int) { return kInactive; })), (Values{0, 0, 0, 1}));
}

TEST_F(ConstantLoads, CostTheSameUpToEightBytesAndAreSplitBeyond) {
  for (const int width : {1, 2, 8}) {
    EXPECT_EQ(Counts(Load(Consecutive, width)), (Values{1, 32, 32, 1})) << width;
  }
  EXPECT_EQ(Counts(Load(Consecutive, 16)), (Values{2, 64, 64, 1}));
}

TEST_F(ConstantLoads, OfNeighbouringWordsAreMerged) {
  const DeviceArray<int> indices = LaneIndices(Consecutive);
  EXPECT_EQ(Counts(Count([&] { LoadNeighbouringConstants(out.data(), indices.data()); })),
            (Values{1, 32, 32, 1}));
  EXPECT_EQ(out.ToHost()[7], WordOfTable(14) + WordOfTable(15));
}

TEST_F(ConstantLoads, IncludeThoseOfAParameterAtAnIndex) {
  const DeviceArray<int> indices = LaneIndices(InPairs);
  const Profile p = Count([&] { LoadFromParameter(out.data(), indices.data()); });
  EXPECT_EQ(out.ToHost()[31], 15U);
  EXPECT_EQ(Counts(p), (Values{1, 32, 16, 0}));
  EXPECT_CONSTANT_LOAD_REQUESTS(p.Only("parameter"), 1);
}

// ptxas may keep such an index in each lane's own register, and a GPU then counts the lanes.
TEST_F(ConstantLoads, AtOneIndexForTheWarpTakeOneLookup) {
  const Profile p = Count([&] { LoadConstantsInLoop(out.data(), 10); });
  const bool counts_lanes = p.backend() == "gpu" && p["constant_load_lanes"] != 0;
  EXPECT_EQ(Counts(p), (Values{10, counts_lanes ? 10.0 * kWarpLanes : 0, 10, 1}));
  EXPECT_EQ(out.ToHost()[0], Checksum(10, WordOfTable));
}

TEST_F(ConstantLoads, AtFixedAddressesMakeNoRequestAndAreNoticed) {
  EXPECT_EQ(Counts(Count([&] { LoadFixedConstants(out.data()); })), (Values{0, 0, 0, 1}));
  EXPECT_EQ(out.ToHost()[0], Checksum(kFixedWords, WordOfTable));
}

TEST_F(ConstantLoads, LeaveOutOrdinaryParameters) {
  const Profile p = Count([&] { LoadFixedParameters(out.data()); });
  EXPECT_EQ(out.ToHost()[0], Checksum(kFixedWords, [](int w) { return w; }));
  EXPECT_EQ(Counts(p), (Values{0, 0, 0, 0}));
  EXPECT_THAT(p.sites(), Each(Field(&Site::mechanism, Mechanism::kPlain)));
}

TEST_F(ConstantLoads, StayOutOfTheMetricsOfGlobalLoads) {
  const Profile p = Load(Consecutive);
  EXPECT_GLD_REQUESTS(p, 1);  // The indices.
  EXPECT_GLD_TRANSACTIONS(p, 4);
}

TEST_F(ConstantLoads, ByLaneAreBlamedWithACure) {
  ::testing::StringMatchResultListener listener;
  ::testing::ExplainMatchResult(HasMetric("constant_load_lanes", 0), Load(Consecutive), &listener);
  const TaggedLine line(WARPCHECK_TESTS_DIR "/lanes/kernels.cu", "constant");
  EXPECT_THAT(listener.str(), AllOf(HasSubstr(line.place), HasSubstr("constant load"),
                                    HasSubstr("keep the table in global or shared memory")));
}

}  // namespace
}  // namespace warpcheck::test
