// Footprints and named buffers, as the patches collect them.

#include <random>
#include <set>

#include "unit/trace/fake_sanitizer.h"

namespace warpcheck::internal::gpu::trace {
namespace {

using Patch = PatchCall::Patch;

constexpr std::uint64_t kPage = 2 << 20;

class TracedFootprints : public TraceTest {
 protected:
  static const void* At(std::uint64_t offset) {
    return reinterpret_cast<const void*>(kData + offset);  // NOLINT(performance-no-int-to-ptr)
  }

  const Options both = Options().Counters({"load_footprint", "store_footprint"});
};

TEST_F(TracedFootprints, CountEachSectorOnceAndAnAtomicAsAWrite) {
  const std::vector<PatchCall> calls = {Strided(kData, 4), Strided(kData + 64, 4),
                                        Strided(kData + kPage - 32, 32, {.pc = 16}),
                                        Strided(kData, 8, {.pc = 32, .flags = PatchCall::kAtomic}),
                                        Strided(0, 4, {.patch = Patch::kLocal, .pc = 48})};
  for (int run = 0; run < 2; ++run) {
    const Profile p = Measure(calls, both);
    EXPECT_EQ(p["load_footprint"], 6 + 32);
    EXPECT_EQ(p["store_footprint"], 8);
  }
  EXPECT_EQ(Measure({Strided(kData, 0)}, both)["load_footprint"], 1);
  EXPECT_FALSE(Measure(calls).Has("load_footprint"));
}

// One lane adds a whole run of sectors, which must end at a gap, a step back and a word's end.
TEST_F(TracedFootprints, AreExactWhereverTheLanesRunsBeginAndEnd) {
  constexpr int kSteps[] = {32, 32, 0, 4, 16, 64, -32, -4, 2048};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (unsigned draw = 0; draw < 27; ++draw) {
    PatchCall call{.flags = draw % 2 == 0 ? PatchCall::kLoad : PatchCall::kStore};
    std::uint64_t address = kData + 4096 + 4 * (random() % 512);
    for (std::uint64_t& each : call.addresses) {
      each = address += kSteps[random() % (1 + draw % std::size(kSteps))];
    }
    // The same shape, at each of the lines that a word of the bitmap stands for.
    std::vector<PatchCall> calls;
    std::set<std::uint64_t> sectors;
    for (int line = 0; line < 16; ++line) {
      for (std::uint64_t& each : call.addresses) sectors.insert((each += 65536 + 128) / 32);
      calls.push_back(call);
    }
    const Profile p = Measure(calls, both);
    EXPECT_EQ(p[draw % 2 == 0 ? "load_footprint" : "store_footprint"], sectors.size()) << draw;
  }
}

TEST_F(TracedFootprints, DivideARequestBetweenBuffersThatShareASector) {
  const Options buffers =
      Options().Buffer("b", At(40), 60).Buffer("a", At(0), 40).Buffer("idle", At(4096), 4);
  const Profile p = Measure({Strided(kData, 4), Strided(kData + 44, 0)}, buffers);
  EXPECT_EQ(p["gld_requests"], 2);
  EXPECT_EQ(p["gld_transactions"], 5);
  EXPECT_EQ(p["load_footprint"], 4);
  EXPECT_EQ(p.Buffer("a")["gld_requests"], 1);
  EXPECT_EQ(p.Buffer("a")["load_footprint"], 2);
  EXPECT_EQ(p.Buffer("b")["gld_requests"], 2);
  EXPECT_EQ(p.Buffer("b")["gld_transactions"], 3 + 1);
  EXPECT_EQ(p.Buffer("b")["load_footprint"], 3);
  EXPECT_EQ(p.measurement().buffers.at(2).load_footprint, 0U);
}

TEST_F(TracedFootprints, LeaveOutTheLanesOfACopyThatOnlyWriteZeros) {
  PatchCall copy = Strided(kData, 16, {.patch = Patch::kAsyncCopy, .size = 16});
  for (int lane = 0; lane < kLanes; ++lane) copy.destinations[lane] = 16 * lane;
  std::fill(copy.addresses + 6, copy.addresses + kLanes, 0);
  EXPECT_EQ(Measure({copy}, both)["load_footprint"], 3);
}

TEST_F(TracedFootprints, DivideABulkCopyByItsBytes) {
  constexpr std::uint32_t kBytes = 8192;
  const PatchCall copy =
      Strided(kData + kPage - 4096, 0, {.patch = Patch::kBulkLoad, .size = kBytes / 16});
  const Profile p = Measure({copy}, Options().Buffer("middle", At(kPage - 1024), 3072));
  EXPECT_EQ(p["load_footprint"], kBytes / 32);
  EXPECT_EQ(p.Buffer("middle")["load_footprint"], 3072 / 32);
  EXPECT_EQ(p.Buffer("middle")["tma_load_transactions"], 3072 / 32);
}

TEST_F(TracedFootprints, HaveRoomForWhatTheWorkAllocates) {
  constexpr int kRounds = 3;
  constexpr int kLoads = 8;
  const Profile p = Measure(
      [&] {
        for (int round = 0; round < kRounds; ++round) {
          const std::uint64_t start = kData + round * kLoads * kLanes * kPage;
          api.Allocate(start, kLoads * kLanes * kPage);
          std::vector<PatchCall> calls(kLoads);
          for (int i = 0; i < kLoads; ++i) calls[i] = Strided(start + i * kLanes * kPage, kPage);
          api.Launch("plain", calls);
          api.Free(start);
        }
      },
      both);
  EXPECT_EQ(p["load_footprint"], kRounds * kLoads * kLanes);
  EXPECT_EQ(p["kernel_launches"], kRounds);
}

TEST_F(TracedFootprints, OfMuchMemoryThatWasNeverAllocatedAreAnError) {
  std::vector<PatchCall> calls(16);
  for (std::size_t i = 0; i < calls.size(); ++i)
    calls[i] = Strided(kData + i * kLanes * kPage, kPage);
  EXPECT_THAT([&] { Measure(calls, both); }, FailsWith("ran out of room for the footprints"));
  EXPECT_EQ(Measure({Strided(kData, 4)}, both)["load_footprint"], 4);
}

TEST_F(TracedFootprints, AreNotGivenBesideATensorCopy) {
  const Profile p = Measure([&] { api.Launch("stores_box", {Strided(kData, 4)}); }, both);
  EXPECT_EQ(p["load_footprint"], 4);
  EXPECT_THAT([&] { p["store_footprint"]; }, FailsWith("a tensor copy"));
}

}  // namespace
}  // namespace warpcheck::internal::gpu::trace
