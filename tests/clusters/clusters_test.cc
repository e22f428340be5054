// What each access to a block of the cluster computes, and in which metric it is counted.

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include <warpcheck/warpcheck.h>

#include "clusters/remote_kernels.h"
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr int kBlocks = 2;

// What a lane does to each word that it reaches.
enum class Effect { kRead, kReplace, kAdd, kReadAndAdd, kXor };

struct RemoteCase {
  std::string name;
  RemoteAccess access;
  Effect effect;
  int words;  // For each lane.
  int remote_requests = 1;
};

void PrintTo(const RemoteCase& which, std::ostream* out) { *out << which.name; }

struct Memory {
  Words cells;
  Words loaded;
};

Memory ExpectedOf(const RemoteCase& which, Target target) {
  Memory memory{Words(kBlocks * kWordsOfBlock), Words(kBlocks * 32)};
  for (int i = 0; i < kBlocks * kWordsOfBlock; ++i) {
    memory.cells[i] = InitialWord(i / kWordsOfBlock, i % kWordsOfBlock);
  }
  for (int thread = 0; thread < kBlocks * 32; ++thread) {
    const int block = thread / 32;
    const int lane = thread % 32;
    const int named = NamesOtherBlock(target, lane) ? 1 - block : block;
    for (int i = 0; i < which.words; ++i) {
      Word& word = memory.cells[named * kWordsOfBlock + lane * kCellWords + i];
      const Effect effect = which.effect;
      if (effect == Effect::kRead || effect == Effect::kReadAndAdd) memory.loaded[thread] += word;
      if (effect == Effect::kAdd || effect == Effect::kReadAndAdd) word += OperandOf(block);
      if (effect == Effect::kReplace) word = OperandOf(block);
      if (effect == Effect::kXor) word ^= OperandOf(block);
    }
  }
  return memory;
}

class Cluster : public KernelTest, public ::testing::WithParamInterface<RemoteCase> {
 protected:
  void SetUp() override {
    if (!CanRunClusters()) GTEST_SKIP() << "Clusters need sm_90";
  }

  // Also checks the kernel's results.
  static Profile MeasureAccess(Target target) {
    const DeviceArray<Word> cells(kBlocks * kWordsOfBlock);
    const DeviceArray<Word> loaded(kBlocks * 32);
    Profile profile =
        Measure([&] { AccessInCluster(GetParam().access, target, cells.data(), loaded.data()); });
    const Memory expected = ExpectedOf(GetParam(), target);
    EXPECT_EQ(cells.ToHost(), expected.cells);
    EXPECT_EQ(loaded.ToHost(), expected.loaded);
    return profile;
  }
};

TEST_P(Cluster, CountsAnAccessToAnotherBlockApart) {
  const Profile p = MeasureAccess(Target::kOtherBlock);
  const int requests = kBlocks * GetParam().remote_requests;
  EXPECT_REMOTE_SHARED_REQUESTS(requests != 0 ? p.Only("remote") : p, requests);
  // Each warp fills its own cells, and reads them back.
  EXPECT_SHARED_STORE_REQUESTS(p, kBlocks);
  EXPECT_SHARED_LOAD_REQUESTS(p, kBlocks);
  EXPECT_SHARED_ATOMIC_REQUESTS(p, 0);
  EXPECT_THAT(p, HasNoBankConflicts());
}

// st.async and red.async always go by way of the cluster's network.
TEST_P(Cluster, CountsAnAccessToItsOwnBlockAsAPlainOne) {
  const RemoteAccess access = GetParam().access;
  const bool is_async = access >= RemoteAccess::kAsyncStore && access <= RemoteAccess::kAsyncXor;
  EXPECT_REMOTE_SHARED_REQUESTS(MeasureAccess(Target::kOwnBlock), is_async ? kBlocks : 0);
}

TEST_P(Cluster, CountsARequestOnceIfOnlySomeLanesNameAnotherBlock) {
  EXPECT_REMOTE_SHARED_REQUESTS(MeasureAccess(Target::kOddLanesOther),
                                kBlocks * GetParam().remote_requests);
}

const RemoteCase kCases[] = {
    {"Load", RemoteAccess::kLoad, Effect::kRead, 1},
    {"VectorLoad", RemoteAccess::kVectorLoad, Effect::kRead, 4},
    {"GenericLoad", RemoteAccess::kGenericLoad, Effect::kRead, 1},
    {"Store", RemoteAccess::kStore, Effect::kReplace, 1},
    {"GenericStore", RemoteAccess::kGenericStore, Effect::kReplace, 1},
    {"IntegerAdd", RemoteAccess::kIntegerAdd, Effect::kAdd, 1},
    {"GenericIntegerAdd", RemoteAccess::kGenericIntegerAdd, Effect::kReadAndAdd, 1},
    // The atomic is tried and refused, and then takes a load and a swap.
    {"FloatAdd", RemoteAccess::kFloatAdd, Effect::kAdd, 1, /*remote_requests=*/3},
    {"WideAdd", RemoteAccess::kWideAdd, Effect::kAdd, 2},
    {"AsyncStore", RemoteAccess::kAsyncStore, Effect::kReplace, 1},
    {"AsyncVectorStore", RemoteAccess::kAsyncVectorStore, Effect::kReplace, 4},
    {"AsyncWideStore", RemoteAccess::kAsyncWideStore, Effect::kReplace, 2},
    {"AsyncAdd", RemoteAccess::kAsyncAdd, Effect::kAdd, 1},
    {"AsyncXor", RemoteAccess::kAsyncXor, Effect::kXor, 1},
    // Like every operation of an mbarrier, an arrival moves no data.
    {"Arrive", RemoteAccess::kArrive, Effect::kRead, 0, /*remote_requests=*/0},
};

INSTANTIATE_TEST_SUITE_P(Accesses, Cluster, ::testing::ValuesIn(kCases),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcheck::test
