// Each matcher on a kernel that passes it, and on one that fails it with the right line and cure.

#include <string>

#include <gtest/gtest-spi.h>

#include "selftest/measure_workload.h"
#include "support/tagged_line.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;

std::string Failure(const Profile& profile, const ProfileMatcher& matcher) {
  ::testing::StringMatchResultListener explanation;
  EXPECT_FALSE(matcher.MatchAndExplain(profile, &explanation));
  return explanation.str();
}

// The message gives the place of a tagged line of kernels/, and quotes it.
::testing::Matcher<std::string> Blames(const std::string& file, const std::string& tag) {
  const TaggedLine line(WARPCHECK_KERNELS_DIR "/" + file, tag);
  return AllOf(HasSubstr(line.place + " "), HasSubstr(line.code));
}

class Matchers : public KernelTest {};

TEST_F(Matchers, IsCoalescedPassesConsecutiveAddressesAndBroadcasts) {
  for (const char* name :
       {"transpose_padded", "energy_from_arrays", "copy_vector", "matmul_naive"}) {
    EXPECT_THAT(MeasureAndVerify(name), IsCoalesced()) << name;
  }
}

TEST_F(Matchers, IsCoalescedBlamesAStride) {
  const Profile p = MeasureAndVerify("transpose_naive");
  EXPECT_THAT(p.Loads(), IsCoalesced());
  EXPECT_THAT(Failure(p, IsCoalesced()),
              AllOf(Blames("transpose.cu", "column-store"), HasSubstr("global store"),
                    HasSubstr("14,336 excess sectors"), HasSubstr("stride"),
                    HasSubstr("give consecutive threads consecutive addresses")));
}

TEST_F(Matchers, IsCoalescedBlamesMisalignment) {
  EXPECT_THAT(Failure(MeasureAndVerify("copy_misaligned"), IsCoalesced()),
              AllOf(Blames("copy.cu", "through-l1"), HasSubstr("misaligned"),
                    HasSubstr("32-byte boundary")));
}

TEST_F(Matchers, IsCoalescedBlamesAnArrayOfStructs) {
  EXPECT_THAT(Failure(MeasureAndVerify("energy_from_structs"), IsCoalesced()),
              AllOf(Blames("particles.cu", "struct-load"), HasSubstr("use a struct of arrays")));
}

TEST_F(Matchers, IsCoalescedBlamesAGatherUnlessItIsExcepted) {
  const Profile p = MeasureAndVerify("gather_int");
  EXPECT_THAT(Failure(p, IsCoalesced()),
              AllOf(Blames("gather.cu", "gather"), HasSubstr("scattered")));
  EXPECT_THAT(p.Except("gather"), IsCoalesced());
}

TEST_F(Matchers, HasNoBankConflictsPasses) {
  for (const char* name : {"transpose_padded", "transpose_swizzled", "banks_broadcast",
                           "banks_16_bytes", "fragments_padded", "reduce_sequential"}) {
    EXPECT_THAT(MeasureAndVerify(name), HasNoBankConflicts()) << name;
  }
}

TEST_F(Matchers, HasNoBankConflictsBlamesATilesColumn) {
  const Profile p = MeasureAndVerify("transpose_tiled");
  EXPECT_THAT(Failure(p, HasNoBankConflicts()),
              AllOf(Blames("transpose.cu", "tile-column"), HasSubstr("transpose_tiled<0>"),
                    HasSubstr("15,872 excess wavefronts (" + p.backend()),
                    HasSubstr(p.sites().front().sample
                                  ? "32-way conflict: pad each row by 4 bytes: 32 → 1 wavefront"
                                  : "32-way conflict: pad each row by one element")));
  EXPECT_THAT(p.Except("tile-column"), HasNoBankConflicts());
}

TEST_F(Matchers, HasNoBankConflictsBlamesTheCallOfAnInlinedLdmatrix) {
  EXPECT_THAT(Failure(MeasureAndVerify("fragments_dense"), HasNoBankConflicts()),
              AllOf(Blames("matrix_fragments.cu", "ldmatrix"),
                    HasSubstr("8-way conflict: pad each row by 16 bytes")));
}

TEST_F(Matchers, HasNoBankConflictsBlamesInterleavedAddressing) {
  EXPECT_THAT(Failure(MeasureAndVerify("reduce_interleaved"), HasNoBankConflicts()),
              AllOf(Blames("reduction.cu", "interleaved"), HasSubstr("-way conflict")));
}

TEST_F(Matchers, HasNoBankConflictsCannotJudgeAKernelWithoutSharedMemory) {
  const Profile p = MeasureAndVerify("transpose_naive");
  EXPECT_THROW(::testing::Value(p, Not(HasNoBankConflicts())), Error);
}

TEST_F(Matchers, HasAccessWidthAtLeast) {
  EXPECT_THAT(MeasureAndVerify("copy_vector"), HasAccessWidthAtLeast(16));
  EXPECT_THAT(Failure(MeasureAndVerify("copy_scalar"), HasAccessWidthAtLeast(16)),
              AllOf(Blames("copy.cu", "copy"), HasSubstr("narrow access: move 16 bytes at once")));
}

TEST_F(Matchers, HasNoLocalTrafficPassesAnArrayInRegisters) {
  EXPECT_THAT(MeasureAndVerify("mix_in_registers"), HasNoLocalTraffic());
}

TEST_F(Matchers, HasNoLocalTrafficBlamesAnArrayIndexedAtRunTime) {
  EXPECT_THAT(Failure(MeasureAndVerify("private_table"), HasNoLocalTraffic()),
              AllOf(Blames("local_memory.cu", "table-store"), HasSubstr("indexed at run time")));
}

TEST_F(Matchers, HasNoLocalTrafficBlamesAKernelThatSpills) {
  EXPECT_THAT(Failure(MeasureAndVerify("mix_spilling"), HasNoLocalTraffic()),
              AllOf(HasSubstr("mix_columns<32>"), HasSubstr("register spill"),
                    HasSubstr("raise the register limit")));
}

TEST_F(Matchers, HasMetric) {
  const ProfileMatcher few_sectors = HasMetric("gld_transactions_per_request", Le(4));
  EXPECT_THAT(MeasureAndVerify("copy_past_l1"), few_sectors);
  EXPECT_THAT(Failure(MeasureAndVerify("copy_strided"), few_sectors),
              AllOf(Blames("copy.cu", "past-l1"), HasSubstr("is 8"), HasSubstr("stride")));
}

TEST_F(Matchers, WithinPercent) {
  const ProfileMatcher efficient = HasMetric("gld_efficiency", WithinPercent(100, 10));
  EXPECT_THAT(MeasureAndVerify("copy_through_l1"), efficient);
  EXPECT_THAT(Failure(MeasureAndVerify("copy_misaligned"), efficient),
              AllOf(Blames("copy.cu", "through-l1"), HasSubstr("20% below")));
}

TEST_F(Matchers, IsNoWorseThan) {
  const Profile padded = MeasureAndVerify("transpose_padded");
  const ProfileMatcher as_good = IsNoWorseThan(padded, {"gst_efficiency", "bank_conflicts"});
  EXPECT_THAT(MeasureAndVerify("transpose_swizzled"), as_good);
  EXPECT_THAT(Failure(MeasureAndVerify("transpose_naive"), as_good),
              AllOf(Blames("transpose.cu", "column-store"), HasSubstr("gst_efficiency is 12.5")));
  EXPECT_THAT(Failure(MeasureAndVerify("transpose_tiled"), as_good),
              AllOf(Blames("transpose.cu", "tile-column"), HasSubstr("bank_conflicts is 15,872")));
}

TEST_F(Matchers, AMacroBlamesTheLineToo) {
  const Profile p = MeasureAndVerify("gather_int");
  const TaggedLine line(WARPCHECK_KERNELS_DIR "/gather.cu", "gather");
  EXPECT_NONFATAL_FAILURE(EXPECT_GLD_TRANSACTIONS(p, kThreads / 8), line.place);
}

}  // namespace
}  // namespace warpcheck::test
