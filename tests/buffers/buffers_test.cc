// Footprints and buffers of plain loads, stores and atomics.

#include "buffers/buffers_test.h"

#include <algorithm>
#include <random>
#include <set>
#include <sstream>
#include <vector>

#include <warpcheck/kernels/matmul.h>
#include <warpcheck/kernels/reread.h>
#include <warpcheck/kernels/transpose.h>

#include "buffers/kernels.h"
#include "support/tagged_line.h"

namespace warpcheck::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string Explain(const Profile& profile, const ProfileMatcher& matcher) {
  testing::StringMatchResultListener listener;
  matcher.MatchAndExplain(profile, &listener);
  return listener.str();
}

DeviceArray<int> Indices(int n, const std::function<int(int)>& index_of) {
  std::vector<int> indices(n);
  for (int i = 0; i < n; ++i) indices[i] = index_of(i);
  return DeviceArray<int>(indices);
}

class Buffers : public BuffersTest {
 protected:
  Profile Read(const std::function<int(int)>& index_of) const {
    const DeviceArray<int> indices = Indices(kFloats, index_of);
    return Measure([&] { ReadAt(out, in, indices.data(), kFloats); }, InAndOut());
  }

  template <typename T>
  void CheckAgainstHost(int seed) const;
};

TEST_F(Buffers, ACopyMovesEachSectorOnce) {
  const Profile p = Measure([&] { kernels::Copy(out, in, kFloats); }, InAndOut());
  EXPECT_THAT(p.Buffer("in"), ReadsEachSectorOnce());
  EXPECT_THAT(p.Buffer("out"), WritesEachSectorOnce());
  EXPECT_THAT(p, testing::AllOf(ReadsEachSectorOnce(), WritesEachSectorOnce()));
  EXPECT_LOAD_FOOTPRINT(p, kSectors);
  EXPECT_STORE_FOOTPRINT(p, kSectors);
  EXPECT_STORE_FOOTPRINT(p.Buffer("in"), 0);
  EXPECT_GLD_TRANSACTIONS(p.Buffer("in"), kSectors);
  EXPECT_GLD_TRANSACTIONS(p.Buffer("out"), 0);
  EXPECT_THAT(p.Buffer("in"), IsCoalesced());
}

TEST_F(Buffers, FootprintsAreCollectedOnlyOnRequest) {
  const auto work = [&] { kernels::Reread(out, in, kFloats, 4); };
  EXPECT_ERROR(Measure(work)["load_footprint"], "load_footprint was not collected");
  EXPECT_ERROR(testing::Value(Measure(work), ReadsEachSectorOnce()),
               "ReadsEachSectorOnce() needs a footprint, which was not collected");
  const Profile p = Measure(work, Options().Counters({"load_footprint"}));
  EXPECT_LOAD_FOOTPRINT(p, kSectors);
  EXPECT_GLD_TRANSACTIONS(p, 4 * kSectors);
  EXPECT_FALSE(p.Has("store_footprint"));
  EXPECT_ERROR(p.Buffer("in"), "no buffer was named");
}

TEST_F(Buffers, NamingThemChangesNoOtherMetric) {
  const auto work = [&] { kernels::Transpose(out, in + 1, 64, kernels::TransposeMethod::kTiled); };
  const Profile plain = Measure(work);
  const Profile named = Measure(work, Options().Buffer("a", in, 1000).Buffer("b", in + 250, 5000));
  for (const std::string& metric : plain.Metrics()) EXPECT_METRIC(named, metric, plain[metric]);
  EXPECT_EQ(named.sites().size(), plain.sites().size());
}

TEST_F(Buffers, HalfOfTheInputTwiceIsNotEachSectorOnce) {
  const Profile p = Read([](int i) { return i % (kFloats / 2); }).Buffer("in");
  EXPECT_GLD_TRANSACTIONS(p, kSectors);
  EXPECT_LOAD_FOOTPRINT(p, kSectors / 2);
  EXPECT_THAT(p, Not(ReadsEachSectorOnce()));
  EXPECT_THAT(p, Not(ReadsNoSectorTwice()));
  const TaggedLine line(WARPCHECK_TESTS_DIR "/buffers/kernels.cu", "element");
  const std::string text = Explain(p, ReadsEachSectorOnce());
  EXPECT_THAT(text,
              StartsWith("which reads 256 of the 512 sectors of the buffer \"in\", 2 times on "
                         "average: 256 reads too many ("));
  EXPECT_THAT(text, HasSubstr(line.place + "  global load, 4 B  128 requests"));
  EXPECT_THAT(text, Not(HasSubstr("indices[i]")));
}

TEST_F(Buffers, HalfOfTheInputOnceIsOnlyNoSectorTwice) {
  const Profile p = Read([](int i) { return i < kFloats / 2 ? i : -1; });
  EXPECT_THAT(p.Buffer("in"), Not(ReadsEachSectorOnce()));
  EXPECT_THAT(p.Buffer("in"), ReadsNoSectorTwice());
  EXPECT_THAT(p.Buffer("out"), Not(WritesEachSectorOnce()));
  EXPECT_THAT(p.Buffer("out"), WritesNoSectorTwice());
}

TEST_F(Buffers, LanesOfOneRequestShareASector) {
  const Profile p = Read([](int i) { return i ^ 31; });
  EXPECT_THAT(p.Buffer("in"), ReadsEachSectorOnce());
}

TEST_F(Buffers, MisalignedWarpsBothReadTheSectorBetweenThem) {
  const Profile p =
      Measure([&] { kernels::Copy(out, in + 1, kFloats); }, Options().Buffer("in", in + 1, kBytes));
  EXPECT_EQ(p.measurement().buffers.at(0).sectors, kSectors + 1);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("in"), kSectors + 1);
  EXPECT_THAT(Explain(p.Buffer("in"), ReadsEachSectorOnce()),
              testing::AllOf(HasSubstr("127 reads too many"), HasSubstr("misaligned by 4 bytes")));
}

TEST_F(Buffers, AMatrixProductReadsItsOperandsOnceForEachTile) {
  constexpr int kSide = 64;
  const Profile p = Measure([&] { kernels::MatmulTiled(out, in, in + kFloats, kSide); },
                            InAndOut().Buffer("b", in + kFloats, kBytes));
  for (const char* operand : {"in", "b"}) {
    EXPECT_LOAD_FOOTPRINT(p.Buffer(operand), kSectors);
    EXPECT_GLD_TRANSACTIONS(p.Buffer(operand), kSectors * kSide / kernels::kMatmulTile);
  }
  EXPECT_LOAD_FOOTPRINT(p, 2 * kSectors);
  EXPECT_THAT(p.Buffer("out"), WritesEachSectorOnce());
}

TEST_F(Buffers, NeighboursShareASectorAndARequest) {
  const Profile p = Measure([&] { kernels::Copy(out, in, 32); },
                            Options().Buffer("high", in + 12, 80).Buffer("low", in, 48));
  EXPECT_LOAD_FOOTPRINT(p, 4);
  EXPECT_GLD_REQUESTS(p, 1);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("low"), 2);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("high"), 3);
  for (const char* name : {"low", "high"}) {
    EXPECT_GLD_REQUESTS(p.Buffer(name), 1);
    EXPECT_THAT(p.Buffer(name), ReadsEachSectorOnce());
  }
}

TEST_F(Buffers, ALaneGoesByItsFirstByte) {
  const Profile p =
      Measure([&] { kernels::Copy(reinterpret_cast<float4*>(out), memory.As<float4>(), 1); },
              Options().Buffer("head", in, 4).Buffer("tail", in + 1, 12));
  EXPECT_LOAD_FOOTPRINT(p.Buffer("head"), 1);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("tail"), 0);
}

// Each warp's lanes have a random start and stride, or are scattered, over more than a page of the
// bitmap. Some of the random pieces that the input is cut into are named.
template <typename T>
void Buffers::CheckAgainstHost(int seed) const {
  constexpr int kElements = (3 << 20) / sizeof(T);
  constexpr int kThreads = 1024;
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::vector<int> indices;
  for (int stride = 0; std::ssize(indices) < kThreads;) {
    if (below(3) == 0) stride = below(2) == 0 ? below(7) - 3 : below(600) - 300;
    const int start = 10'000 + below(kElements - 20'000);
    const int sort = below(8);
    for (int lane = 0; lane < 32; ++lane) {
      const int index = sort == 0 ? below(kElements) : start + lane * stride;
      indices.push_back(sort == 1 && below(2) == 0 ? -1 : index);
    }
  }
  std::set<int> edges = {0, kElements};
  for (int i = 0; i < 12; ++i) edges.insert(std::max(indices[below(kThreads)], 0));
  const std::vector<int> cuts(edges.begin(), edges.end());

  const DeviceArray<T> input(kElements);
  const DeviceArray<int> on_device(indices);
  Options options;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (i % 3 == 2) continue;
    options.Buffer(std::to_string(i), input.data() + cuts[i], (cuts[i + 1] - cuts[i]) * sizeof(T));
  }
  const Profile p =
      Measure([&] { ReadAt(reinterpret_cast<T*>(out), input.data(), on_device.data(), kThreads); },
              options);

  const auto sectors_in = [&](int first_thread, int threads, int begin, int end) {
    std::set<std::size_t> sectors;
    for (int i = first_thread; i < first_thread + threads; ++i) {
      if (indices[i] >= begin && indices[i] < end) sectors.insert(indices[i] * sizeof(T) / 32);
    }
    return sectors.size();
  };
  EXPECT_LOAD_FOOTPRINT(p, sectors_in(0, kThreads, 0, kElements) + on_device.bytes() / 32);
  for (const NamedBuffer& buffer : options.buffers()) {
    const std::size_t i = std::stoul(buffer.name);
    std::size_t requests = 0;
    std::size_t transactions = 0;
    for (int warp = 0; warp < kThreads; warp += 32) {
      const std::size_t sectors = sectors_in(warp, 32, cuts[i], cuts[i + 1]);
      transactions += sectors;
      requests += sectors != 0 ? 1 : 0;
    }
    EXPECT_LOAD_FOOTPRINT(p.Buffer(buffer.name), sectors_in(0, kThreads, cuts[i], cuts[i + 1]));
    EXPECT_GLD_TRANSACTIONS(p.Buffer(buffer.name), transactions);
    EXPECT_GLD_REQUESTS(p.Buffer(buffer.name), requests);
  }
}

TEST_F(Buffers, AgreeWithTheHostOnRandomAddresses) {
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    CheckAgainstHost<char>(seed);
    CheckAgainstHost<float>(seed);
    CheckAgainstHost<float4>(seed);
  }
}

TEST_F(Buffers, AnAtomicIsAWrite) {
  const DeviceArray<int> indices = Indices(kFloats, [](int i) { return i % 64; });
  const Profile p = Measure([&] { AddAt(out, indices.data(), kFloats); }, InAndOut()).Buffer("out");
  EXPECT_LOAD_FOOTPRINT(p, 0);
  EXPECT_STORE_FOOTPRINT(p, 8);
  EXPECT_GLOBAL_ATOMIC_TRANSACTIONS(p, kSectors);
  EXPECT_THAT(Explain(p, WritesNoSectorTwice()), HasSubstr("64 times on average"));
}

TEST_F(Buffers, AnAtomicThatLoadsFirstIsAReadToo) {
  const DeviceArray<int> indices = Indices(32, [](int i) { return 2 * i; });
  const Profile p = Measure([&] { AddToHalvesAt(out, indices.data(), 32); }, InAndOut());
  EXPECT_STORE_FOOTPRINT(p.Buffer("out"), 4);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("out"), p.Buffer("out")["gld_transactions"]);
}

TEST_F(Buffers, ConstantAndLocalMemoryAreInNoFootprint) {
  const DeviceArray<int> indices = Indices(32, [](int i) { return 2 * i; });
  const Profile p = Measure([&] { LookUp(out, indices.data()); }, InAndOut());
  EXPECT_LOCAL_STORE_TRANSACTIONS(p, testing::Gt(0));
  EXPECT_LOAD_FOOTPRINT(p, 4);
  EXPECT_STORE_FOOTPRINT(p, 4);
}

TEST_F(Buffers, ATextureMayHaveReadAnyBuffer) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {in, cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat),
                         kBytes};
  const cudaTextureDesc description{};
  cudaTextureObject_t texture = 0;
  CheckCuda(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  const Profile p = Measure([&] { CopyAndFetch(out, in, texture); }, InAndOut());
  CheckCuda(cudaDestroyTextureObject(texture));

  EXPECT_ERROR(p["load_footprint"], "load_footprint would be incomplete: copy_and_fetch has");
  EXPECT_ERROR(p.Buffer("out")["load_footprint"], "would be incomplete");
  EXPECT_ERROR(p.Buffer("in")["texture_requests"], "would be incomplete");
  EXPECT_ERROR(testing::Value(p.Buffer("in"), ReadsNoSectorTwice()), "p.CountedOnly()");
  EXPECT_STORE_FOOTPRINT(p, 4);
  EXPECT_LOAD_FOOTPRINT(p.CountedOnly().Buffer("in"), 4);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("in").CountedOnly(), 4);
}

TEST_F(Buffers, AFootprintSpansLaunchesAndIsNoSumOfThem) {
  const Profile p = Measure(
      [&] {
        kernels::Copy(out, in, kFloats);
        kernels::Copy(out, in, kFloats);
        kernels::Reread(out + kFloats, in, kFloats, 1);
      },
      InAndOut());
  EXPECT_LOAD_FOOTPRINT(p, kSectors);
  EXPECT_STORE_FOOTPRINT(p, 2 * kSectors);
  EXPECT_GLD_TRANSACTIONS(p.Buffer("in").Kernel("reread"), kSectors);
  EXPECT_ERROR(p.Kernel("reread")["load_footprint"], "a footprint is not a sum over instructions");
  EXPECT_ERROR(p.Kernel("reread").Buffer("in")["load_footprint"], "measure that kernel alone");
  EXPECT_STORE_FOOTPRINT(p.Kernel("copy*").Buffer("out"), kSectors);
  EXPECT_STORE_FOOTPRINT(p.Kernel("reread").Buffer("out"), 0);
}

TEST_F(Buffers, AFilterKeepsAFootprintThatItLeavesWhole) {
  const Profile p = Read([](int i) { return i; });
  EXPECT_LOAD_FOOTPRINT(p.Global().Loads(), 2 * kSectors);
  EXPECT_STORE_FOOTPRINT(p.Loads(), 0);
  EXPECT_FALSE(p.Only("element").Has("load_footprint"));
  EXPECT_THAT(p.Only("element").Buffer("in"), ReadsEachSectorOnce());
  EXPECT_LOAD_FOOTPRINT(p.Only("index").Buffer("in"), 0);
}

TEST_F(Buffers, OneThatNothingTouchedPassesNoMatcher) {
  const Profile p = Measure([&] { kernels::Copy(out, in + kFloats, 32); }, InAndOut()).Buffer("in");
  EXPECT_LOAD_FOOTPRINT(p, 0);
  EXPECT_GLD_REQUESTS(p, 0);
  EXPECT_THAT(Explain(p, ReadsEachSectorOnce()), HasSubstr("reads none of the 512 sectors"));
  EXPECT_THAT(p, Not(ReadsEachSectorOnce()));
  EXPECT_ERROR(testing::Value(p, ReadsNoSectorTwice()), "has nothing to judge");
  EXPECT_ERROR(testing::Value(p, IsCoalesced()), "has nothing to judge");
}

TEST_F(Buffers, AreInTheTableAndSurviveJson) {
  const Profile p = Read([](int i) { return i % (kFloats / 2); });
  std::ostringstream table;
  table << ProfileFromJson(ToJson(p));
  EXPECT_THAT(table.str(), HasSubstr(R"(
  buffer  sectors  load footprint  sectors read  store footprint  sectors written
  in          512             256           512                0                0
  out         512               0             0              512              512
)"));
  const Profile one = ProfileFromJson(ToJson(p.Buffer("in")));
  EXPECT_EQ(Explain(one, ReadsEachSectorOnce()), Explain(p.Buffer("in"), ReadsEachSectorOnce()));
}

TEST_F(Buffers, AnUnknownNameIsAnError) {
  const Profile p = Read([](int i) { return i; });
  EXPECT_ERROR(p.Buffer("inn"), R"(no buffer has that name. There are: "in", "out".)");
  EXPECT_ERROR(p.Buffer("in").Buffer("out"), "it has the traffic of another buffer alone");
}

TEST_F(Buffers, OneThatNoKernelCanReachIsAnError) {
  const auto copy = [&] { kernels::Copy(out, in, kFloats); };
  const std::vector<float> on_host(kFloats);
  EXPECT_ERROR(Measure(copy, Options().Buffer("in", on_host.data(), kBytes)),
               R"("in" is not in memory that CUDA has allocated)");
  EXPECT_ERROR(Measure(copy, Options().Buffer("in", &in, sizeof in)),
               "the pointer that the kernel gets");
}

// These hold on every backend.
class BadBuffers : public BuffersTest {
 protected:
  void SetUp() override {}

  // The work must not run.
  static std::string Refusal(const Options& options) {
    return ErrorFrom([&] { Measure([] { ADD_FAILURE() << "The work ran."; }, options); });
  }
};

TEST_F(BadBuffers, AreRefusedBeforeTheWorkRuns) {
  EXPECT_EQ(Refusal(Options().Buffer("b", in + 4, 64).Buffer("a", in, 20)),
            "The buffers \"b\" and \"a\" overlap by 4 bytes. Check that their sizes are in bytes, "
            "and name memory that is used in place only once.");
  EXPECT_THAT(Refusal(InAndOut().Buffer("part", in + 8, 8)),
              StartsWith("The buffers \"in\" and \"part\" overlap by 8 bytes."));
  EXPECT_EQ(Refusal(Options().Buffer("a", in, 0)),
            "The buffer \"a\" is empty. Give Options::Buffer its size in bytes.");
  EXPECT_EQ(Refusal(Options().Buffer("a", nullptr, 4)),
            "The buffer \"a\" starts at a null pointer. Allocate it before you name it.");
  EXPECT_EQ(Refusal(InAndOut().Buffer("in", in + kFloats, 4)),
            "The buffer \"in\" is named twice. Give each buffer a name of its own.");
  EXPECT_THAT(Refusal(Options().Buffer("a", in, static_cast<std::size_t>(-4))),
              HasSubstr("ends beyond all memory"));
  EXPECT_THAT(Refusal(Options().Buffer("", in, 4)), StartsWith("A buffer has an empty name."));
}

TEST_F(BadBuffers, ABackendWithoutAddressesNamesThoseThatHaveThem) {
  if (BackendSeesAddresses()) GTEST_SKIP() << "This backend sees addresses.";
  EXPECT_THAT(Refusal(InAndOut()), StartsWith("Named buffers need addresses"));
  EXPECT_THAT(Refusal(Options().Counters({"store_footprint"})),
              HasSubstr("WARPCHECK_BACKEND=trace"));
}

}  // namespace
}  // namespace warpcheck::test
