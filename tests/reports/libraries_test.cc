// The lines by which failures name accesses that are made inside a library.

#include <string>

#include "kernels.h"
#include "report_test.h"
#include "support/tagged_line.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Libraries : public ReportTest {
 protected:
  const TaggedLine column{WARPCHECK_REPORTS_DIR "/system/vendor.cuh", "column"};
};

TEST_F(Libraries, ALibrarysKernelLeadsWithTheLineThatTellsItsAccessesApart) {
  const Profile p = Measure([&] { RunVendorKernel(out.data(), in.data()); });
  EXPECT_THAT(
      Failure(p, IsCoalesced()),
      AllOf(HasSubstr("vendor_kernel<float>  " + column.place + "  global load"),
            HasSubstr(column.code), Not(HasSubstr("element.cuh")), Not(HasSubstr(" from "))));
}

TEST_F(Libraries, AWrapperLeadsWithThatLineTooAndNamesItsOwn) {
  const TaggedLine call(WARPCHECK_REPORTS_DIR "/kernels.cu", "wrapper");
  const Profile p = Measure([&] { RunWrapperKernel(out.data(), in.data()); });
  EXPECT_THAT(Failure(p, IsCoalesced()),
              AllOf(HasSubstr("wrapper_kernel  " + column.place + "  global load"),
                    HasSubstr("called from " + call.place), Not(HasSubstr("element.cuh"))));
}

TEST_F(Libraries, AKernelWithOtherAccessesShowsOnlyItsOwnLine) {
  const TaggedLine call(WARPCHECK_REPORTS_DIR "/kernels.cu", "mixed");
  const Profile p = Measure([&] { RunMixedKernel(out.data(), in.data()); });
  EXPECT_THAT(Failure(p, IsCoalesced()),
              AllOf(HasSubstr("mixed_kernel  " + call.place + "  global load"),
                    Not(HasSubstr("vendor.cuh")), Not(HasSubstr("element.cuh"))));
}

TEST_F(Libraries, TheirTagsStillSelect) {
  const Profile p = Measure([&] { RunMixedKernel(out.data(), in.data()); });
  EXPECT_GLD_TRANSACTIONS(p.Only("row"), 4);
  EXPECT_GLD_TRANSACTIONS(p.Only("column"), 32);
}

}  // namespace
}  // namespace warpcheck::test
