// What a measured run launched, summed for each kernel. A backend checks its counts against these.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace warpcheck::internal::gpu {

// The launches of one kernel. The resources are those of the launch that used most.
struct LaunchTotals {
  std::uint64_t launches = 0;
  std::uint64_t warps = 0;
  std::uint64_t registers_per_thread = 0;
  std::uint64_t shared_bytes_per_block = 0;
  bool in_graph = false;  // Whether any launch was a node of a graph.
  // Whether a launch had blocks of one thread. A kernel with __block_size__ is launched so, and
  // runs with more threads, and the driver does not say which kernels have that attribute.
  bool may_size_itself = false;
  // These are as in KernelInfo, and unset if the driver could not tell for some launch.
  std::optional<std::uint64_t> blocks;
  std::optional<double> occupancy;
  std::optional<std::uint64_t> threads_per_block;
  std::optional<std::uint64_t> host_memory_arguments;
  // The warps of the largest launch, whose occupancy this has. It is unset until a second is added.
  std::optional<std::uint64_t> most_warps;

  LaunchTotals& operator+=(const LaunchTotals& other) {
    if (other.launches == 0) return *this;
    if (launches == 0) return *this = other;
    const std::uint64_t ours = most_warps.value_or(warps);
    const std::uint64_t theirs = other.most_warps.value_or(other.warps);
    most_warps = std::max(ours, theirs);
    if (theirs > ours || (theirs == ours && other.occupancy < occupancy)) {
      occupancy = other.occupancy;
      threads_per_block = other.threads_per_block;
    }
    for (const auto count : {&LaunchTotals::blocks, &LaunchTotals::host_memory_arguments}) {
      std::optional<std::uint64_t>& sum = this->*count;
      sum = sum && other.*count ? std::optional(*sum + *(other.*count)) : std::nullopt;
    }
    launches += other.launches;
    warps += other.warps;
    registers_per_thread = std::max(registers_per_thread, other.registers_per_thread);
    shared_bytes_per_block = std::max(shared_bytes_per_block, other.shared_bytes_per_block);
    may_size_itself |= other.may_size_itself;
    in_graph |= other.in_graph;
    return *this;
  }
};

// The totals of each kernel, by its mangled symbol.
using Launches = std::map<std::string, LaunchTotals, std::less<>>;

// Whether each kernel was launched as often in one as in the other, and with as many warps.
inline bool SameLaunches(const Launches& some, const Launches& others) {
  return std::ranges::equal(some, others, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.launches == other.second.launches &&
           one.second.warps == other.second.warps;
  });
}

}  // namespace warpcheck::internal::gpu
