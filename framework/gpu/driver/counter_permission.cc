#include "gpu/driver/counter_permission.h"

#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace warpcheck::internal::gpu {
namespace {

// The hexadecimal number that follows a word in a file.
std::optional<std::uint64_t> NumberAfter(const std::filesystem::path& file,
                                         std::string_view label) {
  std::ifstream in(file);
  for (std::string word; in >> word;) {
    if (std::uint64_t number = 0; word == label && in >> std::hex >> number) return number;
  }
  return std::nullopt;
}

// A rootless container has a user namespace of its own, whose capabilities the driver ignores. Only
// the machine's first namespace has every user id.
bool IsInUserNamespace(const std::filesystem::path& proc) {
  std::uint64_t inside = 0;
  std::uint64_t outside = 0;
  std::uint64_t ids = 0;
  return std::ifstream(proc / "self/uid_map") >> inside >> outside >> ids && ids != UINT32_MAX;
}

}  // namespace

CounterPermission ReadCounterPermission(const std::filesystem::path& proc) {
  const auto is_restricted = NumberAfter(proc / "driver/nvidia/params", "RmProfilingAdminOnly:");
  if (!is_restricted) return CounterPermission::kUnknown;
  if (*is_restricted == 0) return CounterPermission::kForEveryone;
  constexpr std::uint64_t kSysAdmin = std::uint64_t{1} << 21;
  constexpr std::uint64_t kPerfmon = std::uint64_t{1} << 38;
  const std::uint64_t capabilities = NumberAfter(proc / "self/status", "CapEff:").value_or(0);
  const bool is_privileged =
      (capabilities & (kSysAdmin | kPerfmon)) != 0 && !IsInUserNamespace(proc);
  return is_privileged ? CounterPermission::kByPrivilege : CounterPermission::kDenied;
}

}  // namespace warpcheck::internal::gpu
