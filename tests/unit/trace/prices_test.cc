// The patches, in which lanes vote, against the model's rules, which loop over the lanes.

#include <random>
#include <tuple>

#include "memory/rules/host_warp.h"
#include "memory/rules/volta_prices.h"
#include "unit/trace/fake_sanitizer.h"

namespace warpcheck::internal::gpu::trace {
namespace {

using Patch = PatchCall::Patch;
using testing::ElementsAre;

constexpr int kDraws = 150;
constexpr std::uint64_t kUnusedOffset = 1 << 16;  // Past the kernels' real instructions.

class Prices : public TraceTest {
 protected:
  // Lanes and addresses of every temper: in runs, in pairs, scattered widely or over a few places.
  PatchCall Draw(Patch patch, unsigned flags, std::uint32_t width, std::uint64_t base) {
    PatchCall call{.patch = patch, .flags = flags, .size = width};
    const std::uint32_t masks[] = {~0U, ~0U, 0xffff, Below(~0U), Below(~0U) & Below(~0U)};
    call.lanes = masks[Below(5)] | LaneBit(static_cast<int>(Below(16)));
    Scatter(call.addresses, base, width);
    Scatter(call.destinations, 1024U, width);
    return call;
  }

  static auto CountsOf(const auto& cost) {
    return std::tuple(cost.requests, cost.transactions, cost.ideal_transactions, cost.lines,
                      cost.lanes, cost.collisions);
  }

  // Each call is an instruction of its own.
  void ExpectTheRulesPrices(std::vector<PatchCall> calls, const Access& access) {
    for (std::size_t i = 0; i < calls.size(); ++i) calls[i].pc = kUnusedOffset + 16 * i;
    const std::vector<Site> sites = Measure(calls).sites();
    ASSERT_EQ(sites.size(), calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      ASSERT_EQ(CountsOf(sites[i]),
                CountsOf(kVoltaRules.CostOf(access, {calls[i].addresses, calls[i].lanes})))
          << sites[i] << ", with the addresses " << testing::PrintToString(calls[i].addresses);
    }
  }

  std::uint32_t Below(std::uint32_t limit) { return random_() % limit; }

 private:
  template <typename Address>
  void Scatter(Address (&addresses)[kLanes], Address base, std::uint32_t width) {
    const std::uint32_t places = 1U << Below(11);
    const std::uint32_t stride = Below(3) == 0 ? 0 : 1U << Below(3) * Below(3);
    const int sharing = static_cast<int>(Below(3));  // Lanes that differ in these bits are alike.
    const std::uint32_t first = Below(16);
    for (int lane = 0; lane < kLanes; ++lane) {
      const std::uint32_t element = stride == 0 ? Below(places) : first + lane * stride;
      addresses[lane] = (lane & sharing) != 0 ? addresses[lane & ~sharing] : base + element * width;
    }
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): the test must repeat.
};

TEST_F(Prices, OfPlainAccessesAreThoseOfTheRules) {
  const std::tuple<Patch, Space, std::uint64_t> spaces[] = {
      {Patch::kGlobal, Space::kGlobal, kData},
      {Patch::kShared, Space::kShared, 1024},
      {Patch::kLocal, Space::kLocal, 0xff0000}};
  const std::pair<unsigned, Kind> kinds[] = {{PatchCall::kLoad, Kind::kLoad},
                                             {PatchCall::kStore, Kind::kStore},
                                             {PatchCall::kAtomic, Kind::kAtomic}};
  for (const auto& [patch, space, base] : spaces) {
    for (const auto& [flags, kind] : kinds) {
      for (const int width : {1, 2, 4, 8, 16}) {
        if (kind == Kind::kAtomic && (width < 4 || space == Space::kLocal)) continue;
        std::vector<PatchCall> calls(kDraws);
        for (PatchCall& call : calls) call = Draw(patch, flags, width, base);
        ExpectTheRulesPrices(calls, {space, kind, width});
      }
    }
  }
}

TEST_F(Prices, OfMatricesAreThoseOfTheRules) {
  for (const int matrices : {1, 2, 4}) {
    std::vector<PatchCall> calls(kDraws);
    for (PatchCall& call : calls) {
      call = Draw(Patch::kMatrix, PatchCall::kLoad, 16, 1024);
      call.lanes = kAllLanes;
      call.size = matrices;
    }
    ExpectTheRulesPrices(calls, {.space = Space::kShared, .width = 16, .matrices = matrices});
  }
}

TEST_F(Prices, OfAsyncCopiesAreThoseOfTheRules) {
  for (int draw = 0; draw < kDraws; ++draw) {
    const Form form = static_cast<Form>(draw % 3);
    const int width = form == Form::kUsual ? 4 << Below(3) : 16;
    PatchCall call = Draw(Patch::kAsyncCopy, 0, width, kData);
    call.pc = form == Form::kUsual ? kUnusedOffset : api.OffsetOf("copies", form);
    const Mask reading = call.lanes & (Below(3) == 0 ? Below(~0U) : kAllLanes);
    for (const int lane : Lanes(~reading)) call.addresses[lane] = 0;
    Destinations to{.lanes = call.lanes};
    std::ranges::copy(call.destinations, to.addresses.begin());
    Access access{.width = width,
                  .cache = form == Form::kUsual ? CachePolicy::kDefault : CachePolicy::kPastL1,
                  .mechanism = Mechanism::kAsyncCopy,
                  .reads_parts = form == Form::kCopyPastL1InParts};

    const std::vector<Site> sites = Measure([&] { api.Launch("copies", {call}); }).sites();
    ASSERT_EQ(sites.size(), 2U);
    ASSERT_EQ(CountsOf(sites[0]),
              CountsOf(kVoltaRules.CostOf(access, {call.addresses, reading, &to})));
    access.space = Space::kShared;
    ASSERT_EQ(CountsOf(sites[1]),
              CountsOf(kVoltaRules.CostOf(access, {call.addresses, reading, &to})));
    EXPECT_EQ(sites[1].source_sectors, sites[0].transactions);
  }
}

TEST_F(Prices, OfSharedAtomicsGoByTheirMachineCode) {
  // Eight lanes at each of four words, two of which are in one bank.
  PatchCall call{.patch = Patch::kShared, .flags = PatchCall::kAtomic};
  const std::uint64_t words[] = {0, 1, 2, 32};
  for (int lane = 0; lane < kLanes; ++lane) call.addresses[lane] = 4 * words[lane % 4];
  const auto wavefronts = [&](std::uint64_t offset) {
    call.pc = offset;
    return Measure([&] { api.Launch("atomics", {call}); })["shared_atomic_transactions"];
  };
  EXPECT_EQ(wavefronts(kUnusedOffset), 16);
  EXPECT_EQ(wavefronts(api.OffsetOf("atomics", Form::kCountedIncrement)), 2);
  EXPECT_EQ(wavefronts(api.OffsetOf("atomics", Form::kSwap)), 32);
  EXPECT_EQ(wavefronts(api.OffsetOf("atomics", Form::kSpinningSwap)), 2);
}

TEST_F(Prices, OfHalfWordAtomicsAreThoseOfTheirWords) {
  const std::uint64_t load = api.OffsetOf("atomics", Form::kLoadOf4Bytes);
  const std::vector<PatchCall> calls = {
      Strided(kData, 2, {.pc = load, .size = 2}),
      Strided(kData, 2, {.pc = kUnusedOffset, .flags = PatchCall::kAtomic, .size = 2})};
  const Profile p = Measure([&] { api.Launch("atomics", calls); });
  for (const Site& site : p.sites()) EXPECT_EQ(site.width, 4);
  EXPECT_EQ(p["global_atomic_collisions"], 2);
}

TEST_F(Prices, OfALoadThatIsPartlyUsedAreThoseOfAllItsBytes) {
  const PatchCall call{
      .patch = Patch::kShared, .pc = api.OffsetOf("skips_x", Form::kLoadOf16Bytes), .size = 12};
  const Profile p = Measure([&] { api.Launch("skips_x", {Strided(1024 + 4, 16, call)}); });
  EXPECT_EQ(p.sites().at(0).width, 16);
  EXPECT_EQ(p["shared_load_ideal_transactions"], 4);
}

TEST_F(Prices, OfWgmmaAreSharedOutAmongTheFourWarps) {
  const PatchCall call{.patch = Patch::kWgmma, .size = 18 * 128};
  const Profile p = Measure([&] { api.Launch("plain", {call}, /*warps=*/4); });
  EXPECT_EQ(p["wgmma_requests"], 4);
  EXPECT_EQ(p["wgmma_wavefronts"], 18);
}

TEST_F(Prices, OfABulkCopyCountOnceForTheWarpAndOnceForEachReceiver) {
  constexpr std::uint32_t kChunks = 64;
  const Profile p = Measure(
      {Strided(kData, 0, {.patch = Patch::kBulkLoad, .size = 0b101 << 16 | kChunks}),
       Strided(kData, 0, {.patch = Patch::kBulkStore, .pc = 16, .lanes = 4, .size = kChunks})});
  EXPECT_EQ(p["tma_load_requests"], 1);
  EXPECT_EQ(p["tma_load_transactions"], 2 * 32);
  EXPECT_EQ(p["tma_store_requests"], 1);
  EXPECT_EQ(p["tma_store_transactions"], 32);
}

TEST_F(Prices, OfAnotherBlocksSharedMemoryAreNotKnown) {
  const Profile p = Measure({Strided(1024, 128, {.patch = Patch::kRemote})});
  EXPECT_EQ(p["remote_shared_requests"], 1);
  EXPECT_EQ(p["bank_conflicts"], 0);
  EXPECT_FALSE(p.sites().at(0).priced);
}

TEST_F(Prices, AreSummedAndTheWorstRequestIsTheSample) {
  constexpr std::uint64_t kSecondBlockOfCluster = 1 << 24;
  const auto load = [](std::uint64_t start, int stride) {
    return Strided(kSecondBlockOfCluster + start, stride, {.patch = Patch::kShared});
  };
  const Profile p = Measure({load(2048, 4), load(1024, 16), load(8192, 8), load(1536, 4)});
  const Site& site = p.sites().at(0);
  EXPECT_EQ(CountsOf(site), std::tuple(4, 1 + 4 + 2 + 1, 4, 0, 0, 0));
  const SampleAccess& sample = site.sample.value();
  EXPECT_THAT(std::vector(sample.offsets.begin(), sample.offsets.begin() + 3),
              ElementsAre(0, 16, 32));
  EXPECT_EQ(sample.origin, 1024U);
  EXPECT_EQ(sample.reach_start, 1024U);
  EXPECT_EQ(sample.reach_end, 8192U + 31 * 8 + 4);
}

}  // namespace
}  // namespace warpcheck::internal::gpu::trace
