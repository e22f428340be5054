// Runs a case on whichever backend the process has.

#pragma once

#include <cstdint>
#include <vector>

#include <warpcheck/profile.h>

#include "wgmma/cases.h"

namespace warpcheck::test::wgmma {

struct Outcome {
  std::vector<std::uint32_t> registers;  // As in Operands.
  Profile profile;
};

Outcome Execute(const Case& each, const Operands& operands);

}  // namespace warpcheck::test::wgmma
