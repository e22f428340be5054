// How wgmma's warps meet, what it refuses, and what ptxas makes of the code around it. Its results
// and counts are held to a GPU's in tests/agreement/wgmma.

#include <bit>
#include <string>

#include <gmock/gmock.h>

#include "unit/machine/machine.h"

namespace warpcheck::internal::model {
namespace {

using ::testing::HasSubstr;

// Fills the tile with halves that are 1, and describes it in %A. Every product is then 16.
const std::string kSetUp = R"(
  .reg .f32 %sum<4>;
  mov.b32 %a, 0x3C003C00;
  st.shared.b32 [%slot], %a;
  bar.sync 0;
  shr.u32 %b, %shared, 4;
  cvt.u64.u32 %A, %b;
)";
const std::string kFence = "wgmma.fence.sync.aligned;";
const std::string kMultiply =
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%sum0, %sum1, %sum2, %sum3}, %A, %A, 0, 1, "
    "1, 0, 0;";
const std::string kCommit = "wgmma.commit_group.sync.aligned;";
const std::string kWait = "wgmma.wait_group.sync.aligned 0; mov.b32 %x, %sum3;";
const std::string kProduct = kFence + kMultiply + kCommit + kWait;

Snippet InWarpgroups(const std::string& body, std::uint32_t threads = 128) {
  return {.body = kSetUp + body, .threads = threads, .target = "sm_90a"};
}

Words Sixteens(std::size_t threads) { return Words(threads, std::bit_cast<std::uint32_t>(16.0F)); }

// CUTLASS's consumers do this: one thread releases a tile for its whole warpgroup.
TEST(Wgmma, HasReadItsOperandsForAllFourWarpsOnceOneHasWaited) {
  const std::string warp_3_dawdles = R"(
    setp.lt.u32 %p, %t, 96; @%p bra go;
    mov.u32 %c, 0;
    again: add.u32 %c, %c, 1; setp.lt.u32 %p, %c, 200000; @%p bra again;
    go:)";
  const std::string overwrite = "st.shared.b32 [%slot], 0;";
  EXPECT_EQ(Execute(InWarpgroups(warp_3_dawdles + kProduct + overwrite)).results, Sixteens(128));
}

TEST(Wgmma, NeedsNoOtherWarpgroup) {
  const Words results =
      Execute(InWarpgroups("setp.lt.u32 %p, %t, 128; @%p bra end;" + kProduct + "end:", 384))
          .results;
  EXPECT_EQ(Words(results.begin(), results.begin() + 128), Words(128, 0));
  EXPECT_EQ(Words(results.begin() + 128, results.end()), Sixteens(256));
}

// Were the accumulators only written, the registers between could take their rows.
TEST(Wgmma, KeepsItsAccumulatorsFromOneIterationToTheNext) {
  const std::string body = R"(
    mov.u32 %c, 0;
    again:
    add.u32 %d, %c, %t; st.global.u32 [%mine], %d;
    setp.ne.u32 %q, %c, 0;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%sum0, %sum1, %sum2, %sum3}, %A, %A, %q, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    cvt.rzi.u32.f32 %x, %sum3;
    not.b32 %e, %t; st.global.u32 [%mine], %e;
    add.u32 %c, %c, 1; setp.lt.u32 %p, %c, 1000; .pragma "nounroll"; @%p bra again;)";
  EXPECT_EQ(Execute(InWarpgroups(body)).results, Words(128, 16'000));
}

TEST(Wgmma, SaysWhichPartOfAWarpgroupIsMissing) {
  EXPECT_THAT(FaultOf(InWarpgroups(kProduct, /*threads=*/96)).what(),
              HasSubstr("Deadlock: a wgmma needs the 4 warps of a warpgroup, and has 3."));
  EXPECT_THAT(FaultOf(InWarpgroups("setp.lt.u32 %p, %t, 32; @%p exit;" + kProduct, 160)).what(),
              HasSubstr("Make 128 consecutive threads reach it, from a multiple of 128 on."));
  EXPECT_THAT(FaultOf(InWarpgroups("setp.eq.u32 %p, %t, 70; @%p exit;" + kProduct)).what(),
              HasSubstr("A wgmma needs four whole warps, and this one has lanes missing."));
  EXPECT_THAT(
      FaultOf(InWarpgroups("setp.lt.u32 %p, %t, 64; @%p " + kMultiply + "@!%p " + kMultiply))
          .what(),
      HasSubstr("Another warp of its warpgroup is at a different wgmma."));
}

TEST(Wgmma, FaultsOnADescriptorThatLeavesSharedMemory) {
  // The stride offset is 1,024 bytes, so that row 32 of A is the first beyond the tile.
  const Fault fault = FaultOf(InWarpgroups("or.b64 %A, %A, 0x4000000000;" + kProduct));
  EXPECT_EQ(fault.kind(), FaultKind::kIllegalAddress);
  EXPECT_THAT(fault.what(), HasSubstr("Out-of-bounds shared load of 16 bytes at offset 4,096"));
}

TEST(Wgmma, RefusesSparseMatricesAndBlackwellsTensorCoresByName) {
  for (const std::string instruction :
       {"wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 {%sum0}, %A, %A, %a, 0, 0;",
        "wgmma.mma_async.sync.aligned.m64n264k16.f32.f16.f16 {%sum0}, %A, %A, 0, 1, 1, 0, 0;",
        "wgmma.mma_async.sync.aligned.m64n8k8.f32.f16.f16 {%sum0}, %A, %A, 0, 1, 1, 0, 0;",
        "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%shared], 32;",
        "tcgen05.mma.cta_group::1.kind::f16 [%a], %A, %A, %b, {%c, %c, %c, %c}, %p;",
        "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%x}, [%a];"}) {
    const Fault fault = FaultOf(InWarpgroups(instruction));
    EXPECT_EQ(fault.kind(), FaultKind::kUnsupported) << instruction;
    EXPECT_THAT(fault.what(), HasSubstr("does not support the instruction " +
                                        instruction.substr(0, instruction.find(' '))));
  }
}

// As nvdisasm shows for CUDA 13.0's ptxas.
TEST(Wgmma, OnlyItsFenceAndItsWaitMakePtxasLoadAgain) {
  const auto loads = [](const std::string& before, const std::string& between,
                        const std::string& after) {
    const std::string body = before + "ld.global.u32 %c, [%mine];" + between +
                             "ld.global.u32 %d, [%mine];" + after +
                             "add.u32 %x, %x, %c; add.u32 %x, %x, %d;";
    return Execute(InWarpgroups(body)).Requests(Space::kGlobal, Kind::kLoad) / 4;
  };
  EXPECT_EQ(loads("", kFence, kMultiply + kCommit + kWait), 2);
  EXPECT_EQ(loads(kFence, kMultiply + kCommit, kWait), 1);
  EXPECT_EQ(loads(kFence + kMultiply + kCommit, kWait, ""), 2);
}

}  // namespace
}  // namespace warpcheck::internal::model
