// HasNoBankConflicts() on a cp.async that CUPTI could not count. tests/programs has its verdicts on
// those that were counted.

#include <gmock/gmock.h>

#include <warpcheck/matchers.h>

#include "unit/matchers/failures.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class UncountedCopy : public testing::Test {
 protected:
  // A copy of one line that is counted, and another that is not. Each is a call of line 1.
  Profile CalledFrom(int counted_line, int uncounted_line, int wavefronts = 1) const {
    Site copy = At({file_.Line(counted_line), file_.Line(1)},
                   Access(Space::kShared, Kind::kStore, wavefronts, 1));
    copy.mechanism = Mechanism::kAsyncCopy;
    copy.lines = copy.requests;
    copy.lanes = 32 * copy.requests;
    copy.source_sectors = copy.ideal_source_sectors = 4 * copy.requests;
    Measurement measurement = MeasurementOf({copy});
    measurement.gaps.push_back({.kernel = copy.kernel,
                                .space = Space::kShared,
                                .kind = Kind::kStore,
                                .cause = "a cp.async.cg under predicate P0",
                                .stack = {file_.Line(uncounted_line), file_.Line(1)},
                                .mechanism = Mechanism::kAsyncCopy});
    return Profile(std::move(measurement));
  }

  // As above, but the second copy has its requests counted, and only lacks its cost.
  Profile UnpricedFrom(int priced_line, int unpriced_line) const {
    Measurement measurement = CalledFrom(priced_line, unpriced_line).measurement();
    measurement.sites.push_back({.kernel = measurement.gaps[0].kernel,
                                 .space = Space::kShared,
                                 .kind = Kind::kStore,
                                 .requests = 5,
                                 .stack = measurement.gaps[0].stack,
                                 .mechanism = Mechanism::kAsyncCopy,
                                 .priced = false});
    measurement.gaps.clear();
    return Profile(std::move(measurement));
  }

 private:
  const SourceFile file_{"gemm.cu", "asm(...);\nfill(a);\n  fill(a);\nfill(b);\n"};
};

TEST_F(UncountedCopy, IsJudgedByACountedOneOfTheSameCode) {
  EXPECT_THAT(CalledFrom(2, 2), HasNoBankConflicts());
  EXPECT_THAT(CalledFrom(2, 3), HasNoBankConflicts());
  EXPECT_FALSE(CalledFrom(2, 2).Has("async_copy_wavefronts"));
}

TEST_F(UncountedCopy, OfOtherCodeLetsNothingPass) {
  EXPECT_THAT(ErrorFrom([&] { testing::Value(CalledFrom(2, 4), HasNoBankConflicts()); }),
              HasSubstr("HasNoBankConflicts() would be incomplete"));
  EXPECT_THAT(CalledFrom(2, 4).CountedOnly(), HasNoBankConflicts());
}

TEST_F(UncountedCopy, ThatOnlyLacksItsCostKeepsItsRequests) {
  const Profile p = UnpricedFrom(2, 4);
  EXPECT_EQ(p["async_copy_requests"], p.sites()[0].requests + 5);
  EXPECT_THAT(ErrorFrom([&] { p["async_copy_wavefronts"]; }), HasSubstr("predicate P0"));
  EXPECT_EQ(p.CountedOnly()["async_copy_wavefronts"], p.sites()[0].transactions);

  EXPECT_THAT(ErrorFrom([&] { testing::Value(p, HasNoBankConflicts()); }),
              HasSubstr("predicate P0"));
  EXPECT_THAT(p.CountedOnly(), HasNoBankConflicts());
  EXPECT_THAT(UnpricedFrom(2, 3), HasNoBankConflicts());
}

TEST_F(UncountedCopy, HidesNoConflictThatWasCounted) {
  EXPECT_THAT(CalledFrom(2, 4, /*wavefronts=*/2), Not(HasNoBankConflicts()));
}

}  // namespace
}  // namespace warpcheck::internal::test
