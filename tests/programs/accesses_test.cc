// Which accesses are counted, and at which line of the user's.

#include <string>
#include <vector>

#include "programs/gpu_only_kernels.h"
#include "programs/library_kernels.h"
#include "programs/program_test.h"
#include "support/tagged_line.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;

class Lanes : public ProgramTest {};

TEST_F(Lanes, APartialWarpIsOneRequestOfFewerSectors) {
  const Profile p = Measure([&] { StridedRead(out.data(), in.data(), 1, nullptr, 1, 32 + 9); });
  EXPECT_GLD_REQUESTS(p, 2);
  EXPECT_GLD_TRANSACTIONS(p, 4 + 2);
  EXPECT_GLD_IDEAL_TRANSACTIONS(p, 4 + 2);
}

TEST_F(Lanes, AWarpThatIsPredicatedOffMakesNoRequest) {
  constexpr int kEveryWarp = kBlockSize / 32;
  const Profile some = Measure([&] { PredicatedRead(out.data(), 32 + 8); });
  EXPECT_GLD_REQUESTS(some, kEveryWarp + 2);
  EXPECT_GLD_TRANSACTIONS(some, 4 * kEveryWarp + 4 + 1);

  const Profile none = Measure([&] { PredicatedRead(out.data(), 0); });
  EXPECT_GLD_REQUESTS(none, kEveryWarp);
  EXPECT_GLD_TRANSACTIONS(none, 4 * kEveryWarp);
}

TEST_F(Lanes, AGenericLoadCountsInEachSpaceThatItReaches) {
  for (const int shared_lanes : {0, 8, 32}) {
    SCOPED_TRACE(::testing::Message() << shared_lanes << " lanes in shared memory");
    const Profile p =
        Measure([&] { GenericRead(out.data(), in.data(), shared_lanes); }).Only("generic");
    EXPECT_GLD_REQUESTS(p, shared_lanes < 32 ? 1 : 0);
    EXPECT_GLD_TRANSACTIONS(p, (32 - shared_lanes) / 8);
    EXPECT_SHARED_LOAD_REQUESTS(p, shared_lanes > 0 ? 1 : 0);
    EXPECT_SHARED_LOAD_TRANSACTIONS(p, shared_lanes > 0 ? 1 : 0);
  }
}

class SourceLines : public ProgramTest {
 protected:
  static std::string Place(const std::string& file, const std::string& tag) {
    return TaggedLine(WARPCHECK_TESTS_DIR "/programs/" + file, tag).place;
  }

  // The outermost frame of each site.
  static std::vector<std::string> KernelLines(const Profile& profile) {
    std::vector<std::string> places;
    for (const Site& site : profile.sites()) {
      const std::string& file = site.stack.front().file;
      places.push_back(file.substr(file.rfind('/') + 1) + ":" +
                       std::to_string(site.stack.front().line));
    }
    return places;
  }

  // Every site is at `place`, and a failure says so without naming any header.
  static std::string ExpectBlamed(const Profile& profile, const std::string& place) {
    EXPECT_THAT(KernelLines(profile), Each(place));
    ::testing::StringMatchResultListener why;
    EXPECT_FALSE(IsCoalesced().MatchAndExplain(profile, &why));
    EXPECT_THAT(why.str(), AllOf(HasSubstr(place), Not(ContainsRegex("\\.(h|hpp|cuh):"))));
    return why.str();
  }
};

TEST_F(SourceLines, OfAtomicAddIsTheCallers) {
  const Profile p = Measure([&] { AddAtomically(in.data(), 8); });
  EXPECT_GLOBAL_ATOMIC_REQUESTS(p, kWarps);
  EXPECT_GLOBAL_ATOMIC_TRANSACTIONS(p, kThreads);
  ExpectBlamed(p, Place("everyday_kernels.cu", "atomic-add"));
}

TEST_F(SourceLines, OfLdgInAHelperAreTheHelpersAndThenTheKernels) {
  const Profile p = Measure([&] { ReadThroughHelper(out.data(), in.data(), 2); });
  ExpectOutput(1);
  EXPECT_GLD_TRANSACTIONS(p.Only("in-helper"), 2 * kSectors);
  EXPECT_GLD_TRANSACTIONS(p.Only("calls-helper"), 2 * kSectors);
  const std::string kernel = Place("everyday_kernels.cu", "calls-helper");
  EXPECT_THAT(ExpectBlamed(p.Loads(), kernel),
              ContainsRegex(Place("everyday_kernels.cu", "in-helper") + ".*called from " + kernel));
}

TEST_F(SourceLines, OfCubInASharedLibraryIsTheCallers) {
  const Profile p = Measure([&] { SumFours(out.data(), in.data()); });
  EXPECT_EQ(out.ToHost()[kBlockLoadThreads - 1], 4);
  EXPECT_GLD_REQUESTS(p, 4 * kBlockLoadThreads / 32);
  EXPECT_GLD_TRANSACTIONS_PER_REQUEST(p, 16);
  ExpectBlamed(p.Loads(), Place("library_kernels.cu", "block-load"));
}

TEST_F(SourceLines, AFunctionThatIsNotInlinedCountsForEachCaller) {
  const Profile p = Measure([&] { CallFromTwoKernels(out.data(), in.data()); });
  ExpectOutput(1);
  EXPECT_GLD_TRANSACTIONS(p.Only("out-of-line"), 3 * kSectors);
  EXPECT_GLD_TRANSACTIONS(p.Kernel("first_caller"), kSectors);
  EXPECT_GLD_TRANSACTIONS(p.Kernel("second_caller"), 2 * kSectors);
}

class Thrust : public KernelTest {
 protected:
  static constexpr int kFloats = 1 << 16;
};

TEST_F(Thrust, FillStoresAsManySectorsAsTheDataHas) {
  const auto data = Floats(kFloats, 0);
  const Profile p = Measure([&] { ThrustFill(data.data(), kFloats, 3); });
  EXPECT_EQ(data.ToHost(), std::vector<float>(kFloats, 3));
  EXPECT_GST_TRANSACTIONS(p, kFloats / 8);
  EXPECT_GLD_TRANSACTIONS(p, 0);
}

// Its second pass reads one partial sum for each block, and their number is Thrust's to choose.
TEST_F(Thrust, ReduceLoadsAboutAsManySectorsAsTheDataHas) {
  const auto data = Floats(kFloats, 2);
  float sum = 0;
  const Profile p = Measure([&] { sum = ThrustSum(data.data(), kFloats); });
  EXPECT_EQ(sum, 2 * kFloats);
  EXPECT_GLD_TRANSACTIONS(p, AllOf(Ge(kFloats / 8), Le(kFloats / 8 + kFloats / 800)));
}

class Textures : public ProgramTest {};

TEST_F(Textures, FetchesStayOutOfThePlainMetrics) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear.devPtr = in.data();
  resource.res.linear.desc = {32, 0, 0, 0, cudaChannelFormatKindFloat};
  resource.res.linear.sizeInBytes = in.bytes();
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  CheckCuda(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  const Profile p = Measure([&] { ReadTexture(out.data(), texture); });
  CheckCuda(cudaDestroyTextureObject(texture));
  ExpectOutput(1);
  EXPECT_GLD_TRANSACTIONS(p, 0);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
  if (IsGapOfTrace(p, "texture_requests")) return;
  EXPECT_TEXTURE_REQUESTS(p, kThreads / 32);
}

class BulkCopies : public ProgramTest {};

TEST_F(BulkCopies, LoadsStayOutOfThePlainMetrics) {
  if (!RunsHopperCode()) GTEST_SKIP() << "cp.async.bulk needs sm_90";
  const Profile p = Measure([&] { BulkLoad(out.data(), in.data()); });
  ExpectOutput(1);
  EXPECT_TMA_LOAD_REQUESTS(p, kBlocks);
  EXPECT_GLD_TRANSACTIONS(p, 0);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
  if (p.backend() != "gpu") {
    EXPECT_TMA_LOAD_TRANSACTIONS(p, kSectors);
  } else {
    EXPECT_THAT([&] { p["tma_load_transactions"]; }, FailsWith("Counters("));
  }
}

TEST_F(BulkCopies, StoresStayOutOfThePlainMetrics) {
  if (!RunsHopperCode()) GTEST_SKIP() << "cp.async.bulk needs sm_90";
  const Profile p = Measure([&] { BulkStore(out.data(), in.data()); });
  ExpectOutput(1);
  EXPECT_TMA_STORE_REQUESTS(p, kBlocks);
  EXPECT_GST_TRANSACTIONS(p, 0);
  EXPECT_GLD_TRANSACTIONS(p, kSectors);
  EXPECT_THAT(p, IsCoalesced());
}

}  // namespace
}  // namespace warpcheck::test
