// What holds for every reference workload.

#include <map>
#include <ostream>
#include <stdexcept>
#include <string>

#include <warpcheck/kernels/kernels.h>

#include "selftest/measure_workload.h"

namespace warpcheck::test {

void PrintTo(const Reference& reference, std::ostream* out) { *out << reference.name; }

namespace {

std::map<std::string, double> Values(const Profile& profile) {
  std::map<std::string, double> values;
  for (const std::string& metric : profile.Metrics()) values[metric] = profile[metric];
  return values;
}

class EveryKernel : public KernelTest, public ::testing::WithParamInterface<Reference> {
 protected:
  void SetUp() override {
    if (!GetParam().can_run()) GTEST_SKIP() << "It needs a newer architecture";
  }
};

TEST_P(EveryKernel, RepeatsExactly) {
  const Workload workload = GetParam().set_up();
  ASSERT_THROW(workload.verify(), std::runtime_error) << "The output is right before any launch";
  const Profile first = MeasureAndVerify(workload);
  EXPECT_KERNEL_LAUNCHES(first, 1);

  const int runs = internal::RunsOnModel() ? 3 : 100;
  for (int run = 2; run <= runs; ++run) {
    ASSERT_EQ(Values(Measure(workload.launch)), Values(first)) << "run " << run;
  }
  workload.verify();
}

TEST_P(EveryKernel, MatchesItsBaseline) {
  const Profile profile = MeasureAndVerify(GetParam().set_up());
  // The model applies an old GPU's memory rules to any kernel, even one that it could not have run.
  const std::string& arch = profile.origin().arch;
  if (std::stoi(arch.substr(arch.find('_') + 1)) < GetParam().oldest_gpu) {
    GTEST_SKIP() << arch << " could not run it";
  }
  // trace cannot count all of these kernels' instructions, but guards how many it cannot.
  EXPECT_BASELINE(profile.backend() == "trace" ? profile.CountedOnly() : profile);
}

INSTANTIATE_TEST_SUITE_P(, EveryKernel,
                         ::testing::ValuesIn(References().begin(), References().end()),
                         ::testing::PrintToStringParamName());

TEST(Launchers, RefuseSizesThatTheKernelCannotHandle) {
  using ::testing::HasSubstr;
  using ::testing::ThrowsMessage;
  EXPECT_THAT([] { kernels::MatmulTiled(nullptr, nullptr, nullptr, 100); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("is 100. Make it a multiple of 32")));
  EXPECT_THAT([] { kernels::ReadBanks<int>(nullptr, {.stride = 34}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("stride is 34")));
}

}  // namespace
}  // namespace warpcheck::test
