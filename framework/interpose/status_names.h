// The functions that give the name and the description of a status.

#pragma once

#include <string_view>

namespace warpcheck::internal::interpose {

// Returns what serves cudaGetErrorName or cudaGetErrorString under every backend, or null for any
// other name.
void* FindRuntimeDescriber(std::string_view name);

// Likewise for cuGetErrorName and cuGetErrorString, but only for use under the model.
void* FindDriverDescriber(std::string_view name);

}  // namespace warpcheck::internal::interpose
