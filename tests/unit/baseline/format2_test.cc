// Entries of format 2: what they catch, whom they blame, and how an update keeps them.

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "unit/baseline/format2.h"

namespace warpcheck::internal::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST_F(Format2, ListsOnlyWhatIsNotZero) {
  Update(Copy());
  EXPECT_EQ(Text(), R"(format = 2

[recorded]
sm_count = 132

[tests."A.B"]
launch = { kernel_launches = 1, blocks_launched = 25, warps_launched = 100, theoretical_occupancy = 100 }
gld_requests = 100
gld_transactions = 400
gld_lines = 100
gst_requests = 100
gst_transactions = 400
gst_lines = 100
accesses = "gld4:100,400,0,100 gst4:100,400,0,100"
)");
}

TEST_F(Format2, CatchesOneKernelThatAnotherHides) {
  EXPECT_THAT(Failure(Two(4, 32), Two(32, 4), "regressed"),
              AllOf(ContainsRegex("gather: gld_transactions +400 +3,200 .*worse"),
                    ContainsRegex("scale: gld_transactions +3,200 +400 .*better"),
                    HasSubstr("Some counts are better, and others are worse.\n"
                              "  gld_transactions, gld_lines:\n    gather  k.cu:1"),
                    HasSubstr("gld_lines (better):\n    scale  k.cu:2"),
                    HasSubstr("was 100 requests, 32.0 sectors each")));
}

TEST_F(Format2, CatchesEveryKindOfTrafficThatAppears) {
  using enum Mechanism;
  for (const Site& site :
       {SharedLoad(), LocalStore(), Access(Space::kGlobal, Kind::kAtomic, 1, 1), Unpriced(kTma),
        Unpriced(kTexture), Unpriced(kSurface), Unpriced(kConstant),
        Unpriced(kWgmma, Space::kShared), Unpriced(kRemoteShared, Space::kShared),
        Unpriced(kAsyncCopy, Space::kShared, Kind::kStore)}) {
    Measurement after = Copy();
    after.sites.push_back(At({{"k.cu", 9}}, site));
    EXPECT_THAT(Failure(Copy(), after, "regressed"),
                ContainsRegex(":\n    copy  k.cu:9 .*this access is new"));
    EXPECT_THAT(Failure(after, Copy(), "improved"), HasSubstr("copy  no longer has a "));
    EXPECT_THAT(Text(), Not(ContainsRegex("= 0\n")));
  }
}

TEST_F(Format2, CatchesLostOccupancyCopiesAndHostMemory) {
  Measurement after = Copy();
  after.kernels[0].theoretical_occupancy = 12.5;
  EXPECT_THAT(Failure(Copy(), after, "regressed"),
              HasSubstr("theoretical_occupancy:\n    copy  12.5%"));
  for (const Transfers& transfers : {Transfers{.bytes_copied = 8}, Transfers{.bytes_set = 8}}) {
    for (const Measurement& before : {Copy(), Two(4, 4)}) {
      after = before;
      after.transfers = transfers;
      EXPECT_THAT(Failure(before, after, "regressed"), HasSubstr("more copies or memsets"));
    }
  }
  after = Copy();
  after.kernels[0].host_memory_arguments = 1;
  EXPECT_THAT(Failure(Copy(), after, "regressed"), HasSubstr("Host memory is reached"));
}

TEST_F(Format2, NeverTakesWhatIsNotCountedForZero) {
  Measurement batch = Copy();
  batch.transfers->uncounted_call = "cuMemcpyBatchAsync";
  Measurement gap = Copy();
  gap.gaps.push_back({"copy", Space::kShared, Kind::kLoad, "magic"});
  for (int is_recorded = 0; is_recorded < 2; ++is_recorded) {
    for (const Measurement& work : {batch, gap}) {
      EXPECT_THAT(Explain(work), AllOf(HasSubstr("cannot be checked"), HasSubstr("CountedOnly()")));
      EXPECT_THAT(Update(work).refused, Not(IsEmpty()));
    }
    Update(Copy());
  }
  EXPECT_EQ(VerdictOf(Profile(batch).CountedOnly().measurement()), "matched");
}

TEST_F(Format2, JudgesTheSizeOfALaunchByItsTraffic) {
  for (const auto& [before, after] : {std::pair(1, 2), std::pair(2, 1)}) {
    EXPECT_THAT(Failure(Scaled(Copy(), before, before), Scaled(Copy(), after, after), "changed"),
                AllOf(HasSubstr("Only the size of the launch changed"), Not(HasSubstr("copy.cu"))));
  }
  EXPECT_THAT(Failure(Scaled(Copy(), 8, 1), Copy(), "regressed"),
              HasSubstr("The grid of copy has collapsed, from 800 warps to 100"));
  // A quarter of the threads, each with four times the bytes.
  Measurement vectorised = Work({GlobalLoad(16)});
  vectorised.sites[0].width = 16;
  Failure(Scaled(Work({GlobalLoad()}), 4, 4), vectorised, "improved");
  // The store only grew with the launch.
  const Measurement strided = Scaled(Work({At({{"k.cu", 3}}, GlobalLoad(5)), GlobalStore()}), 2, 2);
  EXPECT_THAT(Failure(Copy(), strided, "regressed"),
              AllOf(HasSubstr("k.cu:3"), Not(HasSubstr("copy.cu"))));
}

TEST_F(Format2, NoticesKernelsThatComeAndGo) {
  const Measurement one = Work({In("scale", GlobalLoad(8))});
  EXPECT_THAT(Failure(one, Two(4, 8), "regressed"), HasSubstr("The kernel gather is new."));
  EXPECT_THAT(Failure(Two(4, 8), one, "improved"), HasSubstr("The kernel gather no longer runs."));
  EXPECT_THAT(Text(), Not(HasSubstr("kernels")));
}

TEST_F(Format2, IsLeftAloneByHarmlessEdits) {
  Update(Two(4, 32));
  const std::string text = Text();
  Measurement edited = Two(32, 4, "a_scale<float>", "z_gather");
  edited.kernels[0].registers_per_thread = 24;
  edited.sites[0].stack = {{"moved.cu", 40}};
  EXPECT_EQ(VerdictOf(edited), "matched");
  EXPECT_THAT(Update(edited).updated, IsEmpty());
  EXPECT_EQ(Text(), text);

  EXPECT_THAT(Failure(Two(4, 32), Two(32, 5, "a_scale", "z_gather"), "regressed"),
              AllOf(HasSubstr("z_gather: gld_transactions"), Not(HasSubstr("a_scale"))));
  EXPECT_THAT(Text(), HasSubstr("[tests.\"A.B\".kernels.a_scale]"));
}

TEST_F(Format2, NeverFailsOnItsRecordOfAccesses) {
  for (const char* record :
       {"accesses = ''", "accesses = 'gld4:x  ?:1 gld4:0 gld99999999999:1 @'", ""}) {
    folder.Write(kFile, "");
    Update(Copy());
    folder.Write(kFile, Text().substr(0, Text().find("accesses")) + record);
    EXPECT_EQ(VerdictOf(Copy()), "matched");
    EXPECT_THAT(Explain(Work({GlobalLoad(8), GlobalStore()})),
                HasSubstr("copy  copy.cu:7  global load"));
  }
}

TEST_F(Format2, BlamesTheAccessThatChanged) {
  const SourceFile old("k.cu", "x = table[8 * i];\nx += a[i];\nx += b[i];\n");
  const SourceFile now("k.cu",
                       "x += c[i];\nx +=  b[i];  // Moved.\nx = table[8 * i];\nx += a[i];\n");
  const auto load = [](const SourceFile& file, int line, int sectors = 4) {
    return At({file.Line(line)}, GlobalLoad(sectors));
  };
  const Measurement before = Work({load(old, 1, 32), load(old, 2), load(old, 3)});
  const auto blamed = [&](std::vector<Site> sites) {
    const std::string text = Failure(before, Work(std::move(sites)), "regressed");
    EXPECT_EQ(text.find("k.cu:"), text.rfind("k.cu:")) << text;
    return text.substr(text.find("k.cu:"), 6);
  };
  // It costs what two old ones do.
  EXPECT_EQ(blamed({load(now, 1), load(now, 2), load(now, 3, 32), load(now, 4)}), "k.cu:1");
  // It now costs what an old one does.
  EXPECT_EQ(blamed({load(now, 2), load(now, 3, 32), load(now, 4, 32)}), "k.cu:4");
  // Its line was edited.
  EXPECT_EQ(blamed({load(now, 1, 5), load(now, 2), load(now, 3, 32)}), "k.cu:1");
}

TEST_F(Format2, LeadsWithTheLineThatWasEdited) {
  const SourceFile old("k.cu", "x = in[i];\ny = tile[i][j];\n");
  const SourceFile now("k.cu", "x = in[i];\ny = tile[j][i];\n");
  const auto work = [](const SourceFile& file, int sectors, int wavefronts) {
    return Work(
        {At({file.Line(1)}, GlobalLoad(sectors)), At({file.Line(2)}, SharedLoad(wavefronts))});
  };
  EXPECT_THAT(Failure(work(old, 4, 1), work(now, 32, 2), "regressed"),
              ContainsRegex("k.cu:2 .*k.cu:1 "));
  EXPECT_THAT(Failure(work(old, 4, 1), work(old, 5, 32), "regressed"),
              ContainsRegex("k.cu:1 .*k.cu:2 "));
}

TEST_F(Format2, GainsAMetricThatIsAskedForOrBecomesMeasurable) {
  for (const Measurement& before : {Copy(), Two(4, 4)}) {
    for (const char* counter : {"bank_reads", "global_atomic_collisions", "lts__t.sum"}) {
      Measurement after = before;
      after.counters[counter] = 7000;
      folder.Write(kFile, "");
      Update(before);
      EXPECT_THAT(Explain(after),
                  ContainsRegex("has metrics that its baseline lacks.* not listed +7,000"));
      EXPECT_THAT(Update(after).refused, IsEmpty());
      EXPECT_EQ(VerdictOf(after), "matched") << Text();
      after.counters[counter] = 9000;
      EXPECT_EQ(VerdictOf(after), IsRawCounterName(counter) ? "changed" : "regressed");
    }
  }
  Measurement unknown = Copy();
  unknown.kernels[0].theoretical_occupancy.reset();
  Failure(unknown, Copy(), "incomplete");
}

TEST_F(Format2, FollowsASpillThatIsMendedAndComesBack) {
  Update(Spilling(40));
  EXPECT_EQ(VerdictOf(Spilling(80)), "regressed");
  EXPECT_EQ(VerdictOf(Copy()), "improved");
  const Measurement with_array = Work({GlobalLoad(), GlobalStore(), LocalStore()});
  EXPECT_EQ(VerdictOf(with_array), "incomplete");
  for (const Measurement& mended : {Copy(), with_array}) {
    Update(mended);
    EXPECT_THAT(Explain(Spilling(40)),
                AllOf(HasSubstr("regressed"), HasSubstr("copy  spills 40 bytes")));
    EXPECT_THAT(Update(Spilling(40), {.take_regressions = false}).updated, IsEmpty());
    EXPECT_THAT(Update(Spilling(40)).refused, IsEmpty());
    EXPECT_EQ(VerdictOf(Spilling(40)), "matched");
  }
}

TEST_F(Format2, GuardsTheRequestsOfACopyWhoseCostIsUnknown) {
  const auto copying = [](std::uint64_t requests) {
    return Work({GlobalLoad(),
                 {.kernel = "copy",
                  .space = Space::kShared,
                  .kind = Kind::kStore,
                  .requests = requests,
                  .mechanism = Mechanism::kAsyncCopy,
                  .priced = false}});
  };
  EXPECT_THAT(Update(copying(10)).refused, IsEmpty());
  EXPECT_THAT(Text(), Not(HasSubstr("async_copy_wavefronts")));
  EXPECT_EQ(VerdictOf(copying(10)), "matched");
  EXPECT_EQ(VerdictOf(copying(20)), "regressed");
}

TEST_F(Format2, GuardsThePricedCopiesBesideAnUnpricedOne) {
  const auto copying = [](int wavefronts, bool is_all_priced) {
    Site priced = At({{"k.cu", 3}}, Access(Space::kShared, Kind::kStore, wavefronts, 4));
    priced.mechanism = Mechanism::kAsyncCopy;
    const Site unpriced = Unpriced(Mechanism::kAsyncCopy, Space::kShared, Kind::kStore);
    return Work({priced, At({{"k.cu", 4}}, is_all_priced ? priced : unpriced)});
  };
  EXPECT_THAT(Failure(copying(4, false), copying(16, false), "regressed"),
              HasSubstr("async_copy_wavefronts:\n    copy  k.cu:3"));
  EXPECT_THAT(Text(), HasSubstr("async_copy_wavefronts = 1600\nunpriced_async_copies = 100\n"));
  folder.Write(kFile, Text().substr(0, Text().find("accesses")));
  EXPECT_THAT(Explain(copying(32, false)), HasSubstr("copy  k.cu:3"));
  for (const bool was_priced : {false, true}) {
    EXPECT_THAT(Failure(copying(4, was_priced), copying(4, !was_priced), "changed"),
                HasSubstr("async_copy_wavefronts cannot be compared"));
  }
}

TEST_F(Format2, DoubtsFewerAtomicSectorsUnlessItSeesCollisions) {
  const auto adding = [](int sectors, int lanes) {
    Site site = Access(Space::kGlobal, Kind::kAtomic, sectors, 4);
    site.lanes = 100ULL * lanes;
    return Work({site});
  };
  Measurement scattered = adding(32, 32);
  Measurement close = adding(4, 32);
  EXPECT_THAT(Failure(scattered, close, "changed"), HasSubstr("global_atomic_collisions"));
  Failure(scattered, adding(4, 4), "improved");
  scattered.counters["global_atomic_collisions"] = close.counters["global_atomic_collisions"] = 0;
  Failure(scattered, close, "improved");
}

TEST_F(Format2, KnowsLambdasByTheirCounts) {
  for (const std::string& scope : {std::string("main"), std::string(80, 'f')}) {
    const std::string first = "for_each<" + scope + "::{lambda(int)#1}>";
    const std::string second = "for_each<" + scope + "::{lambda(int)#2}>";
    const auto work = [&](int a, int b) { return Two(a, b, first.c_str(), second.c_str()); };
    Failure(work(4, 32), work(32, 4), "matched");
    Failure(work(4, 32), work(32, 5), "regressed");
    Failure(work(8, 32), work(20, 4), "regressed");
  }
}

TEST_F(Format2, ListsAnAccessThatGoesAgainstItsKernelsTotal) {
  const SourceFile file("k.cu", "x = a[i];\ny = b[j];\n");
  const auto work = [&](int a, int b) {
    return Work({At({file.Line(1)}, GlobalLoad(a)), At({file.Line(2)}, GlobalLoad(b))});
  };
  EXPECT_THAT(
      Failure(work(4, 32), work(16, 4), "improved"),
      ContainsRegex(
          "worse here, though better in all.:\n    copy  k.cu:1 .*better.:\n    copy  k.cu:2 "));
  EXPECT_THAT(Failure(work(16, 4), work(4, 32), "regressed"),
              ContainsRegex("k.cu:2 .*better.:\n    copy  k.cu:1 "));
}

TEST_F(Format2, NeverCallsALargerGridBetter) {
  Failure(Work({GlobalLoad(8)}), Scaled(Work({GlobalLoad(4)}), 1024, 1), "changed");
}

TEST_F(Format2, GivesNoAdviceOnAMemsetThatGrewWithTheLaunch) {
  Measurement before = Copy();
  before.transfers->bytes_set = 400;
  Measurement after = Scaled(before, 2, 2);
  after.transfers->bytes_set = 800;
  EXPECT_THAT(Failure(before, after, "regressed"), Not(HasSubstr("move them")));
  after.transfers->bytes_set = 1600;
  EXPECT_THAT(Failure(before, after, "regressed"), HasSubstr("move them"));
}

TEST_F(Format2, KeepsWhatTheUserWroteWhenItGainsAMetric) {
  Update(Copy());
  Edit("gld_lines = 100",
       "# Why.\n  gld_lines={ max=1_00 } # Tight.\nregisters_per_thread.max = 32");
  Update(Work({GlobalLoad(), GlobalStore(), SharedLoad()}));
  EXPECT_THAT(Text(), HasSubstr("\n# Why.\n  gld_lines={ max=1_00 } # Tight.\n"));
  Update(Two(4, 4));
  EXPECT_THAT(Text(),
              AllOf(HasSubstr("# Tight."), HasSubstr("registers_per_thread = { max = 32 }")));
  EXPECT_THAT(Update(Work({In("scale", GlobalLoad())})).refused, SizeIs(1)) << "It keeps bounds.";
}

TEST_F(Format2, LetsAProductOverrideOneKernel) {
  Update(Two(4, 8));
  const std::string text = Text();
  constexpr const char* kProduct = "sm_90.nvidia-h200.toml";
  folder.Write(kProduct, "[tests.'A.B'.kernels.scale]\ngld_transactions = 700\n");
  EXPECT_EQ(VerdictOf(Two(4, 7)), "matched");
  Update(Two(4, 6));
  EXPECT_EQ(Text(), text);
  EXPECT_THAT(folder.Read(kProduct), HasSubstr("gld_transactions = 600\n"));
  folder.Write(kProduct, "[tests.'A.B'.kernels.gone]\ngld_transactions = 700\n");
  EXPECT_ERROR(VerdictOf(Two(4, 8)), "overrides a kernel that the entry at");
}

}  // namespace
}  // namespace warpcheck::internal::test
