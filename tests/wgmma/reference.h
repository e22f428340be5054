// A slow and obvious wgmma, which shares no code with the model's.

#pragma once

#include <cstdint>
#include <vector>

#include "wgmma/cases.h"

namespace warpcheck::test::wgmma {

// The registers after the instruction, as in Operands.
std::vector<std::uint32_t> ExpectedRegisters(const Case& each, const Operands& operands);

}  // namespace warpcheck::test::wgmma
