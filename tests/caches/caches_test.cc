// The simulated caches of sm_90, as a user's test meets them. The disabled suites at the end are
// run by baselines_test.py.

#include <cstdlib>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <warpcheck/warpcheck.h>

#include "caches/kernels.h"
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

constexpr const char* kL2 = "l2_read_transactions";
constexpr const char* kDram = "dram_read_transactions";
constexpr int kKiB = 1 << 10;
constexpr int kMiB = 1 << 20;
constexpr int kSectorsInAMiB = kMiB / 32;
constexpr int kWordsInAMiB = kMiB / 4;
constexpr int kSmall = 64;  // This leaves 2 multiprocessors, and 800 KiB of L2.

Options Caches(int shrink = 1) { return Options().Counters({kL2, kDram}).ShrinkMachine(shrink); }

// The sectors read from L2, and from DRAM.
std::pair<double, double> Reads(const std::function<void()>& work,
                                const Options& options = Caches()) {
  const Profile p = Measure(work, options);
  return {p[kL2], p[kDram]};
}

auto FailsWith(const std::string& text) { return ::testing::ThrowsMessage<Error>(HasSubstr(text)); }

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { unsetenv(name_); }

 private:
  const char* name_;
};

class SimulatedCaches : public KernelTest {
 protected:
  void ReadAMiB() const { SweepData(in, kMiB, /*sweeps=*/1, /*blocks=*/64); }
  Profile MeasureAMiB(const Options& options) const {
    return Measure([&] { ReadAMiB(); }, options);
  }

  const DeviceArray<int> memory{std::size_t{4} * kWordsInAMiB};
  int* const in = memory.data();
};

TEST_F(SimulatedCaches, ReadAStreamOnceAtEachLevel) {
  EXPECT_THAT(Reads([&] { ReadAMiB(); }), Pair(kSectorsInAMiB, kSectorsInAMiB));
}

TEST_F(SimulatedCaches, Fetch64BytesOrWhatTheLoadAsksFor) {
  const auto reads = [&](LoadForm form) { return Reads([&] { LoadWords(in, 1024, 128, form); }); };
  EXPECT_THAT(reads(LoadForm::kPlain), Pair(1024, 2048));
  EXPECT_THAT(reads(LoadForm::kFetch128), Pair(1024, 4096));
  EXPECT_THAT(reads(LoadForm::kFetch256), Pair(1024, 8192));
}

TEST_F(SimulatedCaches, KeepInL1WhatSharedMemoryLeavesRoomFor) {
  constexpr int kSectors = 128 * kKiB / 32;
  const auto reads = [&](LoadForm form, int shared_bytes) {
    return Reads([&] { SweepData(in, 128 * kKiB, 3, 1, form, shared_bytes); });
  };
  EXPECT_THAT(reads(LoadForm::kPlain, 0), Pair(kSectors, kSectors));
  EXPECT_THAT(reads(LoadForm::kPlain, 200 * kKiB), Pair(3 * kSectors, kSectors));
  EXPECT_THAT(reads(LoadForm::kPastL1, 0), Pair(3 * kSectors, kSectors));
}

// Were warps or blocks replayed one after another, each would find its own share still in L2.
TEST_F(SimulatedCaches, ReadAgainWhatTheResidentWarpsTogetherDoNotFitInL2) {
  const auto work = [&] { SweepData(in, 2 * kMiB, /*sweeps=*/3, /*blocks=*/4); };
  EXPECT_EQ(Reads(work).second, 2 * kSectorsInAMiB);
  EXPECT_THAT(Reads(work, Caches(kSmall)), Pair(6 * kSectorsInAMiB, 6 * kSectorsInAMiB));
}

TEST_F(SimulatedCaches, ShowTheOrderOfTilesOnASmallMachine) {
  constexpr int kRows = 4;
  constexpr int kColumns = 128;
  const auto panels_from_dram = [&](int group, int shrink) {
    const auto work = [&] { ReadPanels(in, kRows, in + kWordsInAMiB, kColumns, group); };
    return Reads(work, Caches(shrink)).second * 32 / kPanelBytes;
  };
  EXPECT_EQ(panels_from_dram(/*group=*/1, /*shrink=*/1), kRows + kColumns);
  EXPECT_EQ(panels_from_dram(kRows, kSmall), kRows + kColumns);
  EXPECT_EQ(panels_from_dram(/*group=*/1, kSmall), kRows + kRows * kColumns);
}

TEST_F(SimulatedCaches, MergeTheReadsThatNeighboursMakeTogether) {
  EXPECT_THAT(Reads([&] { LoadWords(in, 6 * 256, /*stride=*/0); }), Pair(1, 2));
  EXPECT_THAT(Reads([&] { LoadWords(in, 132 * 256, /*stride=*/0); }), Pair(22, 2));
}

TEST_F(SimulatedCaches, KeepL2AndEmptyL1BetweenLaunches) {
  const auto twice = [&] {
    ReadAMiB();
    ReadAMiB();
  };
  EXPECT_THAT(Reads(twice), Pair(2 * kSectorsInAMiB, kSectorsInAMiB));
  EXPECT_THAT(Reads(twice), Pair(2 * kSectorsInAMiB, kSectorsInAMiB)) << "Each starts cold.";
}

TEST_F(SimulatedCaches, KeepWhatStoresMemsetsAndCopiesWrite) {
  const std::vector<char> host(kMiB / 4);
  const auto work = [&] {
    StoreWords(in, kWordsInAMiB / 4, /*stride=*/1);
    CheckCuda(cudaMemset(in + kWordsInAMiB / 4, 0, kMiB / 4));
    CheckCuda(cudaMemcpy(in + kWordsInAMiB / 2, host.data(), kMiB / 4, cudaMemcpyHostToDevice));
    ReadAMiB();
  };
  EXPECT_THAT(Reads(work), Pair(kSectorsInAMiB, kSectorsInAMiB / 4));
}

TEST_F(SimulatedCaches, ReadTheRestOfASectorThatLeavesL2HalfWritten) {
  const auto reads = [&](int stride) {
    const auto work = [&] {
      StoreWords(in, 1024, stride);
      StoreWords(in + kWordsInAMiB, 2 * kWordsInAMiB, 1);
    };
    return Reads(work, Caches(kSmall));
  };
  EXPECT_THAT(reads(1), Pair(0, 0));
  EXPECT_THAT(reads(8), Pair(0, 1024));
}

TEST_F(SimulatedCaches, FetchTheSectorsOfAtomicsFromDramAlone) {
  EXPECT_THAT(Reads([&] { AddToWords(in, 8192); }), Pair(0, 1024));
}

TEST_F(SimulatedCaches, ReadLocalMemoryThatHasLeftL1) {
  constexpr int kThreads = 4096;
  constexpr int kSectors = kThreads * kLocalWords / 8;
  const auto work = [&] { UseLocalArray(in, kThreads); };
  EXPECT_THAT(Reads(work), Pair(0, 0));
  EXPECT_THAT(Reads(work, Caches(kSmall)), Pair(kSectors, kSectors));
}

TEST_F(SimulatedCaches, ServeEverySectorOfAnAsyncCopyFromL2) {
  EXPECT_THAT(Reads([&] { CopyAsyncTwice(in, /*padding=*/0); }), Pair(256, 128));
  EXPECT_THAT(Reads([&] { CopyAsyncTwice(in, /*padding=*/16); }), Pair(512, 128));
}

TEST_F(SimulatedCaches, ReadAMulticastOnce) {
  const Profile p = Measure([&] { Multicast(in); }, Caches());
  EXPECT_TMA_LOAD_TRANSACTIONS(p, 256);
  EXPECT_EQ(p[kL2], 128);
  EXPECT_EQ(p[kDram], 128);
}

TEST_F(SimulatedCaches, DoNotReadHostMemoryFromDram) {
  void* pinned = nullptr;
  CheckCuda(cudaMallocHost(&pinned, 4096));
  EXPECT_THAT(Reads([&] { LoadWords(static_cast<int*>(pinned), 1024, 1); }), Pair(128, 0));
  CheckCuda(cudaFreeHost(pinned));
}

TEST_F(SimulatedCaches, DoNotTakeANewAllocationForTheOneThatHadItsAddress) {
  const auto work = [] {
    for (int i = 0; i < 4; ++i) {
      void* fresh = nullptr;
      CheckCuda(cudaMalloc(&fresh, 4096));
      LoadWords(static_cast<int*>(fresh), 1024, 1);
      CheckCuda(cudaFree(fresh));
    }
  };
  EXPECT_THAT(Reads(work), Pair(4 * 128, 4 * 128));
}

TEST_F(SimulatedCaches, AreWarmedByAFirstRunOfTheWork) {
  int preparations = 0;
  const Profile p = MeasureAMiB(Caches().WarmCache().BeforeEachRun([&] { ++preparations; }));
  EXPECT_EQ(preparations, 2);
  EXPECT_KERNEL_LAUNCHES(p, 1);
  EXPECT_EQ(p[kL2], kSectorsInAMiB);
  EXPECT_EQ(p[kDram], 0);

  const auto evict = [&] { SweepData(in + kWordsInAMiB, 2 * kMiB, 1, 4); };
  const auto work = [&] { LoadWords(in, 1024, 1); };
  EXPECT_THAT(Reads(work, Caches(kSmall).WarmCache().BeforeEachRun(evict)), Pair(128, 128));

  int n = 256;
  const auto growing = [&] { LoadWords(in, n *= 2, 1); };
  EXPECT_THAT([&] { Reads(growing, Caches().WarmCache()); }, FailsWith("other kernels or grids"));
}

TEST_F(SimulatedCaches, GiveTheSameValuesForAnyThreadsAddressesAndRaces) {
  constexpr int kPieces = 1024;
  std::vector<DeviceArray<int>> kept;  // So that each run has other addresses.
  std::vector<std::pair<double, double>> runs;
  for (const char* threads : {"1", "2", "7"}) {
    const ScopedVariable setting("WARPCHECK_THREADS", threads);
    kept.emplace_back(1000 * (kept.size() + 1));
    const int* data = kept.emplace_back(kPieces * 256).data();
    int* next = kept.emplace_back(std::vector{0}).data();
    runs.push_back(Reads([&] { ReadFromQueue(data, kPieces, next); }, Caches(132)));
  }
  EXPECT_GT(runs[0].second, kPieces * 32 / 2);
  EXPECT_THAT(runs, ::testing::Each(runs[0]));
}

TEST_F(SimulatedCaches, AreCalledSimulatedWhereverTheyAreShown) {
  const std::string name = "simulated_dram_read_transactions_shrunk_16";
  const Profile p = MeasureAMiB(Options().ShrinkMachine(16));
  EXPECT_THAT(p.Metrics(), AllOf(Contains(name), Not(Contains(kDram))));
  EXPECT_EQ(p[name], p[kDram]);

  std::ostringstream table;
  table << p;
  EXPECT_THAT(table.str(), AllOf(HasSubstr(name), HasSubstr("simulated for 8 multiprocessors and "
                                                            "3,200 KiB of L2, shrunk 16 times")));
  ::testing::StringMatchResultListener failure;
  EXPECT_FALSE(::testing::ExplainMatchResult(HasMetric(kDram, 0), p, &failure));
  EXPECT_THAT(failure.str(), HasSubstr("is 32,768 simulated sectors"));

  std::string json = ToJson(p);
  const Profile read = ProfileFromJson(json);
  EXPECT_EQ(read[kDram], kSectorsInAMiB);
  EXPECT_EQ(read.measurement().simulated_machine.value().multiprocessors, 8);
  json.replace(json.find(name), name.size(), kDram);
  EXPECT_THAT([&] { ProfileFromJson(json); }, FailsWith("does not suit $.simulated_machine"));
}

TEST_F(SimulatedCaches, AreNotComparedWithThoseOfAnotherMachine) {
  const Profile small = MeasureAMiB(Caches(16));
  EXPECT_THAT(MeasureAMiB(Caches(16)), IsNoWorseThan(small, {kDram}));
  const auto compare = [&] {
    ::testing::Value(MeasureAMiB(Caches()), IsNoWorseThan(small, {kDram}));
  };
  EXPECT_THAT(compare, FailsWith("since the simulated machine had 132 multiprocessors"));
}

TEST_F(SimulatedCaches, HaveNoValueUnaskedOrAfterAFilter) {
  const Profile plain = MeasureAMiB(Options());
  EXPECT_FALSE(plain.measurement().simulated_machine);
  EXPECT_THAT([&] { return plain[kDram]; }, FailsWith("was not collected"));
  EXPECT_THAT([&] { return MeasureAMiB(Caches()).Loads()[kDram]; },
              FailsWith("is simulated for a whole measurement"));
}

TEST_F(SimulatedCaches, RefuseBadRequests) {
  for (const int factor : {-1, 0, 133}) {
    EXPECT_THAT([&] { MeasureAMiB(Options().ShrinkMachine(factor)); },
                FailsWith("Give a factor from 1 to its number of multiprocessors, which is 132."));
  }
  for (const char* name : {"dram__sectors_read.sum", "simulated_dram_read_transactions"}) {
    EXPECT_THAT([&] { MeasureAMiB(Options().Counters({name})); },
                FailsWith("Ask for dram_read_transactions"));
  }
  const ScopedVariable setting("WARPCHECK_SHRINK_MACHINE", "0");
  EXPECT_THAT([&] { MeasureAMiB(Options()); }, FailsWith("WARPCHECK_SHRINK_MACHINE=0 cannot"));
}

TEST_F(SimulatedCaches, GiveNoNumberForTrafficThatTheyCannotSee) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {in, {32, 0, 0, 0, cudaChannelFormatKindSigned}, 128};
  const cudaTextureDesc reading{};
  cudaTextureObject_t texture = 0;
  CheckCuda(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));

  const std::pair<std::function<void()>, std::string> cases[] = {
      {[&] { FetchTexture(in + 32, texture); }, "fetch_texture has texture accesses"},
      {[&] { Spill(in); }, "register spills"},
      {[&] { LoadWords(in, 256, 1, LoadForm::kAfterPrefetch); }, "has prefetch instructions"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { Reads(each.first); }, FailsWith(each.second));
    const ScopedVariable setting("WARPCHECK_SHRINK_MACHINE", "16");
    const Profile p = Measure(each.first);
    EXPECT_THAT([&] { return p.CountedOnly()[kDram]; }, FailsWith(each.second));
  }
  CheckCuda(cudaDestroyTextureObject(texture));
}

// It takes several seconds and 1 GiB.
TEST_F(SimulatedCaches, DISABLED_HoldOnlyTheResidentBlocksAndRefuseTooMany) {
  const auto work = [&] { ScatterLoads(in, /*warps=*/4096, /*times=*/520); };
  EXPECT_EQ(Reads(work, Caches(132)).first, 4096.0 * 520 * 32);
  EXPECT_THAT([&] { Reads(work); }, FailsWith("too much to keep in memory"));
}

// A suite that knows nothing of caches. BAD=1 puts the tiles in a bad order.
class DISABLED_Suite : public SimulatedCaches {  // NOLINT(readability-identifier-naming)
 protected:
  void Tiles() const {
    ReadPanels(in, 4, in + kWordsInAMiB, 128, std::getenv("BAD") != nullptr ? 1 : 4);
  }
};

TEST(DISABLED_Gpu, HasNoSmallerMachine) {
  EXPECT_THAT([] { Measure([] {}, Options().ShrinkMachine(4)); },
              FailsWith("Options().ShrinkMachine() is for the model's simulated caches"));
  EXPECT_THAT([] { Measure([] {}); },
              FailsWith("WARPCHECK_SHRINK_MACHINE is for the model's simulated caches"));
}

TEST_F(DISABLED_Suite, Measured) {
  EXPECT_BASELINE(Measure([&] { Tiles(); }));
}

TEST_F(DISABLED_Suite, Guarded) {
  Tiles();
  LoadWords(in + 3 * kWordsInAMiB, 8192, 1);
}

}  // namespace
}  // namespace warpcheck::test
