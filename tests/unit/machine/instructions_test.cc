// What instructions compute. Arithmetic on edge values is in tests/agreement, against a GPU.

#include <bit>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "unit/machine/machine.h"

namespace warpcheck::internal::model {
namespace {

using testing::HasSubstr;
using U32 = std::uint32_t;

struct LaneCase {
  const char* body;
  U32 (*expected)(U32 lane);
};

void Check(std::initializer_list<LaneCase> cases) {
  for (const LaneCase& each : cases) {
    EXPECT_EQ(Execute({each.body}).results, EachOf(32, each.expected)) << each.body;
  }
}

void Check(std::initializer_list<std::pair<const char*, U32>> cases) {
  for (const auto& [body, expected] : cases) {
    EXPECT_EQ(Execute({.body = body, .threads = 1}).results, Words{expected}) << body;
  }
}

TEST(Instructions, Integers) {
  Check({
      {"add.cc.u32 %a, -1, 2; addc.cc.u32 %b, -1, 0; addc.u32 %x, 5, 0;", 6},
      {"sub.cc.u32 %a, 1, 2; subc.u32 %x, 5, 1;", 3},
      {"mad.lo.cc.u32 %a, 65536, 65535, 65536; madc.hi.u32 %x, 65536, 65536, 0;", 2},
      {"mov.b32 %a, 0x12345; cvt.u16.u32 %h, %a; shr.u16 %h, %h, 4; cvt.u32.u16 %x, %h;", 0x234},
      {"mov.b64 %A, 0x1FFFFFF80; cvt.s64.s8 %B, %A; mov.b64 {_, %x}, %B;", ~0U},
      {"max.s16x2.relu %x, 0xFFFF0005, 0xFFFE0007;", 7},
      {"dp4a.s32.u32 %x, 0xFF010203, 0x02020202, 100;", 110},
      {"fns.b32 %x, 0xF0, 0, 3;", 6},
      {"cvt.pack.sat.u8.s32.b32 %x, 300, -5, 0xABCD;", 0xABCDFF00},
  });
}

// A run of ones is what a conversion to float would round up.
TEST(Instructions, CountLeadingZerosAtEveryPosition) {
  Check({
      {"shr.u32 %a, -1, %t; clz.b32 %x, %a;", [](U32 lane) { return lane; }},
      {"shl.b32 %a, 1, %t; clz.b32 %x, %a;", [](U32 lane) { return 31 - lane; }},
      {"shr.u32 %a, 0x55555555, %t; clz.b32 %x, %a;", [](U32 lane) { return lane + 1; }},
  });
}

// No GPU that has these was at hand, so the values follow from PTX's definitions.
TEST(Instructions, SaturatingAndPackedIntegers) {
  Check({
      {"add.sat.u32 %x, 0xFFF0FFF0, 0x00200020;", 0xFFFFFFFF},
      {"add.sat.u32 %x, 0x7FFFFFFF, 1;", 0x80000000},
      {"add.sat.u16x2 %x, 0xFFF07FF0, 0x00200020;", 0xFFFF8010},
      {"add.sat.s16x2 %x, 0x7FF88008, 0x0020FFE0;", 0x7FFF8000},
      {"add.u8x4 %x, 0x01FF80FF, 0x01028001;", 0x02010000},
      {"add.sat.u8x4 %x, 0x01FF807F, 0x01028001;", 0x02FFFF80},
      {"add.s8x4.sat %x, 0x01FF807F, 0x01028001;", 0x0201807F},
      {"sub.u8x4 %x, 0x05000080, 0x03010001;", 0x02FF007F},
      {"sub.sat.u8x4 %x, 0x05007F80, 0x0301FF01;", 0x0200007F},
      {"sub.sat.s8x4 %x, 0x05007F80, 0x0301FF01;", 0x02FF7F80},
      {"neg.s8x4 %x, 0x8000FF05;", 0x800001FB},
      {"min.u8x4 %x, 0x01FF8005, 0x02017F05;", 0x01017F05},
      {"min.s8x4 %x, 0x01FF8005, 0x02017F05;", 0x01FF8005},
      {"max.relu.s8x4 %x, 0x01FF8005, 0x02FE7F04;", 0x02007F05},
  });
}

TEST(Instructions, Lop3WithAPredicate) {
  Check({
      {"mov.pred %q, 0; lop3.or.b32 %x|%p, 7, 3, 5, 0x80, %q; @%p add.s32 %x, %x, 100;", 101},
      {"mov.pred %q, 0; lop3.and.b32 %x|%p, 7, 3, 5, 0x80, %q; @%p add.s32 %x, %x, 100;", 1},
      {"mov.pred %q, 1; lop3.and.b32 _|%p, 6, 3, 5, 0x80, %q; selp.b32 %x, 1, 2, %p;", 2},
  });
}

TEST(Instructions, Video) {
  Check({
      {"vabsdiff4.u32.u32.u32.add %x, 0x01FF0503, 0x02000305, 1000;", 1260},
      {"vadd2.s32.s32.s32.sat %x, 0x7FFF8000, 0x0001FFFF, 0;", 0x7FFF8000},
      {"vset4.u32.u32.lt %x, 0x01020304, 0x02020205, 0;", 0x01000001},
      {"mov.b32 %a, 0x01020304; vmax4.u32.u32.u32 %x.b20, %a.b0123, %a, -1;", 0xFF03FF04},
      {"mov.b32 %a, 0x8000; vshr.u32.u32.u32.clamp.add %x, %a.b1, 4, 1;", 9},
  });
}

// For these an H200 gives 0 and 3, where PTX defines 0xFFFFFFFF and 0xFFFFFFFE.
TEST(Instructions, VideoIsUnsupportedWhereAGpuDepartsFromPtx) {
  Check({{"vadd.u32.u32.u32.sat %x, 1, 2;", 3}, {"vsub.s32.s32.s32.max %x, 1, 5, -9;", -4U}});
  for (const char* body :
       {"vadd.u32.u32.u32.sat %x, -1, 1;", "vadd.u32.s32.s32.min %x, -2, 0, 3;"}) {
    EXPECT_THAT(FaultOf({body}).what(),
                HasSubstr("does not support a video instruction's .min, .max or .sat on a value "
                          "that overflows, where GPUs do not give what PTX defines."));
  }
}

TEST(Instructions, Floats) {
  Check({
      {"add.rp.f32 %x, 1.0, 0f00000001;", 0x3F800001},
      {"add.rp.f32 %a, 1.0, 0f00000001; add.f32 %x, 1.0, 0f00000001;", 0x3F800000},
      {"mul.ftz.f32 %x, 0f00800000, 0f3F7FFFFF;", 0},
      {"fma.rn.ftz.f32 %x, 0f00800000, 1.0, 0.0;", 0x00800000},
      {"mov.b64 %A, {1.0, 2.0}; add.f32x2 %B, %A, %A; mov.b64 {%a, %x}, %B;", 0x40800000},
      {"max.f32 %x, 1.0, 3.0, 2.0;", 0x40400000},
      {"cvt.rn.satfinite.e2m1x2.f32 %h, 100.0, -0.5; cvt.u32.u8 %x, %h;", 0x79},
      {"cvt.rp.satfinite.ue8m0x2.f32 %h, 3.0, 1.0; cvt.rn.bf16x2.ue8m0x2 %x, %h;", 0x40803F80},
      {"mov.b16 %h, 0x3E00; add.f32.f16 %x, %h, 1.0;", 0x40200000},
      {"mov.b16 %h, 0x3FC0; fma.rn.f32.bf16 %x, %h, %h, 0.25;", 0x40200000},
      {"fma.rn.oob.f16x2 %x, 0x3C00FFF7, 0x3C003C00, 0x3C003C00;", 0x40000000},
      {"fma.rn.oob.bf16x2 %x, 0x3F803F80, 0x7FF73F80, 0x3F807FF7;", 0x00007FFF},
  });
}

TEST(Instructions, MovesAndPredicates) {
  Check({
      {"{ .reg .b128 w; mov.b64 %A, 7; mov.b128 w, {%B, %A}; mov.b128 {%C, %D}, w; } cvt.u32.u64 "
       "%x, %D;",
       7},
      {"{ .reg .v2 .b32 v; mov.b32 v.x, 1; mov.b32 v.y, 2; mov.v2.b32 v, {v.y, v.x}; sub.s32 %x, "
       "v.x, v.y; }",
       1},
      {"mov.pred %p, 1; @%p setp.eq.s32 %p|%q, 1, 2; selp.b32 %x, 5, 6, %q;", 5},
      {"mov.pred %p, 0; setp.lt.and.s32 %q, 1, 2, !%p; selp.b32 %x, 5, 6, %q;", 5},
      {"cvta.shared.u64 %A, tile; isspacep.shared %p, %A; isspacep.global %q, %A; @%p add.s32 %x, "
       "%x, 1; @%q add.s32 %x, %x, 2;",
       1},
      {"mov.u64 %A, %clock64; mov.u64 %B, %clock64; set.lt.u32.u64 %x, %A, %B;", ~0U},
  });
}

// As on an H200. The result's bits say whether the address is constant, and whether it is global.
TEST(Instructions, TellConstantMemoryFromGlobal) {
  const auto spaces = [](const std::string& address) {
    return Execute({.body = address + "isspacep.const %p, %A; isspacep.global %q, %A; selp.b32 %x, "
                                      "2, 0, %p; @%q add.s32 %x, %x, 1;",
                    .threads = 1,
                    .declarations = ".const .b32 table[4];"})
        .results[0];
  };
  EXPECT_EQ(spaces("cvta.const.u64 %A, table+12;"), 2U);
  EXPECT_EQ(spaces("mov.u64 %A, %data;"), 1U);
  EXPECT_EQ(spaces("cvta.param.u64 %A, data;"), 1U);
  EXPECT_EQ(spaces("cvta.shared.u64 %A, tile;"), 0U);
}

TEST(Instructions, Shuffles) {
  Check({
      {"shfl.sync.up.b32 %x, %t, 3, 0, -1;", [](U32 t) { return t < 3 ? t : t - 3; }},
      {"shfl.sync.down.b32 %x|%p, %t, 2, 0x181F, -1; @!%p mov.u32 %x, 99;",
       [](U32 t) { return t % 8 < 6 ? t + 2 : 99; }},
      {"mov.u32 %x, %t; shfl.sync.bfly.b32 %x, %x, 5, 31, -1;", [](U32 t) { return t ^ 5; }},
      {"shfl.sync.idx.b32 %x, %t, 19, 0x101F, -1;", [](U32 t) { return t / 16 * 16 + 3; }},
  });
}

TEST(Instructions, VotesMatchesAndReductions) {
  Check({
      {"setp.lt.u32 %p, %t, 4; vote.sync.ballot.b32 %x, !%p, -1;", [](U32) { return ~0xFU; }},
      {"and.b32 %a, %t, 24; shl.b32 %a, 255, %a; setp.lt.u32 %p, %t, 12; vote.sync.all.pred %q, "
       "%p, %a; selp.b32 %x, 1, 0, %q;",
       [](U32 t) { return t < 8 ? 1U : 0; }},
      {"and.b32 %a, %t, 1; mov.b64 %A, {%x, %a}; match.any.sync.b64 %x, %A, -1;",
       [](U32 t) { return 0x55555555U << t % 2; }},
      {"match.all.sync.b32 %x|%p, %t, -1;", [](U32) { return 0U; }},
      {"sub.s32 %a, %t, 9; redux.sync.min.s32 %x, %a, -1;", [](U32) { return -9U; }},
      {"and.b32 %a, %t, 16; shl.b32 %a, 65535, %a; redux.sync.add.u32 %x, %t, %a;",
       [](U32 t) { return t < 16 ? 120U : 376; }},
      {"elect.sync _|%p, -1; selp.b32 %x, 1, 0, %p;", [](U32 t) { return t == 0 ? 1U : 0; }},
      {"mov.u32 %x, %lanemask_le;", [](U32 t) { return ~0U >> (31 - t); }},
  });
}

// Lane t has t - 20, but lane 0 has a NaN.
TEST(Instructions, ReductionsOfFloats) {
  const auto reduce = [](const std::string& how) {
    return Execute({"sub.s32 %a, %t, 20; cvt.rn.f32.s32 %a, %a; setp.eq.u32 %p, %t, 0; @%p mov.b32 "
                    "%a, -1; redux.sync." +
                    how + ".f32 %x, %a, -1;"})
        .results;
  };
  EXPECT_EQ(reduce("min"), Words(32, std::bit_cast<U32>(-19.0F)));
  EXPECT_EQ(reduce("max"), Words(32, std::bit_cast<U32>(11.0F)));
  EXPECT_EQ(reduce("max.abs"), Words(32, std::bit_cast<U32>(19.0F)));
  EXPECT_EQ(reduce("min.NaN"), Words(32, 0x7FFFFFFF));
}

// CUB's scan for sm_100 uses these for the ends of an array that is not aligned.
TEST(Instructions, BulkCopiesOfPartOfTheirBytes) {
  const Outcome loaded = Execute({R"(
      setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [tile+1024], 1;
      @%p cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob
          [tile], [%data+16368], 16, 4, 8, [tile+1024];
      @%p mbarrier.arrive.expect_tx.shared.b64 _, [tile+1024], 16;
      wait: mbarrier.try_wait.parity.shared.b64 %p, [tile+1024], 0; @!%p bra wait;
      ld.shared.u32 %x, [%slot];)"});
  EXPECT_EQ(loaded.results, EachOf(32, [](U32 t) { return t == 1 ? 4093U : 0; }));

  const Outcome stored = Execute({R"(
      st.shared.u32 [%slot], -1; bar.sync 0; setp.eq.u32 %p, %t, 0;
      @%p cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%data], [tile], 32, 0x20F0;)"});
  EXPECT_EQ(Words(stored.data.begin(), stored.data.begin() + 9),
            (Words{0, ~0U, 2, 0xFF03, 4, ~0U, 6, 0xFF07, 8}));
}

TEST(Instructions, ARequestToCancelABlockCompletesAndFails) {
  const Outcome outcome = Execute({.body = R"(
      .reg .b128 response; mbarrier.init.shared.b64 [tile+16], 1;
      clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [tile], [tile+16];
      mbarrier.arrive.expect_tx.shared.b64 _, [tile+16], 16;
      wait: mbarrier.try_wait.parity.shared.b64 %p, [tile+16], 0; @!%p bra wait;
      ld.shared.b128 response, [tile]; mov.pred %p, 1;
      clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p, response; @!%p add.s32 %x, %g, 1;)",
                                   .threads = 1,
                                   .blocks = 3});
  EXPECT_EQ(outcome.results, (Words{1, 2, 3}));
  EXPECT_EQ(outcome.Requests(Space::kShared, Kind::kStore), 0U);
}

TEST(Instructions, Atomics) {
  Check({
      {"atom.global.add.u32 %x, [%data+20], 2;", [](U32 t) { return 5 + 2 * t; }},
      {"atom.shared.inc.u32 %x, [tile], 2;", [](U32 t) { return t % 3; }},
      {"atom.global.cas.b32 %x, [%data], 0, 77;", [](U32 t) { return t == 0 ? 0 : 77U; }},
      {"atom.global.min.s32 %a, [%mine], -1; ld.global.u32 %x, [%mine];", [](U32) { return ~0U; }},
      {"atom.shared.add.f32 %a, [tile], 0.5; add.f32 %a, %a, %a; cvt.rzi.u32.f32 %x, %a;",
       [](U32 t) { return t; }},
      {"red.shared.add.noftz.f16x2 [tile], 0x40003C00; ld.shared.u32 %x, [tile];",
       [](U32) { return 0x54005000U; }},
      {"red.global.add.v2.f32 [%data], {1.0, 2.0}; ld.global.u32 %x, [%data+4];",
       [](U32) { return std::bit_cast<U32>(64.0F); }},
      {"{ .reg .b128 v, w; cvt.u64.u32 %A, %t; mov.b128 v, {%B, %A}; atom.shared.exch.b128 w, "
       "[tile], v; mov.b128 {%C, %D}, w; } cvt.u32.u64 %x, %D;",
       [](U32 t) { return t == 0 ? 0 : t - 1; }},
  });
}

// Element i of `tile` is the 16-bit number i, and lane t names row t of eight.
constexpr const char* kCountingTile = R"(
  mov.u32 %a, %t;
  fill: mad.lo.s32 %b, %a, 2, %shared; st.shared.u16 [%b], %a; add.s32 %a, %a, 32;
  setp.lt.u32 %p, %a, 256; @%p bra fill;
  bar.warp.sync -1; mad.lo.s32 %e, %t, 16, %shared;)";

TEST(Instructions, MatrixMoves) {
  const auto run = [](const char* body) {
    return Execute({std::string(kCountingTile) + body}).results;
  };
  const auto pair = [](U32 first, U32 second) { return first | second << 16; };
  const Words transposed =
      EachOf(32, [&](U32 t) { return pair(t % 4 * 16 + t / 4, t % 4 * 16 + t / 4 + 8); });
  EXPECT_EQ(run("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%a, %x}, [%e];"),
            EachOf(32, [&](U32 t) { return pair(64 + 2 * t, 65 + 2 * t); }));
  EXPECT_EQ(run("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%x}, [%e];"), transposed);
  EXPECT_EQ(run("ld.shared.u32 %a, [%slot]; movmatrix.sync.aligned.m8n8.trans.b16 %x, %a;"),
            transposed);
  EXPECT_EQ(run("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%e], {%t}; ld.shared.u32 %x, [%slot];"),
            EachOf(32, [](U32 t) { return t; }));
}

// With B all ones, each result is the sum of a row of A. Lane t holds parts of rows t / 4 and
// t / 4 + 8.
TEST(Instructions, Mma) {
  Check({
      {"mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%a, %b, %x, %c}, {0, %t}, {0x01010101}, "
       "{0, 0, 9, 0};",
       [](U32 t) { return 9 + t / 4 * 16 + 6; }},
      {"cvt.rn.f64.u32 %A, %t; mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%B, %C}, {%A}, "
       "{1.0}, {0.0, 0.0}; cvt.rzi.u32.f64 %x, %C;",
       [](U32 t) { return t / 4 * 16 + 6; }},
      {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%a, %x}, {0, 0x3C003C00}, {0x3C003C00}, "
       "{0, 0x3C000000};",
       [](U32) { return 0x48804800U; }},
      {"mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%x, %a}, {7}, {1}, {0, 0};",
       [](U32) { return 8U; }},
  });
}

// Multiplies bytes of `data` in every shape and layout, into its upper half.
TEST(Instructions, Wmma) {
  constexpr U32 kStride = 32;
  constexpr U32 kResult = 2048;
  const auto byte = [](U32 index) { return index / 4 >> (index % 4 * 8) & 0xFF; };
  const auto registers = [](char name, U32 count) {
    std::string list;
    for (U32 i = 0; i < count; ++i) list += fmt::format("{}{}{}", i == 0 ? "{" : ", ", name, i);
    return list + "}";
  };
  for (const U32 m : {8, 16, 32}) {
    for (const bool by_rows : {true, false}) {
      const U32 n = 256 / m;
      const Outcome outcome = Execute({fmt::format(
          R"(.reg .b32 a<4>, b<4>, c<8>;
             wmma.load.a.sync.aligned.{0}.m{1}n{2}k16.global.u8 {3}, [%data], 32;
             wmma.load.b.sync.aligned.{0}.m{1}n{2}k16.u8 {4}, [%data+1024], 32;
             wmma.load.c.sync.aligned.{0}.m{1}n{2}k16.global.s32 {5}, [%data+8192], 32;
             wmma.mma.sync.aligned.{0}.{0}.m{1}n{2}k16.s32.u8.u8.s32 {5}, {3}, {4}, {5};
             wmma.store.d.sync.aligned.{0}.m{1}n{2}k16.global.s32 [%data+8192], {5}, 32;)",
          by_rows ? "row" : "col", m, n, registers('a', m / 8), registers('b', n / 8),
          registers('c', 8))});
      const auto at = [&](U32 row, U32 column) {
        return by_rows ? row * kStride + column : column * kStride + row;
      };
      for (U32 i = 0; i < m * n; ++i) {
        const U32 place = kResult + at(i / n, i % n);
        U32 sum = place;
        for (U32 k = 0; k < 16; ++k) sum += byte(at(i / n, k)) * byte(1024 + at(k, i % n));
        ASSERT_EQ(outcome.data[place], sum) << "m " << m << ", by rows " << by_rows << ", at " << i;
      }
    }
  }
}

TEST(Instructions, FailOnlyWhenReachedIfUnsupported) {
  const std::string texture = "tex.2dms.v4.f32.s32 {%x, %b, %c, %d}, [%A, {%t, %t, %t, %t}];";
  EXPECT_EQ(Execute({"setp.gt.u32 %p, %t, 99; @%p " + texture}).results, Words(32, 0));
  EXPECT_STREQ(
      FaultOf({texture}).what(),
      "The kernel test failed at test.cu:10, in thread (0, 0, 0) of block (0, 0, 0). The model "
      "does not support the instruction tex.2dms.v4.f32.s32 (textures). Run this test on a GPU, "
      "and put WARPCHECK_REQUIRE_GPU() at its start to skip it under the model.");
  for (const char* body :
       {"add.fancy.s32 %x, 1, 2;", "add.s32 %x, 1, 2, 3;", "tcgen05.fence::before_thread_sync;",
        "mov.u32 %x, %pm0;", "call cudaLaunchDevice;",
        "cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group [%A, {%t}], [%a];"}) {
    EXPECT_EQ(FaultOf({body}).kind(), FaultKind::kUnsupported) << body;
  }
  for (const char* body : {"add.s64 %x, 1, 2;", "mov.u64 %A, nowhere;", "mov.u32 %x, !%laneid;",
                           "ld.param.u64 %A, [data+4]; cvt.u32.u64 %x, %A;"}) {
    EXPECT_EQ(FaultOf({body}).kind(), FaultKind::kUnsupported) << body;
  }
  EXPECT_THAT(FaultOf({"add.s32 %x, 1;"}).what(),
              HasSubstr("The model does not support these operands of add.s32, where it expects "
                        "more operands. Run this test on a GPU"));
  EXPECT_EQ(FaultOf({"add.s32 %x 1;"}).kind(), FaultKind::kBadPtx);
}

TEST(Instructions, RunBesideDeclarationsThatCannotBeRead) {
  const std::string declarations =
      ".shared .b4096 wide; .func (.param .b32 r) f(.param .b4096 x) { ret; } "
      ".entry k() .language \"cuda c++\", 3 { ret; }";
  EXPECT_EQ(Execute({.body = "mov.u32 %x, 7;", .declarations = declarations}).results,
            Words(32, 7));
  for (const char* body : {"mov.u32 %x, wide;", "call f;"}) {
    EXPECT_THAT(FaultOf({.body = body, .declarations = declarations}).what(),
                HasSubstr("Expected a type, saw '.b4096'"));
  }
}

TEST(Moves, SplitAValueThatIsInNoRegister) {
  const std::string sum = "cvt.u32.u16 %a, %h; cvt.u32.u16 %b, %i; mad.lo.s32 %x, %b, 100, %a;";
  const auto split = [&](const std::string& value) {
    return Execute(
               {".reg .b16 %i; mov.b32 {%h, %i}, {7, 9}; mov.b32 {%h, %i}, " + value + ";" + sum})
        .results;
  };
  EXPECT_EQ(split("%tid.x"), EachOf(32, [](std::uint32_t t) { return t; }));
  EXPECT_EQ(split("{%i, %h}"), Words(32, 709));
}

}  // namespace
}  // namespace warpcheck::internal::model
