// The fixture of the tests of footprints and buffers.

#pragma once

#include <functional>
#include <string>

#include <warpcheck/kernels/copy.h>
#include <warpcheck/warpcheck.h>

#include "support/device_array.h"

namespace warpcheck::test {

// The text of the Error that `action` throws.
inline std::string ErrorFrom(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

inline bool BackendSeesAddresses() {
  static const bool sees = [] {
    const DeviceArray<float> data(2);
    return Measure([&] { kernels::Copy(data.data() + 1, data.data(), 1); }).backend() != "gpu";
  }();
  return sees;
}

// Has an input and an output, of which a test may use a little more than kFloats.
class BuffersTest : public KernelTest {
 protected:
  static constexpr int kFloats = 4096;
  static constexpr int kBytes = kFloats * sizeof(float);
  static constexpr int kSectors = kBytes / kSectorBytes;

  void SetUp() override {
    if (!BackendSeesAddresses()) GTEST_SKIP() << "This backend does not see addresses.";
  }

  Options InAndOut() const { return Options().Buffer("in", in, kBytes).Buffer("out", out, kBytes); }

  const DeviceArray<float> memory{4 * kFloats};
  float* const in = memory.data();
  float* const out = in + 2 * kFloats;
};

}  // namespace warpcheck::test

#define EXPECT_ERROR(expression, text)                                              \
  EXPECT_THAT(::warpcheck::test::ErrorFrom([&] { static_cast<void>(expression); }), \
              ::testing::HasSubstr(text))
