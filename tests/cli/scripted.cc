// A user's tests, which the variable SCRIPT describes, so that they can be renamed and edited with
// no new build. "A.B=1,x:2 A.C=skip" is two tests, each with the steps after its name:
//
//   [assert:][label:]N   checks the baseline of a copy with stride N
//   reread:N             checks that of N passes over a buffer, which the variable BUFFER names
//   fail, skip, exit     end the test so
//   gpu                  is WARPCHECK_REQUIRE_GPU()

#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include <warpcheck/kernels/copy.h>
#include <warpcheck/kernels/reread.h>
#include <warpcheck/warpcheck.h>

namespace warpcheck {
namespace {

Profile MeasureCopy(int stride) {
  constexpr int kCount = 1024;
  void* memory = nullptr;
  cudaMalloc(&memory, (1 + stride) * sizeof(float) * kCount);
  auto* values = static_cast<float*>(memory);
  Profile profile = Measure([&] {
    kernels::StridedCopy(values, values + kCount, kCount, stride, kernels::CachePolicy::kThroughL1);
  });
  cudaFree(memory);
  return profile;
}

Profile MeasureReread(int passes) {
  constexpr int kCount = 1024;
  constexpr std::size_t kBytes = kCount * sizeof(float);
  void* memory = nullptr;
  cudaMalloc(&memory, 3 * kBytes);
  auto* in = static_cast<float*>(memory);
  float* const out = in + kCount;
  const char* name = std::getenv("BUFFER");
  Profile profile = Measure([&] { kernels::Reread(out, in, kCount, passes); },
                            Options()
                                .Buffer(name == nullptr ? "in" : name, in, kBytes)
                                .Buffer("out", out, kBytes)
                                .Buffer("spare", out + kCount, kBytes));
  cudaFree(memory);
  return profile;
}

void Check(std::string step) {
  constexpr std::string_view kAssert = "assert:";
  const bool asserts = step.rfind(kAssert, 0) == 0;
  if (asserts) step.erase(0, kAssert.size());
  const std::size_t colon = step.rfind(':');
  const std::string label = colon == std::string::npos ? "" : step.substr(0, colon);
  const int number = std::stoi(step.substr(colon + 1));
  const Profile profile = label == "reread" ? MeasureReread(number) : MeasureCopy(number);
  if (asserts) {
    ASSERT_BASELINE(profile, label);
  } else {
    EXPECT_BASELINE(profile, label);
  }
}

class Scripted : public testing::Test {
 public:
  explicit Scripted(std::string steps) : steps_(std::move(steps)) {}

  void TestBody() override {
    std::istringstream steps(steps_);
    for (std::string step; !HasFatalFailure() && std::getline(steps, step, ',');) {
      if (step == "fail") FAIL();
      if (step == "skip") GTEST_SKIP();
      if (step == "exit") std::exit(EXIT_SUCCESS);
      if (step == "gpu") {
        WARPCHECK_REQUIRE_GPU();
      } else {
        Check(step);
      }
    }
  }

 private:
  std::string steps_;
};

bool RegisterScript() {
  const char* script = std::getenv("SCRIPT");
  std::istringstream tests(script == nullptr ? "" : script);
  for (std::string suite, name, steps; std::getline(tests >> std::ws, suite, '.');) {
    std::getline(std::getline(tests, name, '='), steps, ' ');
    testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [steps] { return new Scripted(steps); });
    steps.clear();
  }
  return true;
}

[[maybe_unused]] const bool registered = RegisterScript();

}  // namespace
}  // namespace warpcheck
