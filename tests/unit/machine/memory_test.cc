// Accesses, their sites and their faults, and a program's variables.

#include <deque>
#include <random>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/machine/heap.h"
#include "unit/machine/machine.h"

namespace warpcheck::internal::model {
namespace {

using U32 = std::uint32_t;

TEST(Accesses, MoveEveryWidth) {
  const std::pair<const char*, U32> cases[] = {
      {"ld.global.s8 %x, [%data+1020];", ~0U},
      {"ld.global.u8 %x, [%data+1020];", 255},
      {"st.global.u32 [%data], -2; ld.global.s32 %A, [%data]; mov.b64 {%a, %x}, %A;", ~0U},
      {"st.shared.v4.u8 [tile], {1, 2, 3, 4}; ld.shared.u32 %x, [tile];", 0x04030201},
      {"ld.global.v2.u64 {%A, %B}, [%data+16]; mov.b64 {%a, %x}, %B;", 7},
      {"ld.global.v8.u32 {_, _, _, _, _, _, %x, _}, [%data+32];", 14},
      {"st.volatile.global.v2.u64 [%data], {1, 2}; ld.relaxed.gpu.v4.u32 {%a, %b, %x, %c}, "
       "[%data];",
       2},
      {"ld.param.u32 %a, [data+4]; mov.b64 {%c, %b}, %data; sub.s32 %x, %a, %b;", 0},
      {"mov.b64 %A, data; cvta.param.u64 %A, %A; ld.u64 %B, [%A]; ld.u32 %x, [%B+12];", 3},
      {"sub.s32 %a, %shared, 4096; st.shared.u32 [%a+4100], 9; ld.shared.u32 %x, [tile+4];", 9},
  };
  for (const auto& [body, expected] : cases)
    EXPECT_EQ(Execute({body}).results, Words(32, expected)) << body;
}

TEST(Sites, CountEachSpaceAndKind) {
  const std::pair<const char*, const char*> cases[] = {
      {"ld.global.u32 %x, [%mine+4];", "global load 4 B: 1/5/4"},
      {"setp.lt.u32 %p, %t, 8; @%p st.global.u8 [%mine], 1;", "global store 1 B: 1/1/1"},
      {"setp.gt.u32 %p, %t, 99; @%p st.global.u32 [%mine], 1;", ""},
      {"mad.lo.s32 %a, %t, 128, %shared; ld.shared.u32 %x, [%a];", "shared load 4 B: 1/32/1"},
      {".local .align 8 .b8 a[8]; st.local.u64 [a], 1;", "local store 8 B: 1/8/8"},
      {"cvt.u64.u32 %A, %slot; cvta.shared.u64 %A, %A; setp.lt.u32 %p, %t, 8; selp.b64 %A, %mine, "
       "%A, %p; st.u32 [%A], 1;",
       "global store 4 B: 1/1/1; shared store 4 B: 1/1/1"},
      {"mad.lo.s32 %a, %t, 32, %shared; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%x}, [%a];",
       "shared load 16 B: 1/2/1"},
      {"mad.wide.u32 %A, %t, 16, %data; mad.lo.s32 %a, %t, 32, %shared; cp.async.cg.shared.global "
       "[%a], [%A], 16;",
       "global load 16 B: 1/32/16; shared store 16 B: 1/32/4"},
      {"cp.async.ca.shared.global [%slot], [0], 4, 0;",
       "global load 4 B: 1/0/0; shared store 4 B: 1/1/1"},
      {"mbarrier.init.shared.b64 [tile], 1;", ""},
  };
  for (const auto& [body, traffic] : cases) EXPECT_EQ(Execute({body}).Traffic(), traffic) << body;
}

TEST(Sites, AddUpOverLaunchesAndKeepTheCostliestRequest) {
  const Outcome outcome = Execute({.body = R"(
      .loc 1 11 1
      .loc 1 30 1, function_name f, inlined_at 1 11 1
      shr.u32 %a, %t, 5; shl.b32 %a, %t, %a; mad.wide.u32 %A, %a, 4, %data;
      setp.ne.u32 %p, %t, 33; @%p ld.global.u32 %x, [%A+4];)",
                                   .threads = 64,
                                   .launches = 3});
  EXPECT_EQ(outcome.Traffic(), "global load 4 B: 6/39/24");
  const Site& site = outcome.sites.at(0);
  ASSERT_EQ(site.stack.size(), 2U);
  EXPECT_EQ(site.stack[0].file, "test.cu");
  EXPECT_EQ(site.stack[0].line, 11);
  EXPECT_EQ(site.stack[1].line, 30);
  EXPECT_EQ(site.sample->offsets[0], 4);
  EXPECT_EQ(site.sample->offsets[1], -1);
  EXPECT_EQ(site.sample->offsets[2], 20);
}

// The cache of patterns against the rules, applied to each request by itself.
TEST(Sites, CostWhatTheRulesSay) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  constexpr U32 kRequests = 40;
  for (int round = 0; round < 60; ++round) {
    const U32 width = 1U << round % 5;
    const bool shared = round % 2 == 0;
    const U32 stride = random() % 9;
    const U32 step = random() % 5;
    const U32 wrap = (16U << random() % 5) - 1;
    const U32 active = round % 3 == 0 ? random() | 1 : ~0U;
    Cost expected;
    for (U32 i = 0; i < kRequests; ++i) {
      std::array<std::uint64_t, 32> addresses;
      for (U32 t = 0; t < 32; ++t) addresses[t] = ((t * stride + i * step) & wrap) * width;
      const Access access{shared ? Space::kShared : Space::kGlobal, Kind::kStore,
                          static_cast<int>(width)};
      expected.Add(kVoltaRules.CostOf(access, {addresses, active}));
    }
    const std::string body = fmt::format(
        R"(shr.u32 %a, {}, %t; and.b32 %a, %a, 1; setp.ne.u32 %q, %a, 0;
           loop: .pragma "nounroll"; mul.lo.s32 %a, %t, {}; mad.lo.s32 %a, %x, {}, %a; and.b32 %a, %a, {};
           cvt.u64.u32 %B, %shared; mad.wide.u32 %A, %a, {}, {}; @%q st.{}.{} [%A], {};
           add.s32 %x, %x, 1; setp.lt.u32 %p, %x, {}; @%p bra loop;)",
        active, stride, step, wrap, width, shared ? "%B" : "%data", shared ? "shared" : "global",
        width == 16 ? "v2.b64" : fmt::format("b{}", 8 * width), width == 16 ? "{0, 0}" : "0",
        kRequests);
    const Site site = Execute({body}).sites.at(0);
    EXPECT_EQ(site.requests, kRequests) << body;
    EXPECT_EQ(site.transactions, expected.transactions) << body;
    EXPECT_EQ(site.ideal_transactions, expected.ideal_transactions) << body;
    EXPECT_EQ(site.lines, expected.lines) << body;
  }
}

// A generic pointer to a __grid_constant__ parameter is a global address.
TEST(Sites, CountAParameterThatIsReadThroughAPointer) {
  const std::string pointer = "mov.b64 %A, data; cvta.param.u64 %A, %A;";
  EXPECT_EQ(Execute({pointer + "ld.u32 %x, [%A];"}).Traffic(), "global load 4 B: 1/1/1");
  EXPECT_EQ(Execute({pointer + "ld.global.nc.u32 %x, [%A];"}).Traffic(), "global load 4 B: 1/1/1");
  EXPECT_EQ(Execute({pointer + "ld.u32 %x, [%A];"}).sites.at(0).sample->offsets[0], 0x210 % 128);
  EXPECT_EQ(Execute({"mov.b64 %A, data; ld.param.u32 %x, [%A];"}).Traffic(), "");
}

// %e is the same for each four lanes.
TEST(SharedAtomics, TakeTheFormsThatTheHardwareHas) {
  const std::pair<const char*, const char*> cases[] = {
      {"red.shared.add.u32 [%e], %t;", "shared atomic 4 B: 1/4/1"},
      {"atom.shared.add.u32 %a, [%e], 1;", "shared atomic 4 B: 1/1/1"},
      {"atom.shared.add.u32 %x, [%e], 1;", "shared atomic 4 B: 1/4/1"},
      {"red.shared.max.u32 [tile], %t;", "shared atomic 4 B: 1/1/1"},
      {"atom.shared.cas.b32 %x, [%slot], 0, 1;", "shared atomic 4 B: 1/2/2"},
      {"red.shared.add.f32 [%e], 1.0;", "shared load 4 B: 4/4/4; shared atomic 4 B: 4/8/8"},
      {"mad.lo.s32 %e, %t, 8, %shared; red.shared.add.u64 [%e], 1;",
       "shared load 8 B: 1/2/2; shared atomic 8 B: 1/4/4"},
      {"red.shared.add.u64 [tile], 5;", "shared load 8 B: 1/1/1; shared atomic 8 B: 1/2/2"},
      {"red.shared.add.noftz.f16 [%e], %h;", "shared load 4 B: 1/1/1; shared atomic 4 B: 4/20/8"},
      {"cvt.u64.u32 %A, %e; cvta.shared.u64 %A, %A; st.global.u64 [%data], %A; bar.sync 0;"
       "ld.shared.u64 %B, [tile]; add.s64 %A, %A, %B; red.add.u32 [%A], 1;",
       "global store 8 B: 1/1/1; shared load 8 B: 1/1/1; shared atomic 4 B: 1/4/1"},
  };
  for (const auto& [body, traffic] : cases) {
    EXPECT_EQ(
        Execute({std::string("and.b32 %e, %t, 28; add.s32 %e, %e, %shared;") + body}).Traffic(),
        traffic)
        << body;
  }
}

// The PTX is for sm_75 throughout.
TEST(SharedAtomics, FollowTheMachineCodesArchitecture) {
  const auto wavefronts = [](int capability, const std::string& body, U32 threads = 32) {
    return Execute({.body = "and.b32 %e, %t, 28; add.s32 %e, %e, %shared;" + body,
                    .threads = threads,
                    .target = "sm_75",
                    .machine = {.capability = capability}})
        .sites.at(0)
        .transactions;
  };
  EXPECT_EQ(wavefronts(75, "red.shared.add.u32 [%e], 1;"), 4U);
  EXPECT_EQ(wavefronts(80, "red.shared.add.u32 [%e], 1;"), 1U);
  EXPECT_EQ(wavefronts(75, "red.shared.max.u32 [tile], %t;"), 1U);
  EXPECT_EQ(wavefronts(75, "red.shared.max.u32 [tile], %t;", 20), 20U);
  EXPECT_EQ(wavefronts(80, "red.shared.max.u32 [tile], %t;", 20), 1U);
  EXPECT_EQ(wavefronts(90, "atom.shared.add.u32 %x, [tile], %t;"), 1U);
  EXPECT_EQ(wavefronts(90, "atom.shared.add.u32 %x, [tile], %t;", 20), 20U);
  EXPECT_EQ(wavefronts(90, "atom.shared.add.u32 %x, [tile], 7;", 20), 1U);
}

TEST(GlobalAtomics, OnSixteenBitsAreALoadAndALoopOfSwaps) {
  const std::pair<const char*, const char*> cases[] = {
      {"red.global.add.noftz.f16 [%mine], %h;", "1/4/4"},
      {"mad.wide.u32 %A, %t, 2, %data; red.add.noftz.bf16 [%A], %h;", "2/4/4"},
      {"red.global.add.noftz.f16 [%data], %h;", "32/32/32"},
      {"atom.global.cas.b16 %h, [%data], 0, 1;", "1/1/1"},
      {"and.b32 %a, %t, 1; mad.wide.u32 %A, %a, 2, %data; atom.global.cas.b16 %h, [%A], 0, 1;",
       "2/2/2"},
  };
  for (const auto& [body, swaps] : cases) {
    EXPECT_THAT(Execute({body}).Traffic(),
                testing::MatchesRegex(
                    fmt::format("global load 4 B: 1/[124]/[124]; global atomic 4 B: {}", swaps)))
        << body;
  }
  EXPECT_EQ(Execute({"red.global.add.noftz.f16x2 [%data], %a;"}).Traffic(),
            "global atomic 4 B: 1/1/1");
}

TEST(Atomics, TreatSubnormalsAndZerosAsTheirModifiersAndSpaceSay) {
  const std::string result = "ld.volatile.global.u32 %x, [%data];";
  const std::pair<std::string, U32> cases[] = {
      {"red.global.add.f32 [%data], 0f00000001;" + result, 0},
      {"red.global.add.noftz.f32 [%data], 0f00000001;" + result, 1},
      {"red.global.add.noftz.v2.f32 [%data], {0f00000001, 0f00000001};" + result, 1},
      {"red.add.f32 [%data], 0f00000001;" + result, 0},
      {"cvta.shared.u64 %A, tile; red.add.f32 [%A], 0f00000001; ld.shared.u32 %x, [tile];", 1},
      {"mov.b16 %h, 0x8000; red.global.min.noftz.v2.f16 [%data], {%h, %h};" + result, 0x80008000},
      {"mov.b16 %h, 0x8000; red.global.max.noftz.v2.f16 [%data], {%h, %h};" + result, 0},
  };
  for (const auto& [body, expected] : cases) {
    EXPECT_EQ(Execute({.body = body, .threads = 1}).results, Words{expected}) << body;
  }
}

TEST(Accesses, WithAModifierOrTypeThatTheModelDoesNotKnowAreUnsupported) {
  for (const std::string body :
       {"red.global.max.f32 [%data], %a;", "red.global.min.f64 [%data], %A;",
        "red.global.add.f16 [%data], %h;", "red.global.add.noftz.u32 [%data], %a;",
        "red.global.add.noftz.f64 [%data], %A;", "red.global.add.v2.u32 [%data], {%a, %b};",
        "red.global.add.u16 [%data], %h;", "red.global.add.sat.u32 [%data], %a;",
        "red.global.inc.s32 [%data], %a;", "red.global.add.u16x2 [%data], %a;",
        "ld.global.L2::novel.u32 %x, [%data];", "ld.shared::novel.u32 %x, [tile];",
        "ld.global.e4m3x2 %h, [%data]; cvt.u32.u16 %x, %h;", "st.global.nc.u32 [%data], 1;",
        "fence.novel.gpu;", "fence.proxy.novel;"}) {
    EXPECT_THAT(FaultOf({body}).what(),
                testing::HasSubstr(body.substr(0, body.find_first_of(" ;"))));
  }
}

TEST(AsyncCopies, FillWithZerosAndReadNoFurther) {
  const Outcome outcome = Execute({.body = R"(st.shared.v2.u32 [tile], {9, 9};
      cp.async.ca.shared.global [tile], [%data+16376], 8, 4; cp.async.wait_all;
      ld.shared.v2.u32 {%a, %b}, [tile]; add.s32 %x, %a, %b;)",
                                   .threads = 1});
  EXPECT_EQ(outcome.results, Words{4094});
}

TEST(Faults, NameTheThreadAndTheAccess) {
  const struct {
    const char* body;
    FaultKind kind;
    const char* text;
  } cases[] = {
      {"ld.global.u32 %x, [%mine+16260];", FaultKind::kIllegalAddress,
       "thread (31, 0, 0) of block (0, 0, 0). Out-of-bounds global load of 4 bytes at 0x"},
      {"mov.u64 %A, %mine; loop: st.global.u32 [%A], 0; add.s64 %A, %A, 128; bra loop;",
       FaultKind::kIllegalAddress, "offset 16,384 of an allocation of 16,384 bytes."},
      {"st.u32 [%mine+-4], 0;", FaultKind::kIllegalAddress,
       "offset -4 of an allocation of 16,384 bytes."},
      {"red.add.u32 [0], 1;", FaultKind::kIllegalAddress,
       "atomic of 4 bytes at 0x0, which is in no device allocation."},
      {"ld.shared.u32 %x, [%slot+-4];", FaultKind::kIllegalAddress,
       "shared load of 4 bytes at offset -4 of the block's shared memory, which has 4,096 bytes."},
      {".local .b8 a[16]; st.local.u8 [a+16], 0;", FaultKind::kIllegalAddress,
       "offset 16 of the thread's stack"},
      {"cp.async.ca.shared.global [tile+4096], [%data], 4;", FaultKind::kIllegalAddress,
       "shared store of 4 bytes"},
      {"ld.shared.u64 %A, [%slot]; cvt.u32.u64 %x, %A;", FaultKind::kMisalignedAddress,
       "thread (1, 0, 0) of block (0, 0, 0). Misaligned shared load of 8 bytes at 0x404: the "
       "address must be a multiple of 8."},
      {"mov.u64 %A, %mine; loop: st.global.u32 [%A], 0; add.s64 %A, %A, 2; bra loop;",
       FaultKind::kMisalignedAddress, "Misaligned global store of 4 bytes"},
  };
  for (const auto& each : cases) {
    const Fault fault = FaultOf({each.body});
    const std::string text = fault.what();
    EXPECT_EQ(fault.kind(), each.kind) << text;
    EXPECT_TRUE(text.starts_with("The kernel test failed at test.cu:10, in thread (")) << text;
    EXPECT_NE(text.find(each.text), std::string::npos) << text;
  }
}

constexpr std::string_view kCaller = R"(.version 8.0
.target sm_80
.extern .func bump();
.extern .global .u32 counter;
.extern .shared .align 16 .b8 dynamic[];
.global .u32 own = 1;
.visible .const .align 8 .u64 pointer = generic(own);
.visible .entry broken() { what even is this }
.visible .entry kernel(.param .u8 a, .param .align 16 .b8 b[20]) .reqntid 2, 3 .maxnreg 40 {
  .shared .b8 three[3]; .shared .b8 unused[100]; .local .b8 frame[24];
  .loc 1 7 0
  st.shared.u8 [three], 0; st.shared.u8 [dynamic+7], 0; red.global.add.u32 [counter], 100; call bump;
}
.file 1 "a.cu")";

constexpr std::string_view kCallee = R"(.version 8.0
.target sm_80
.visible .global .u32 counter = 5;
.global .u32 own = 2;
.visible .func bump() { .reg .b32 r; ld.global.u32 r, [own]; red.global.add.u32 [counter], r; })";

TEST(Programs, DescribeTheirKernels) {
  HostMemory memory;
  Program program({kCaller, kCallee}, memory);
  EXPECT_EQ(program.FindKernel("bump"), nullptr);
  EXPECT_THROW(program.FindKernel("broken"), Fault);
  const Kernel& kernel = *program.FindKernel("kernel");
  EXPECT_EQ(kernel.parameters.at(1).offset, 16U);
  EXPECT_EQ(kernel.parameter_bytes, 36U);
  EXPECT_EQ(kernel.static_shared_bytes, 16U);
  EXPECT_EQ(kernel.local_bytes, 24U);
  EXPECT_EQ(kernel.const_bytes, 8U);
  EXPECT_EQ(kernel.target, 80);
  EXPECT_EQ(kernel.required_threads, (Extent{2, 3, 1}));
  EXPECT_EQ(kernel.location->line, 7);
}

TEST(Programs, RefuseAKernelWithAnUnknownDirective) {
  HostMemory memory;
  Program program({R"(.version 9.0 .target sm_90
                      .entry novel() .novelty 3 {}
                      .entry bounded() .maxntid 64 .minnctapersm 2 {})"},
                  memory);
  const auto refuses = [](const char* text) {
    return testing::ThrowsMessage<Fault>(testing::HasSubstr(text));
  };
  EXPECT_THAT(
      [&] { program.FindKernel("novel"); },
      refuses(
          "does not support the directive .novelty of the kernel novel. Run this test on a GPU"));
  EXPECT_NE(program.FindKernel("bounded"), nullptr);
}

TEST(Programs, RefuseOnlyWhatNeedsTextThatTheyCannotRead) {
  HostMemory memory;
  Program program({R"(.version 9.0 .target sm_90
                      .global .u32 odd = what even is this;
                      .global .u64 to_odd = generic(odd);
                      .global .u32 plain = 7;
                      .func broken() { what even is this }
                      .entry indirect() { .reg .b64 f; call f; })"},
                  memory);
  for (const char* name : {"to_odd", "odd", "to_odd"}) {
    EXPECT_THAT([&] { program.FindVariable(name); },
                testing::ThrowsMessage<Fault>(testing::StartsWith(
                    "The model does not support something in the PTX of " + std::string(name))));
  }
  EXPECT_EQ(*static_cast<U32*>(program.FindVariable("plain").value_or(DeviceVariable()).address),
            7U);
  EXPECT_NE(program.FindKernel("indirect"), nullptr);
}

TEST(Programs, LinkModulesAndResetVariables) {
  HostMemory memory;
  Program program({kCaller, kCallee}, memory);
  EXPECT_FALSE(program.FindVariable("dynamic"));
  EXPECT_EQ(**static_cast<U32**>(program.FindVariable("pointer")->address), 1U);

  const U32& counter = *static_cast<U32*>(program.FindVariable("counter")->address);
  Heap heap(memory);
  const std::array<std::byte, 36> parameters{};
  program.Run(*program.FindKernel("kernel"), {.dynamic_shared_bytes = 8, .parameters = parameters},
              heap);
  EXPECT_EQ(counter, 107U);
  program.Reset();
  EXPECT_EQ(counter, 5U);
  EXPECT_THROW(program.Run(*program.FindKernel("kernel"),
                           {.dynamic_shared_bytes = 7, .parameters = parameters}, heap),
               Fault);
}

// Kernels of programs that are not linked, with one 64-bit word `cell` in common.
class SeparatePrograms : public testing::Test {
 protected:
  void Run(const std::string& body) {
    const std::string& text = texts_.emplace_back(R"(.version 8.0 .target sm_90
        .func own() {}
        .entry kernel(.param .u64 cell) {
          .reg .b64 %cell, %value; .param .b64 in; .param .b64 back;
          ld.param.u64 %cell, [cell]; ld.global.u64 %value, [%cell];)" +
                                                  body + "st.global.u64 [%cell], %value; }");
    Program& program = programs_.emplace_back(std::vector<std::string_view>{text}, memory_);
    program.Run(*program.FindKernel("kernel"), {.parameters = std::as_bytes(std::span(&cell_, 1))},
                heap_);
  }

 private:
  HostMemory memory_;
  Heap heap_{memory_};
  void* cell_ = memory_.Allocate(8);
  std::deque<std::string> texts_;
  std::deque<Program> programs_;
};

TEST_F(SeparatePrograms, ShareTheHeap) {
  const std::string release = "st.param.b64 [in], %value; call free, (in);";
  Run("st.param.b64 [in], 64; call (back), malloc, (in); ld.param.b64 %value, [back];");
  EXPECT_NO_THROW(Run(release));
  EXPECT_THROW(Run(release), Fault);
}

TEST_F(SeparatePrograms, CannotCallEachOthersFunctions) {
  Run("mov.u64 %value, own; call %value;");
  EXPECT_THAT([&] { Run("call %value; mov.u64 %value, own;"); },
              testing::ThrowsMessage<Fault>(
                  testing::HasSubstr("not the address of a device function in its own file")));
}

}  // namespace
}  // namespace warpcheck::internal::model
