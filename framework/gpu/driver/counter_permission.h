// Whether NVIDIA's driver lets this process read the GPU's counters. Asking CUPTI would settle it,
// but would leave the process unable to use the Sanitizer API instead.

#pragma once

#include <filesystem>

namespace warpcheck::internal::gpu {

enum class CounterPermission {
  kUnknown,  // The driver does not show its parameters, as under WSL.
  kForEveryone,
  kByPrivilege,  // They are restricted, and this process has the privilege.
  kDenied,
};

// Reads the driver's parameters and the process's capabilities. A test gives another folder.
CounterPermission ReadCounterPermission(const std::filesystem::path& proc = "/proc");

}  // namespace warpcheck::internal::gpu
