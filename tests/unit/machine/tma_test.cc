// The sites and the faults of bulk copies. tests/agreement/tma holds their bytes and counts to a
// GPU's.

#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/isa/tma/tensor_map.h"
#include "unit/machine/machine.h"

namespace warpcheck::internal::model {
namespace {

using ::testing::HasSubstr;

// Runs `body` in one thread. %A points to a map of the snippet's data, and %a to a box's room in
// shared memory, with an mbarrier at [tile].
Snippet WithMap(const TensorMap& map, const std::string& body) {
  U64 words[kTensorMapBytes / sizeof(U64)];
  map.Write(words);
  std::string text =
      "add.s64 %A, %data, 8192; add.s32 %a, %shared, 1024; st.global.u64 [%A], %data;";
  for (std::size_t i = 1; i < std::size(words); ++i) {
    text += fmt::format("st.global.u64 [%A+{}], {};", 8 * i, words[i]);
  }
  return {.body = text + "mbarrier.init.shared.b64 [tile], 1;" + body, .threads = 1};
}

// 16 rows of 32 words, in boxes of 8 rows of 4 words.
constexpr TensorMap kNarrowBoxes{.rank = 2,
                                 .element = TensorElement::kU32,
                                 .sizes = {32, 16},
                                 .strides = {0, 128},
                                 .box = {4, 8}};

std::string Load(const std::string& operands, const std::string& modifiers = "2d") {
  return "cp.async.bulk.tensor." + modifiers +
         ".shared::cluster.global.mbarrier::complete_tx::bytes " + operands + ";";
}

std::string TmaTraffic(Outcome outcome) {
  std::erase_if(outcome.sites, [](const Site& site) { return site.mechanism != Mechanism::kTma; });
  return outcome.Traffic();
}

TEST(BulkCopies, CompleteTheirBarrierAndAreSitesOfTheirOwn) {
  const Outcome outcome = Execute({.body = R"(mbarrier.init.shared.b64 [tile+64], 1;
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%data+32], 64, [tile+64];
      mbarrier.arrive.expect_tx.shared.b64 %A, [tile+64], 64;
      wait: mbarrier.try_wait.shared.b64 %p, [tile+64], %A; @!%p bra wait;
      cp.async.bulk.global.shared::cta.bulk_group [%data], [tile+16], 16;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;)",
                                   .threads = 1});
  EXPECT_EQ(Words(outcome.data.begin(), outcome.data.begin() + 5), (Words{12, 13, 14, 15, 4}));
  EXPECT_EQ(TmaTraffic(outcome), "global load 16 B: 1/2/2; global store 16 B: 1/1/1");
  EXPECT_EQ(outcome.sites.size(), 2U);
  EXPECT_TRUE(outcome.gaps.empty());
}

// nvdisasm shows a loop over the lanes round a reduction, and one over distinct values round a
// store.
TEST(BulkCopies, LanesWithEqualOperandsStoreOnceButEachReduce) {
  const std::string two_halves = R"(st.shared.u32 [%slot], 1; bar.sync 0;
      and.b32 %a, %t, 16; shl.b32 %a, %a, 1; cvt.u64.u32 %A, %a; add.s64 %A, %A, %data;)";
  const Outcome stored =
      Execute({two_halves + "cp.async.bulk.global.shared::cta.bulk_group [%A], [tile], 32;"});
  EXPECT_EQ(TmaTraffic(stored), "global store 16 B: 2/2/2");
  const Outcome reduced =
      Execute({two_halves +
               "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%A], [tile], 32;"});
  EXPECT_EQ(TmaTraffic(reduced), "global store 16 B: 32/32/32");
  EXPECT_EQ(reduced.data[9], 9U + 16);
}

TEST(TensorCopies, HaveTheBytesOfTheirBoxAsTheirIdealEvenOutsideTheTensor) {
  EXPECT_EQ(TmaTraffic(Execute(WithMap(kNarrowBoxes, Load("[%a], [%A, {0, 0}], [tile]")))),
            "global load 16 B: 1/8/4");
  EXPECT_EQ(TmaTraffic(Execute(WithMap(kNarrowBoxes, Load("[%a], [%A, {0, -5}], [tile]")))),
            "global load 16 B: 1/8/4");
}

TEST(TensorCopies, StoreTheWholeChunkInWhichARowEnds) {
  const TensorMap five_words{.element = TensorElement::kU32, .sizes = {5}, .box = {12}};
  const Outcome outcome = Execute(WithMap(
      five_words, "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%A, {0}], [%a];"));
  EXPECT_EQ(Words(outcome.data.begin() + 4, outcome.data.begin() + 9), (Words{0, 0, 0, 0, 8}));
}

TEST(TensorMapEdits, AreTheLoadsAndStoresThatPtxasMakesOfThem) {
  const Outcome outcome = Execute({.body = R"(
      tensormap.replace.tile.global_address.shared::cta.b1024.b64 [tile], %data;
      tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [tile], 1, 100;
      tensormap.replace.tile.box_dim.global.b1024.b32 [%data], 0, 8;)",
                                   .threads = 1});
  EXPECT_EQ(outcome.Traffic(),
            "shared store 8 B: 1/1/1; shared store 4 B: 1/1/1; global load 4 B: 1/1/1; "
            "global store 4 B: 1/1/1");
}

TEST(TensorCopies, FaultWithTheirLineAndTheCause) {
  using enum FaultKind;
  const struct {
    std::string body;
    FaultKind kind;
    const char* text;
  } cases[] = {
      {Load("[%a], [%A, {1, 0}], [tile]"), kIllegalInstruction,
       "starts at element 1 of its rows, which is byte 4. That must be a multiple of 16."},
      {Load("[%a+64], [%A, {0, 0}], [tile]"), kMisalignedAddress, "a multiple of 128."},
      {Load("[%a+3072], [%A, {0, 0}], [tile]"), kIllegalAddress,
       "shared store of 128 bytes at offset 4,096"},
      {Load("[%a], [%A, {0}], [tile]", "1d"), kIllegalInstruction,
       "The copy has 1 dimension, but its tensor map has 2."},
      {"cvta.shared.u64 %A, tile;" + Load("[%a], [%A, {0, 0}], [tile]"), kIllegalAddress,
       "The tensor map is in shared memory."},
      {"add.s64 %B, %data, 16000; tensormap.replace.tile.global_address.b1024.b64 [%A], %B;" +
           Load("[%a], [%A, {0, 0}], [tile]"),
       kIllegalAddress, "offset 16,384 of an allocation of 16,384 bytes."},
      {Load("[%a], [%A, {0, 0}], [tile], 3", "2d.multicast::cluster"), kIllegalAddress,
       "mask is 0x3, but the cluster has only 1 block."},
      {"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%A, {0, -1}], [%a];",
       kIllegalInstruction, "Coordinate 1 is -1, but only a load may start before the tensor."},
      {"tensormap.replace.tile.elemtype.b1024.b32 [%A], 7;"
       "cp.reduce.async.bulk.tensor.2d.global.shared::cta.min.bulk_group [%A, {0, 0}], [%a];",
       kIllegalInstruction, "The reduction is not defined"},
      {"cp.async.bulk.global.shared::cta.bulk_group [%data], [%a], 24;", kIllegalInstruction,
       "has 24 bytes, which must be a multiple of 16."},
      {Load("[%a], [%A, {0, 0}], [tile]", "2d.cta_group::2"), kUnsupported, "cta_group::2"},
      {"tensormap.replace.tile.elemtype.b1024.b32 [%A], 13;", kUnsupported, "elemtype"},
  };
  for (const auto& each : cases) {
    const Fault fault = FaultOf(WithMap(kNarrowBoxes, each.body));
    EXPECT_EQ(fault.kind(), each.kind) << fault.what();
    EXPECT_THAT(fault.what(), HasSubstr("failed at test.cu:10"));
    EXPECT_THAT(fault.what(), HasSubstr(each.text));
  }
}

}  // namespace
}  // namespace warpcheck::internal::model
