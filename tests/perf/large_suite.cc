// A suite of any size, for large_suites.py to time. It is steered by variables:
//
//   SUITE_TESTS=N    the number of tests, each of which measures a small transpose
//   SUITE_UNCHECKED  the tests have no baseline
//   SUITE_REGRESSED  their kernel has bank conflicts
//   SUITE_BROKEN     they also fail for another reason

#include <cstdlib>
#include <string>

#include <warpcheck/kernels/transpose.h>
#include <warpcheck/warpcheck.h>

#include "support/device_array.h"

namespace {

using warpcheck::kernels::TransposeMethod;

bool IsSet(const char* variable) { return std::getenv(variable) != nullptr; }

class Transposes : public testing::Test {
 public:
  explicit Transposes(int side) : side_(side) {}

 private:
  void TestBody() override {
    const warpcheck::test::DeviceArray<float> in(side_ * side_);
    const warpcheck::test::DeviceArray<float> out(side_ * side_);
    const auto method =
        IsSet("SUITE_REGRESSED") ? TransposeMethod::kTiled : TransposeMethod::kPadded;
    const warpcheck::Profile p = warpcheck::Measure(
        [&] { warpcheck::kernels::Transpose(out.data(), in.data(), side_, method); });
    if (!IsSet("SUITE_UNCHECKED")) {
      EXPECT_BASELINE(p);
    }
    EXPECT_FALSE(IsSet("SUITE_BROKEN"));
  }

  int side_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const char* tests = std::getenv("SUITE_TESTS");
  const int count = tests == nullptr ? 1 : std::stoi(tests);
  for (int i = 0; i < count; ++i) {
    const std::string name = "KeepsItsBaseline/Case" + std::to_string(i);
    testing::RegisterTest("Shapes/Transpose", name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [i] { return new Transposes(32 * (1 + i % 2)); });
  }
  return RUN_ALL_TESTS();
}
