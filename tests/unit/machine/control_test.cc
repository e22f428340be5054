// Divergence, calls, barriers, waiting, and the scheduling of blocks.

#include <fcntl.h>
#include <unistd.h>

#include <cfenv>
#include <cstdlib>
#include <memory>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/scheduler/progress.h"
#include "unit/machine/machine.h"

namespace warpcheck::internal::model {
namespace {

using testing::HasSubstr;
using U32 = std::uint32_t;

constexpr U32 kAll = ~0U;
constexpr U32 kUnwritten = ~0U;

TEST(Divergence, EndsWhereTheWaysMeet) {
  const std::pair<const char*, U32 (*)(U32)> cases[] = {
      {"setp.lt.u32 %p, %t, 8; @%p bra other; activemask.b32 %x; bra end; other: activemask.b32 "
       "%x; end:",
       [](U32 t) { return t < 8 ? 0xFF : ~0xFFU; }},
      {"setp.lt.u32 %p, %t, 8; @%p bra far; end: activemask.b32 %x; bra out; far: bra end; out:",
       [](U32) { return kAll; }},
      {"mov.u32 %a, %t; loop: sub.s32 %a, %a, 1; setp.gt.s32 %p, %a, 0; @%p bra loop; "
       "activemask.b32 %x;",
       [](U32) { return kAll; }},
      {"setp.lt.u32 %p, %t, 8; @%p bra end; setp.eq.u32 %q, %t, 31; @%q exit; end: activemask.b32 "
       "%x;",
       [](U32 t) { return t == 31 ? kUnwritten : kAll >> 1; }},
      // Lanes that `continue` wait for the rest of the iteration.
      {R"(mov.u32 %a, 0; setp.lt.u32 %q, %t, 8;
          loop: activemask.b32 %x; add.s32 %a, %a, 1; setp.eq.u32 %p, %a, 3; @%p bra end;
          @%q bra loop; add.s32 %b, %b, 1; bra loop; end:)",
       [](U32) { return kAll; }},
      // What comes before a `break` runs in the iteration that takes it.
      {R"(mov.u32 %a, 0; shr.u32 %b, %t, 3;
          loop: setp.eq.u32 %p, %a, %b; @%p bra found; add.s32 %a, %a, 1; setp.lt.u32 %q, %a, 9; @%q bra loop;
          bra end; found: activemask.b32 %x; end:)",
       [](U32 t) { return 0xFFU << (t & 24); }},
      {R"(and.b32 %a, %t, 1; table: .branchtargets even, odd; brx.idx %a, table;
          even: activemask.b32 %x; bra end; odd: activemask.b32 %x; end:)",
       [](U32 t) { return 0x55555555U << t % 2; }},
  };
  for (const auto& [body, expected] : cases)
    EXPECT_EQ(Execute({body}).results, EachOf(32, expected)) << body;
}

TEST(Divergence, LeavesAPartialWarpsMissingLanesOut) {
  const Outcome outcome =
      Execute({.body = "setp.eq.u32 %p, 0, 0; vote.sync.ballot.b32 %x, %p, -1;", .threads = 35});
  EXPECT_EQ(outcome.results, EachOf(35, [](U32 t) { return t < 32 ? kAll : 7; }));
}

TEST(Divergence, LetsCollectivesMeetFromDifferentBranches) {
  const Outcome outcome = Execute({R"(
      setp.lt.u32 %p, %t, 16; @%p bra low;
      add.s32 %a, %t, 200; shfl.sync.bfly.b32 %x, %a, 16, 31, -1; bra end;
      low: add.s32 %b, %t, 100; shfl.sync.bfly.b32 %c, %b, 16, 31, -1; mov.u32 %x, %c;
      end:)"});
  EXPECT_EQ(outcome.results, EachOf(32, [](U32 t) { return (t ^ 16) + (t < 16 ? 200 : 100); }));
}

// Lane 0 alone runs the code, in which %d starts as 0. Gives the lanes that go on together after
// it.
Words LanesAfter(const std::string& code, const std::string& declarations = "") {
  return Execute({.body = "setp.ne.u32 %q, %t, 0; @%q bra end; mov.u32 %d, 0;" + code +
                          "end: activemask.b32 %x;",
                  .declarations = declarations})
      .results;
}

std::string Repeating(int times, const std::string& body) {
  return "loop:" + body + "add.s32 %d, %d, 1; setp.lt.u32 %p, %d, " + std::to_string(times) +
         "; @%p bra loop;";
}

TEST(Divergence, EndsAfterACountedLoopThatFences) {
  for (const char* body :
       {"membar.gl;",
        "ld.volatile.global.u32 %a, [%data]; setp.eq.u32 %q, %a, 0; @%q mov.u32 %b, 1;"}) {
    EXPECT_EQ(LanesAfter(Repeating(10'000, body)), Words(32, kAll)) << body;
  }
  EXPECT_EQ(LanesAfter(
                R"(mov.u32 %a, %clock; loop: membar.gl; mov.u32 %b, %clock; sub.s32 %b, %b, %a;
                          setp.lt.u32 %p, %b, 5000000; @%p bra loop;)"),
            Words(32, kAll));
}

TEST(Divergence, OutlastsASleep) {
  EXPECT_EQ(LanesAfter(Repeating(1, "nanosleep.u32 20;")),
            EachOf(32, [](U32 t) { return t == 0 ? 1 : ~1U; }));
}

TEST(Divergence, EndsAfterALoopThatCouldWaitButMovesOn) {
  const std::string leave = "setp.eq.u32 %p, %a, -1; @%p bra end;";
  for (const char* poll :
       {"ld.volatile.global.u32 %a, [%data];", "atom.global.or.b32 %a, [%data], 0;",
        "mad.wide.u32 %A, %d, 4, %data; ld.global.u32 %a, [%A]; membar.gl;"}) {
    EXPECT_EQ(LanesAfter(Repeating(4000, poll + leave)), Words(32, kAll)) << poll;
  }
}

TEST(Divergence, EndsAfterPassesThatPollTheSameTable) {
  const std::string scan = R"(mov.u64 %A, table; mov.u32 %c, 0;
      scan: ld.volatile.global.u32 %a, [%A]; setp.ne.u32 %p, %a, 0; @%p bra found;
      add.s64 %A, %A, 4; add.s32 %c, %c, 1; setp.lt.u32 %p, %c, 20; @%p bra scan; found:)";
  const std::string declarations =
      ".global .u32 table[20]; .func search() { .reg .b32 %a, %c; .reg .b64 %A; .reg .pred %p;" +
      scan + "}";
  EXPECT_EQ(LanesAfter(Repeating(500, scan), declarations), Words(32, kAll));
  EXPECT_EQ(LanesAfter(Repeating(500, "call search;"), declarations), Words(32, kAll));
}

constexpr const char* kFunctions = R"(
  .func (.param .b32 result) triangle(.param .b32 n) {
    .reg .b32 %n, %sum; .reg .pred %done; .local .align 4 .b8 saved[4];
    .loc 1 20 1
    ld.param.b32 %n, [n]; mov.u32 %sum, 0; setp.eq.u32 %done, %n, 0; @%done bra out;
    st.local.u32 [saved], %n; sub.s32 %n, %n, 1;
    { .param .b32 in; .param .b32 back; st.param.b32 [in], %n; call (back), triangle, (in); ld.param.b32 %sum, [back]; }
    ld.local.u32 %n, [saved]; add.s32 %sum, %sum, %n;
    out: st.param.b32 [result], %sum; ret;
  }
  .func (.param .b32 result) seven(.param .b32 n) { st.param.b32 [result], 7; }
  .global .u64 table[2] = {triangle, seven};)";

Snippet Calling(const std::string& before, const std::string& callee, const std::string& argument) {
  return {.body = before + ".param .b32 in; .param .b32 back; st.param.b32 [in], " + argument +
                  "; call (back), " + callee + ", (in); ld.param.b32 %x, [back];",
          .declarations = kFunctions};
}

TEST(Calls, RecurseAndKeepTheCallersLine) {
  const Outcome outcome = Execute(Calling("", "triangle", "%t"));
  EXPECT_EQ(outcome.results, EachOf(32, [](U32 t) { return t * (t + 1) / 2; }));
  ASSERT_EQ(outcome.sites.size(), 2U);
  const Site& load = outcome.sites[1];
  EXPECT_EQ(load.requests, 31U) << "lanes come together as each level returns";
  EXPECT_EQ(load.kernel, "test");
  ASSERT_EQ(load.stack.size(), 2U);
  EXPECT_EQ(load.stack[0].line, 10);
  EXPECT_EQ(load.stack[1].line, 20);
}

TEST(Calls, GoThroughPointers) {
  const std::string choose =
      "and.b32 %a, %t, 1; mov.u64 %A, table; mad.wide.u32 %A, %a, 8, %A; ld.global.u64 %B, [%A];";
  EXPECT_EQ(Execute(Calling(choose, "%B", "4")).results,
            EachOf(32, [](U32 t) { return t % 2 == 0 ? 10 : 7; }));
  EXPECT_EQ(FaultOf(Calling("", "%data", "4")).kind(), FaultKind::kIllegalInstruction);
}

TEST(Calls, OverflowTheStack) {
  EXPECT_EQ(FaultOf(Calling("", "triangle", "-1")).kind(), FaultKind::kStackOverflow);
  EXPECT_EQ(FaultOf({"alloca.u64 %A, 1000000;"}).kind(), FaultKind::kStackOverflow);
  EXPECT_EQ(Execute({R"(loop: stacksave.u64 %B; alloca.u64 %A, 100000; st.local.u32 [%A+99996], %x;
                        stackrestore.u64 %B; add.s32 %x, %x, 1; setp.lt.u32 %p, %x, 9; @%p bra loop;)"})
                .results,
            Words(32, 9));
}

// A .global array that holds the text.
std::string Text(const std::string& name, const std::string& text) {
  std::string declaration = ".global .b8 " + name + "[] = {";
  for (const char letter : text) declaration += std::to_string(letter) + ", ";
  return declaration + "0};";
}

TEST(SystemCalls, Print) {
  testing::internal::CaptureStdout();
  Execute(
      {.body = R"(.local .align 8 .b8 values[32]; .param .b64 a; .param .b64 b; .param .b32 count;
                      st.local.u32 [values], %t; st.local.f64 [values+8], 2.5; st.local.u64 [values+16], -3;
                      mov.u64 %A, word; st.local.u64 [values+24], %A;
                      mov.u64 %A, format; st.param.b64 [a], %A; cvta.local.u64 %B, values; st.param.b64 [b], %B;
                      call (count), vprintf, (a, b);)",
       .threads = 2,
       .declarations = Text("format", "%02d %.2f %lld %-4.2s|%% %n\n") + Text("word", "warp")});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "00 2.50 -3 wa  |% %n\n01 2.50 -3 wa  |% %n\n");
}

TEST(SystemCalls, AssertAndTrap) {
  const Fault fault = FaultOf(
      {.body = R"(.param .b64 a; .param .b64 b; .param .b32 c; mov.u64 %A, what; mov.u64 %B, file;
                                          st.param.b64 [a], %A; st.param.b64 [b], %B; st.param.b32 [c], 12;
                                          setp.eq.u32 %p, %g, 37; @%p call __assertfail, (a, b, c, a, a);)",
       .blocks = 2,
       .declarations = Text("what", "i < n") + Text("file", "k.cu")});
  EXPECT_EQ(fault.kind(), FaultKind::kAssert);
  EXPECT_STREQ(
      fault.what(),
      "The kernel test failed at test.cu:10, in thread (5, 0, 0) of block (1, 0, 0). Assertion "
      "`i < n` failed (k.cu:12).");
  EXPECT_EQ(FaultOf({"trap;"}).kind(), FaultKind::kTrap);
}

TEST(SystemCalls, AllocateWithinTheHeapsLimit) {
  const std::string allocate =
      ".param .b64 a; .param .b64 b; st.param.b64 [a], 100; call (b), malloc, (a); ld.param.b64 "
      "%A, [b];";
  Snippet snippet{
      allocate +
      "setp.ne.u64 %p, %A, 0; @%p st.u32 [%A+96], 1; selp.b32 %x, 1, 0, %p; call free, (b);"};
  snippet.launch.heap_bytes = 1000;
  snippet.launches = 2;
  EXPECT_EQ(Execute(snippet).results, EachOf(32, [](U32 t) { return t < 10 ? 1 : 0; }));
  EXPECT_EQ(FaultOf({allocate + "st.u32 [%A+100], 1;"}).kind(), FaultKind::kIllegalAddress);
  EXPECT_THAT(FaultOf({allocate + "call free, (b); call free, (b);"}).what(),
              HasSubstr("no live allocation"));
}

TEST(Barriers, OrderWarpsAndCountVotes) {
  EXPECT_EQ(Execute({.body = "st.shared.u32 [%slot], %t; bar.sync 0; xor.b32 %a, %slot, 128; "
                             "ld.shared.u32 %x, [%a];",
                     .threads = 64})
                .results,
            EachOf(64, [](U32 t) { return t ^ 32; }));
  EXPECT_EQ(Execute({.body = "setp.ge.u32 %q, %t, 40; @%q exit; setp.ge.u32 %p, %t, 3; "
                             "bar.red.popc.u32 %x, 0, %p;",
                     .threads = 96})
                .results,
            EachOf(96, [](U32 t) { return t < 40 ? 37 : kUnwritten; }));
}

TEST(Barriers, MayBeNamedAndReachedFromSeveralPlaces) {
  const Outcome outcome = Execute({.body = R"(
      setp.ge.u32 %p, %t, 64; @%p bra end;
      setp.ge.u32 %p, %t, 32; @%p bra produce;
      setp.lt.u32 %p, %t, 5; @%p bra few;
      barrier.sync 3, 64; bra consume;
      few: barrier.sync 3, 64;
      consume: ld.shared.u32 %x, [tile]; bra end;
      produce: st.shared.u32 [tile], 42; bar.arrive 3, 64;
      end:)",
                                   .threads = 96});
  EXPECT_EQ(outcome.results, EachOf(96, [](U32 t) { return t < 32 ? 42 : 0; }));
}

TEST(Barriers, ThatCannotCompleteAreFaults) {
  const std::pair<const char*, const char*> cases[] = {
      {"bar.sync 1, 96;", "barrier 1 cannot complete. It waits for 3 warps and has 2"},
      {"shr.u32 %a, %t, 5; bar.sync %a;",
       "barrier 0 cannot complete. It waits for 2 warps and has 1"},
      {"setp.lt.u32 %p, %t, 8; @%p bra b; barrier.sync 0; exit; b: barrier.sync 1;",
       "at different barriers"},
      {"setp.ge.u32 %p, %t, 8; @%p bra b; bar.warp.sync -1; b: barrier.sync 0;",
       "are waiting elsewhere"},
  };
  for (const auto& [body, cause] : cases) {
    const Fault fault = FaultOf({.body = body, .threads = 64});
    EXPECT_EQ(fault.kind(), FaultKind::kDeadlock) << body;
    EXPECT_THAT(fault.what(),
                testing::AllOf(HasSubstr("test failed at test.cu:10"), HasSubstr(cause)));
  }
}

TEST(Barriers, InMemoryHavePhases) {
  const Outcome outcome = Execute({.body = R"(
      setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [tile+1024], 64; bar.sync 0;
      red.shared.add.u32 [tile], 1; mbarrier.arrive.shared.b64 %A, [tile+1024];
      first: mbarrier.try_wait.shared.b64 %p, [tile+1024], %A; @!%p bra first;
      ld.shared.u32 %x, [tile]; mbarrier.arrive.shared.b64 _, [tile+1024];
      second: mbarrier.test_wait.parity.shared.b64 %p, [tile+1024], 1; @!%p bra second;)",
                                   .threads = 64});
  EXPECT_EQ(outcome.results, Words(64, 64));
}

TEST(Barriers, InMemoryAreAGapBeforeSm90) {
  Snippet snippet{"mbarrier.init.shared.b64 [tile], 32;"};
  EXPECT_TRUE(Execute(snippet).gaps.empty());
  snippet.machine = {.capability = 80};
  const std::vector<Gap> gaps = Execute(snippet).gaps;
  ASSERT_EQ(gaps.size(), 1U);
  EXPECT_EQ(gaps[0].kind, Kind::kStore);
  EXPECT_EQ(gaps[0].cause, "mbarrier operations, which before sm_90 are shared accesses");
}

TEST(Clusters, ShareMemory) {
  Snippet snippet{.body = R"(
      st.shared.u32 [%slot], %g; barrier.cluster.arrive; barrier.cluster.wait;
      mov.u32 %a, %cluster_ctarank; xor.b32 %a, %a, 1; mapa.shared::cluster.u32 %b, %slot, %a;
      ld.shared::cluster.u32 %x, [%b];)",
                  .blocks = 4};
  snippet.launch.cluster = {2, 1, 1};
  const Outcome outcome = Execute(snippet);
  EXPECT_EQ(outcome.results, EachOf(128, [](U32 g) { return g ^ 32; }));
  ASSERT_EQ(outcome.sites.size(), 2U);
  EXPECT_EQ(outcome.sites[1].mechanism, Mechanism::kRemoteShared);
  EXPECT_EQ(outcome.sites[1].requests, 4U);
  EXPECT_FALSE(outcome.sites[1].priced);
}

class Threads : public testing::TestWithParam<unsigned> {
 protected:
  static Snippet On(const char* body, U32 threads, U32 blocks) {
    Snippet snippet{body, threads, blocks};
    snippet.launch.host_threads = GetParam();
    snippet.launch.loop_limit = 200'000'000;
    return snippet;
  }
};

TEST_P(Threads, ServeALockThatEveryLaneWants) {
  const Outcome outcome = Execute(On(R"(
      lock: atom.global.cas.b32 %a, [%data], 0, 1; setp.ne.u32 %p, %a, 0; @%p bra lock;
      ld.global.u32 %b, [%data+4]; add.s32 %b, %b, 1; st.global.u32 [%data+4], %b;
      atom.global.exch.b32 %a, [%data], 0; bar.sync 0;)",
                                     64, 6));
  EXPECT_EQ(outcome.data[1], 1U + 64 * 6);
}

TEST_P(Threads, ServeALockWhoseTakersCountTheirTries) {
  const Outcome outcome = Execute(On(R"(mov.u32 %d, 0;
      lock: add.s32 %d, %d, 1; setp.eq.u32 %p, %d, 0; @%p trap;
      atom.global.cas.b32 %a, [%data], 0, 1; setp.ne.u32 %p, %a, 0; @%p bra lock;
      ld.global.u32 %b, [%data+4]; add.s32 %b, %b, 1; st.global.u32 [%data+4], %b;
      atom.global.exch.b32 %a, [%data], 0; bar.sync 0;)",
                                     64, 60));
  EXPECT_EQ(outcome.data[1], 1U + 64 * 60);
}

TEST_P(Threads, ServeALockThatIsReleasedWithinItsLoop) {
  const Outcome outcome = Execute(On(R"(mov.u32 %d, 0;
      lock: atom.global.cas.b32 %a, [%data], 0, 1; setp.ne.u32 %p, %a, 0; @%p bra again;
      red.global.add.u32 [%data+4], 1; mov.u32 %d, 1; atom.global.exch.b32 %a, [%data], 0;
      again: setp.eq.u32 %p, %d, 0; @%p bra lock;)",
                                     64, 6));
  EXPECT_EQ(outcome.data[1], 1U + 64 * 6);
}

// Each of 100 threads raises its flag, and then waits for all the flags.
TEST_P(Threads, LetAWaitPollManyAddresses) {
  const std::string raise = "st.volatile.global.u32 [%mine], -1; mov.u32 %c, 0;";
  const std::string poll =
      "mad.wide.u32 %A, %c, 4, %data; ld.volatile.global.u32 %a, [%A]; add.s32 %c, %c, 1;";
  const std::string waits[] = {
      "wait: mov.u32 %c, 0; mov.u32 %b, -1; sweep:" + poll +
          "and.b32 %b, %b, %a; setp.lt.u32 %p, %c, 100; @%p bra sweep; setp.ne.s32 %p, %b, -1; @%p "
          "bra wait;",
      "mov.u32 %b, 0; wait:" + poll +
          "rem.u32 %c, %c, 100; add.s32 %b, %b, 1; setp.eq.s32 %p, %a, -1; selp.b32 %b, %b, 0, %p; "
          "setp.lt.u32 %p, %b, 100; @%p bra wait;"};
  for (const std::string& wait : waits) {
    EXPECT_EQ(Execute(On((raise + wait).c_str(), 1, 100)).results, Words(100, 0)) << wait;
    const std::string lane_0_first =
        fmt::format("setp.ne.u32 %q, %t, 0; @%q bra rest; {0} {1} rest: {0}", raise, wait);
    EXPECT_EQ(Execute(On(lane_0_first.c_str(), 100, 1)).results, Words(100, 0)) << wait;
  }
}

TEST_P(Threads, LetABlockWaitForTheOneBefore) {
  const Outcome outcome = Execute(On(R"(
      setp.eq.u32 %p, %g, 0; @%p bra publish;
      wait: ld.acquire.gpu.u32 %x, [%mine+-4]; setp.lt.u32 %p, %x, 10000; @%p bra wait;
      publish: max.u32 %x, %x, 10000; add.s32 %x, %x, 1; st.release.gpu.u32 [%mine], %x;)",
                                     1, 2000));
  EXPECT_EQ(outcome.results.back(), 12000U);
}

constexpr const char* kGridBarrier = R"(
    setp.ne.u32 %q, %t, 0; @%q bra sync; red.global.add.u32 [%data], 1; mov.u32 %b, %nctaid.x;
    wait: ld.volatile.global.u32 %a, [%data]; setp.lt.u32 %p, %a, %b; @%p bra wait;
    sync: bar.sync 0; mov.u32 %x, 1;)";

TEST(Waiting, IsSeenWithinTheLoopLimitIfOneLaneSleepsAndTellsTheRest) {
  const char* body = R"(
      setp.ne.u32 %q, %t, 0; @!%q red.global.add.u32 [%data], 1; mov.u32 %b, %nctaid.x;
      wait: @%q bra tell; ld.volatile.global.u32 %a, [%data]; nanosleep.u32 20; mov.u32 %c, %a;
      tell: shfl.sync.idx.b32 %x, %c, 0, 31, -1; setp.lt.u32 %p, %x, %b; @%p bra wait;)";
  EXPECT_EQ(Execute({.body = body, .blocks = 100}).results, Words(3200, 100));
}

TEST_P(Threads, RunAllBlocksAtOnceIfTheyWaitAndFit) {
  EXPECT_EQ(Execute(On(kGridBarrier, 64, 100)).results, Words(6400, 1));

  Snippet too_many = On(kGridBarrier, 1024, 9);
  too_many.launch.loop_limit = 1'000'000;
  EXPECT_THAT(FaultOf(too_many).what(),
              HasSubstr("Endless loop: it waits for a value that never comes."));
  too_many.launch.cooperative = true;
  too_many.launch.loop_limit = 0;
  EXPECT_EQ(Execute(too_many).data[0], 9U);
}

TEST_P(Threads, RunNoMoreBlocksThanTheChipHolds) {
  Snippet snippet = On(kGridBarrier, 64, 100);
  snippet.launch.loop_limit = 1'000'000;
  snippet.launch.blocks_per_sm = 24;
  EXPECT_EQ(FaultOf(snippet).kind(), FaultKind::kEndless);
  snippet.launch.blocks_per_sm = 32;
  snippet.launch.threads_per_sm = 1536;
  EXPECT_EQ(FaultOf(snippet).kind(), FaultKind::kEndless);
}

TEST_P(Threads, CountAlike) {
  const Outcome outcome =
      Execute(On("and.b32 %a, %g, 1023; mad.wide.u32 %A, %a, 12, %data; ld.global.u32 %x, [%A+4];"
                 "red.global.add.u32 [%data], 2;",
                 96, 3000));
  EXPECT_EQ(outcome.data[0], 2U * 96 * 3000);
  EXPECT_EQ(outcome.Traffic(),
            "global load 4 B: 9000/108000/36000; global atomic 4 B: 9000/9000/9000");
}

TEST_P(Threads, StopAtTheFirstFault) {
  EXPECT_THAT(FaultOf(On("setp.eq.u32 %p, %g, 90000; @%p trap;", 32, 5000)).what(),
              HasSubstr("block (2812, 0, 0)"));
}

INSTANTIATE_TEST_SUITE_P(OneAndThree, Threads, testing::Values(1, 3));

TEST(LoopLimit, EndsAnEndlessLoopButNotALongGrid) {
  const Fault fault = FaultOf({.body = "setp.lt.u32 %p, %t, 32; @%p bra end;\n.loc 1 12 1\nloop: "
                                       "bra loop;\n.loc 1 13 1\nend: bar.sync 0;",
                               .threads = 64});
  EXPECT_EQ(fault.kind(), FaultKind::kEndless);
  EXPECT_STREQ(
      fault.what(),
      "The kernel test failed at test.cu:12, in thread (32, 0, 0) of block (0, 0, 0). Endless "
      "loop. Its "
      "block has not finished within the limit of 5,000,000 steps. If it is only slow, raise "
      "WARPCHECK_LOOP_LIMIT, or set that to 0 for no limit.");
  EXPECT_EQ(FaultOf({.body = "loop: bar.sync 0; bra loop;", .threads = 64}).kind(),
            FaultKind::kEndless);
  EXPECT_EQ(Execute({.body = "loop: add.s32 %x, %x, 1; setp.lt.u32 %p, %x, 100000; @%p bra loop;",
                     .blocks = 40})
                .results.back(),
            100000U);
}

TEST(Launches, IgnoreAndKeepTheHostsRounding) {
  std::fesetround(FE_UPWARD);
  const Outcome outcome = Execute({"add.f32 %x, 1.0, 0f00000001;"});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(outcome.results[0], 0x3F800000U);
}

TEST(Launches, ThatAreCooperativeMayWaitOnPlainLoads) {
  Snippet snippet{R"(red.global.add.u32 [%data], 1;
      wait: bar.sync 0; ld.global.u32 %x, [%data]; setp.lt.u32 %p, %x, 2; @%p bra wait;)",
                  1, 2};
  snippet.launch.cooperative = true;
  snippet.launch.loop_limit = 200'000'000;
  EXPECT_EQ(Execute(snippet).results, Words(2, 2));
}

TEST(Launches, MustHaveAShape) {
  EXPECT_EQ(FaultOf({.threads = 1025}).kind(), FaultKind::kInvalidLaunch);
  EXPECT_EQ(FaultOf({.blocks = 0}).kind(), FaultKind::kInvalidLaunch);
  EXPECT_EQ(FaultOf({.blocks = 3, .launch = {.cluster = Extent{2, 1, 1}}}).kind(),
            FaultKind::kInvalidLaunch);
}

TEST(Progress, ShowsOnlyOnATerminal) {
  const auto report = [](std::FILE* stream) {
    Progress(stream, "_Z4scanIfEvv", 2000, {}).Update(1500);
    std::fflush(stream);
  };
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  const File plain(std::tmpfile(), std::fclose);
  report(plain.get());
  EXPECT_EQ(std::ftell(plain.get()), 0);

  const File screen(fdopen(posix_openpt(O_RDWR | O_NOCTTY), "r"), std::fclose);
  ASSERT_TRUE(screen && unlockpt(fileno(screen.get())) == 0);
  const File terminal(fdopen(open(ptsname(fileno(screen.get())), O_WRONLY | O_NOCTTY), "w"),
                      std::fclose);
  ASSERT_TRUE(terminal);
  report(terminal.get());
  const std::string expected = "\r\x1b[Kwarpcheck: scan: 1,500 of 2,000 blocks, 0 s\r\x1b[K";
  std::string shown(expected.size(), ' ');
  EXPECT_EQ(std::fread(shown.data(), 1, shown.size(), screen.get()), shown.size());
  EXPECT_EQ(shown, expected);
}

}  // namespace
}  // namespace warpcheck::internal::model
