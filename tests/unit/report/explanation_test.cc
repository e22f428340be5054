#include "report/explanation.h"

#include <sstream>

#include <gmock/gmock.h>

#include "core/kernel_name.h"
#include "core/text.h"
#include "report/wording.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const SourceLocation kToolkitLine{"/usr/local/cuda/include/sm_32_intrinsics.hpp", 134};

std::string Waste(const std::vector<Site>& sites) { return ExplainWaste(ProfileOf(sites), sites); }

Site OnLine(int line, Site site) { return At({{"/absent/copy.cu", line}}, std::move(site)); }

TEST(Explanation, QuotesTheKernelsLineThenItsHelpersButNoToolkitHeader) {
  const SourceFile kernel("gather.cu", "{\n  out[i] = Fetch(in, i);\n}\n");
  const SourceFile helper("fetch.cuh", "  return __ldg(in + 32 * i);\n");
  EXPECT_EQ(Waste({At({kernel.Line(2), helper.Line(1), kToolkitLine}, GlobalLoad(32)),
                   At({kernel.Line(2)}, GlobalStore())}),
            R"(
    copy  gather.cu:2  global load, 4 B  100 requests  32.0 sectors each, ideal 4.0
        out[i] = Fetch(in, i);
      inlined from fetch.cuh:1
        return __ldg(in + 32 * i);
    large stride, or scattered: give consecutive threads consecutive addresses, or stage the data through shared memory
    copy  gather.cu:2  global store, 4 B  100 requests  4.0 sectors each, ideal 4.0
        out[i] = Fetch(in, i);)");
}

TEST(Explanation, GroupsAnUnrolledLineButNotItsUnlikeAccesses) {
  const Profile p = ProfileOf({SharedLoad(1), SharedLoad(32), SharedLoad(32), SharedLoad(32)});
  EXPECT_EQ(ExplainMetric(p, "shared_load_transactions"), R"(
    copy  copy.cu:7  shared load, 4 B (3 instructions)  300 requests  32.0 wavefronts each, ideal 1.0
    32-way conflict: pad each row by one element, or swizzle the column index
    copy  copy.cu:7  shared load, 4 B  100 requests  1.0 wavefronts each, ideal 1.0)");
}

TEST(Explanation, ListsTheWorstFiveAndSharesACure) {
  std::vector<Site> sites;
  for (int line = 1; line <= 7; ++line) {
    sites.push_back(OnLine(line, Access(Space::kShared, Kind::kLoad, 2 * line, line)));
  }
  const std::string text = Waste(sites);
  EXPECT_THAT(text, StartsWith("\n    copy  copy.cu:7 "));
  EXPECT_THAT(text, Not(HasSubstr("copy.cu:2 ")));
  EXPECT_EQ(text.substr(text.find("2-way")),
            "2-way conflict: the counts do not show which layout would cure it; "
            "the trace and model backends try paddings and swizzles\n"
            "    and 2 more");
}

TEST(Explanation, RanksByWasteOnlyWhereWasteHarmsTheMetric) {
  Site busy = OnLine(1, Access(Space::kGlobal, Kind::kLoad, 400, 400));
  busy.requests = 10000;
  const Profile p = ProfileOf({busy, OnLine(2, GlobalLoad(8)), OnLine(3, GlobalStore(32))});
  EXPECT_THAT(ExplainMetric(p, "gld_transactions"), StartsWith("\n    copy  copy.cu:2 "));
  EXPECT_THAT(ExplainMetric(p, "gld_efficiency"), StartsWith("\n    copy  copy.cu:2 "));
  EXPECT_THAT(ExplainMetric(p, "gld_requests"), StartsWith("\n    copy  copy.cu:1 "));
  EXPECT_THAT(ExplainMetric(p, "gld_transactions"), Not(HasSubstr("store")));
  EXPECT_EQ(ExplainMetric(p, "bank_conflicts"), "");
}

TEST(Explanation, ListsKernelsForAResourceAndAllSitesForACounter) {
  Measurement measurement = MeasurementOf({In("a", GlobalLoad()), In("b", SharedLoad(2))});
  measurement.kernels[1].launches = 3;
  const Profile p(measurement);
  EXPECT_EQ(ExplainMetric(p, "kernel_launches"), "\n    b  3 launches\n    a  1 launch");
  EXPECT_THAT(ExplainMetric(p, "bank_reads"),
              StartsWith("\n    a hardware counter has no source lines; these are the costliest "
                         "accesses:\n    b  copy.cu:7  shared load"));
}

TEST(Explanation, SaysHowToGetLinesOnlyIfThatWouldHelp) {
  const std::string bare = Waste({At({}, GlobalLoad(32))});
  EXPECT_THAT(bare, HasSubstr("copy  (no line information)  global load"));
  EXPECT_THAT(bare, EndsWith("compile them with -lineinfo"));
  const std::string library = Waste({At({kToolkitLine}, GlobalLoad(32))});
  EXPECT_THAT(library, HasSubstr("copy  (library code)  global load"));
  EXPECT_THAT(library, Not(HasSubstr("-lineinfo")));
}

TEST(Explanation, EndsWithTheWarnings) {
  Measurement measurement = MeasurementOf({});
  measurement.warnings = {"built with -G"};
  EXPECT_EQ(ExplainMetric(Profile(measurement), "gld_requests"), "\n    warning: built with -G");
}

TEST(Explanation, ShowsAnExcessThatRoundingWouldHide) {
  Site site = GlobalLoad();
  ++site.transactions;
  EXPECT_THAT(DescribeSite(site), EndsWith("4.0 sectors each, ideal 4.0 (1 excess in all)"));
}

TEST(Wording, ShortensOnlyLongTemplateArguments) {
  EXPECT_EQ(ShortKernelName("transpose<float, 32>"), "transpose<float, 32>");
  EXPECT_EQ(ShortKernelName("Reduce<cub::DeviceReducePolicy<int, unsigned int>::Policy600, int*>"),
            "Reduce<cub::DeviceReducePolicy<int, uns...>");
  EXPECT_EQ(Abridge("caf\xC3\xA9s", 4), "caf...");
}

TEST(Wording, GivesAMetricItsUnit) {
  EXPECT_EQ(FormatMetric("gld_transactions", 8192, {}), "8,192 sectors");
  EXPECT_EQ(FormatMetric("gld_transactions_per_request", 1, {}), "1 sector per request");
  EXPECT_EQ(FormatMetric("gld_efficiency", 12.5, {}), "12.5%");
  EXPECT_EQ(FormatMetric("gld_efficiency", 99.99999, {}), "99.99999%");
  EXPECT_EQ(FormatMetric("a__b.sum", 1, {}), "1");
  EXPECT_EQ(FormatMetric("gld_transactions", 2, {.from_documented_rules = true}), "2 transactions");
}

std::string Table(const Profile& profile) { return (std::ostringstream() << profile).str(); }

TEST(Table, ShowsMetricsSitesGapsAndWarnings) {
  Measurement measurement = WithGap(Space::kGlobal, {LocalStore(), SharedLoad(32)}).measurement();
  measurement.counters["a__b.sum"] = 12;
  measurement.warnings = {"built with -G"};
  EXPECT_EQ(Table(Profile(measurement)), R"(Profile of copy (gpu: NVIDIA H200, sm_90)
  shared_load_requests              100  requests
  shared_load_transactions        3,200  wavefronts
  shared_load_ideal_transactions    100  wavefronts
  bank_conflicts                  3,100  wavefronts
  local_store_transactions          400  sectors
  kernel_launches                     1  launches
  a__b.sum                           12

  kernel  line       access            requests  transactions  ideal
  copy    copy.cu:7  shared load, 4 B       100         3,200    100
  copy    copy.cu:7  local store, 4 B       100           400
  not counted: global loads of copy, from bulk copies
  warning: built with -G
)");
}

TEST(Table, BreaksAnOldGpusTransactionsDownBySize) {
  Measurement measurement = MeasurementOf({GlobalLoad()});
  measurement.origin = {.backend = "model", .arch = "sm_13", .from_documented_rules = true};
  measurement.sites[0].sized = SizedTraffic{{300, 100, 0}, 12800};
  EXPECT_THAT(Table(Profile(measurement)),
              testing::ContainsRegex("global, of 32 B +300  transactions\n +global, of 64 B +100"));
  EXPECT_THAT(DescribeSite(measurement.sites[0]), HasSubstr("4.0 transactions each"));
}

TEST(PrintTo, TakesOneLineAndNeverThrows) {
  const Profile p = ProfileOf({In("scan", GlobalLoad()), In("add", GlobalLoad())});
  EXPECT_EQ(testing::PrintToString(p.Global().Loads()),
            "a gpu Profile of scan and 1 more kernel, after .Global().Loads()");
  EXPECT_EQ(testing::PrintToString(Profile()), "an empty Profile");
  EXPECT_EQ(Table(Profile()), "an empty Profile\n");
  EXPECT_EQ(testing::PrintToString(LocalStore()),
            "copy  copy.cu:7  local store, 4 B  100 requests  4.0 sectors each");
}

}  // namespace
}  // namespace warpcheck::internal::test
