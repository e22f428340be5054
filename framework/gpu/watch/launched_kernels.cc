#include "gpu/watch/launched_kernels.h"

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/text.h"

namespace warpcheck::internal::gpu {
namespace {

bool IsBlackwellOrLater(std::string_view arch) {
  constexpr std::uint64_t kFirstBlackwell = 100;
  return arch.starts_with("sm_") && ParseCount(arch.substr(3)) >= kFirstBlackwell;
}

bool AreAllWarps(const Origin& origin, const LaunchTotals& totals, std::uint64_t started) {
  if (started > totals.warps) return totals.may_size_itself && started % totals.warps == 0;
  // From Blackwell on, a block may cancel others that have not started, and do their work. It needs
  // shared memory for the answer.
  const bool may_cancel =
      IsBlackwellOrLater(origin.arch) && !totals.in_graph && totals.shared_bytes_per_block != 0;
  return started == totals.warps || (may_cancel && started > 0);
}

}  // namespace

// The linker tells a file's private functions apart by a suffix, "helper$21".
std::string FunctionName(std::string_view symbol) {
  return KernelName(std::string(symbol.substr(0, symbol.find('$', 1))));
}

void ThrowCouldNotCount(const Origin& origin, std::string_view symbol, std::string_view why) {
  throw Error(fmt::format("Could not count {} ({}): {}.", ShortKernelName(FunctionName(symbol)),
                          Describe(origin), why));
}

void RejectDeviceLaunch(const Origin& origin, std::string_view function) {
  if (!function.starts_with("__cudaCDP2Launch") && !function.starts_with("cudaLaunchDevice") &&
      !function.starts_with("cudaGraphLaunch")) {
    return;
  }
  throw Error(fmt::format(
      "Could not count the work ({}): a kernel launches another from the device, and those are not "
      "counted. Launch the child kernel from the host to measure it.",
      Describe(origin)));
}

void LaunchedKernels::Add(const Origin& origin, const std::string& symbol,
                          const LaunchTotals& totals, std::uint64_t warps_started) {
  if (!AreAllWarps(origin, totals, warps_started)) {
    ThrowCouldNotCount(
        origin, symbol,
        fmt::format("{} launched, but the GPU's records show {}. {}",
                    FormatCount(totals.warps, "warp"), FormatNumber(warps_started),
                    totals.in_graph
                        ? "A CUDA graph that cannot be copied, such as one that allocates memory, "
                          "is counted only if it is instantiated inside the measured work"
                        : "Launch it on the context that is current when Measure is called, and "
                          "have every thread finish launching before the work returns"));
  }
  launches_[symbol] += totals;
  if (warps_started > totals.warps) size_themselves_.insert(symbol);
}

void LaunchedKernels::Add(const LaunchedKernels& other) {
  for (const auto& [symbol, totals] : other.launches_) launches_[symbol] += totals;
  size_themselves_.insert(other.size_themselves_.begin(), other.size_themselves_.end());
}

std::vector<KernelInfo> LaunchedKernels::Describe() const {
  std::vector<std::string> symbols;
  symbols.reserve(launches_.size());
  for (const auto& [symbol, totals] : launches_) symbols.push_back(symbol);
  const auto names = DistinctKernelNames(symbols);

  std::vector<KernelInfo> kernels;
  for (const auto& [symbol, totals] : launches_) {
    const std::string& distinct = names.at(symbol);
    KernelInfo& kernel = kernels.emplace_back(
        KernelInfo{.name = distinct == KernelName(symbol) ? FunctionName(symbol) : distinct,
                   .symbol = symbol,
                   .launches = totals.launches,
                   .registers_per_thread = totals.registers_per_thread,
                   .shared_bytes_per_block = totals.shared_bytes_per_block,
                   .host_memory_arguments = totals.host_memory_arguments});
    if (size_themselves_.contains(symbol)) continue;
    kernel.blocks = totals.blocks;
    kernel.warps = totals.warps;
    kernel.theoretical_occupancy = totals.occupancy;
    kernel.threads_per_block = totals.threads_per_block;
  }
  return kernels;
}

}  // namespace warpcheck::internal::gpu
