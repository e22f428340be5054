// Chooses the GPU that the model stands in for.

#pragma once

#include <optional>
#include <string_view>

#include "chips/architectures.h"

namespace warpcheck::internal::model {

// The compute capabilities that a process has device code for.
struct BuiltFor {
  std::optional<int> newest;      // PTX or machine code.
  std::optional<int> oldest_ptx;  // The oldest that can run some PTX of every file.
};

// Returns the architecture of that name or, without a name, the newest that the binary was built
// for. An old architecture gets the chip of the binary's oldest PTX. Throws an Error if the model
// has no such architecture.
Architecture ChooseArchitecture(std::optional<std::string_view> name, const BuiltFor& binary);

}  // namespace warpcheck::internal::model
