// Each mistake gives one clear error, and the next measurement is right.

#include <stdexcept>
#include <string>

#include "programs/program_test.h"
#include "support/command.h"
#include "support/files.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class BadInput : public ProgramTest {
 protected:
  void TearDown() override { ExpectRightMeasurement(); }

  auto Measuring(const char* counter) const {
    return [this, counter] { Measure([&] { Read(1); }, Options().Counters({counter})); };
  }
};

TEST_F(BadInput, AnUnknownMetricGetsTheNearestName) {
  EXPECT_THAT(Measuring("bank_read"), FailsWith("Did you mean \"bank_reads\""));
  const Profile p = Measure([&] { Read(1); });
  EXPECT_THAT([&] { p["gld_transaction"]; }, FailsWith("Did you mean \"gld_transactions\""));
}

TEST_F(BadInput, AnUnknownRawCounterGetsTheNearestName) {
  WARPCHECK_REQUIRE_COUNTERS();
  EXPECT_THAT(Measuring("l1tex__data_bank_raeds.sum"), FailsWith("l1tex__data_bank_reads"));
  EXPECT_METRIC(Measure([&] { Read(1); }, Options().Counters({kLoadSectors})), kLoadSectors,
                ::testing::Eq(kSectors));
}

// A good launch beside it must not make a Profile of what is left.
TEST_F(BadInput, AnInvalidLaunchShape) {
  const auto work = [&] {
    Read(1);
    StridedRead(out.data(), in.data(), 1, nullptr, 1, 2048);
  };
  EXPECT_THAT([&] { Measure(work); }, FailsWith("launch shape"));
}

TEST_F(BadInput, AnExceptionFromTheWorkReachesTheCaller) {
  const auto work = [&] {
    Read(8);
    throw std::domain_error("the user's own");
  };
  EXPECT_THAT([&] { Measure(work); }, ThrowsMessage<std::domain_error>("the user's own"));
}

TEST_F(BadInput, AnExceptionFromALaterPassReachesTheCaller) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Options counters = Options().Counters({kLoadSectors});
  int runs = 0;
  const auto work = [&] {
    Read(8);
    if (++runs == 2) throw std::domain_error("the user's own");
  };
  EXPECT_THROW(Measure(work, counters), std::domain_error);
  EXPECT_METRIC(Measure([&] { Read(1); }, counters), kLoadSectors, ::testing::Eq(kSectors));
}

TEST_F(BadInput, ANestedMeasure) {
  const auto work = [&] {
    Read(8);
    Measure([&] { Read(1); });
  };
  EXPECT_THAT([&] { Measure(work); }, FailsWith("while another Measure was running"));
}

TEST_F(BadInput, NoLaunch) {
  EXPECT_THAT([] { Measure([] {}); }, FailsWith("launched no kernel"));
  const auto clear = [&] { return cudaMemset(out.data(), 0, out.bytes()); };
  EXPECT_THAT([&] { Measure(clear); }, FailsWith("launched no kernel"));
}

TEST(BackendOff, EndsTheTestAsSkipped) {
  WARPCHECK_REQUIRE_GPU();
  Outcome child = RunCommand("'" + BuiltFile("adopted_program") +
                             "' --warpcheck_backend=off --gtest_filter=Adopted.Measures "
                             "--gtest_color=no --gtest_repeat=1");
  // Were a failure here to quote the child's skip banner, CTest would call this test skipped.
  std::erase(child.text, '[');
  EXPECT_EQ(child.status, 0) << child.text;
  EXPECT_THAT(child.text, AllOf(HasSubstr("SKIPPED ] 1 test"), HasSubstr("PASSED  ] 0 tests")));
}

}  // namespace
}  // namespace warpcheck::test
