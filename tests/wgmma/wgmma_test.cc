// Every case of wgmma gives the reference's result, bit for bit, and the counts of a closed form.
// On a GPU this tests the reference, and so the rules that the model follows.

#include <cstdint>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <warpcheck/warpcheck.h>

#include "support/device_array.h"
#include "wgmma/reference.h"
#include "wgmma/runner.h"

namespace warpcheck::test::wgmma {
namespace {

// Empty if there is none.
std::string DifferenceOf(const std::vector<std::uint32_t>& actual,
                         const std::vector<std::uint32_t>& expected) {
  std::string first;
  int count = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] == expected[i] || count++ > 0) continue;
    first = fmt::format("register {} of thread {} is {:#010x}, not {:#010x}",
                        i / kThreads - kRegistersOfA, i % kThreads, actual[i], expected[i]);
  }
  return count == 0 ? "" : fmt::format("{} words differ; {}", count, first);
}

class Wgmma : public KernelTest {};

TEST_F(Wgmma, EveryTypeShapeAndLayout) {
  int major = 0;
  CheckCuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major != 9) GTEST_SKIP() << "wgmma needs sm_90.";

  for (const Case& each : AllCases()) {
    SCOPED_TRACE(each.Name());
    const Operands operands = OperandsOf(each);
    const Outcome outcome = Execute(each, operands);
    EXPECT_EQ(DifferenceOf(outcome.registers, ExpectedRegisters(each, operands)), "");

    // Each warp reads 16 rows of A and a quarter of B. A wavefront delivers four such lines, so
    // the four warps take as many wavefronts as each has lines.
    const int lines = (each.instruction.a_in_registers ? 0 : 16) + each.instruction.columns / 4;
    EXPECT_EQ(outcome.profile["wgmma_requests"], 4);
    EXPECT_EQ(outcome.profile["wgmma_wavefronts"], lines);
  }
}

}  // namespace
}  // namespace warpcheck::test::wgmma
