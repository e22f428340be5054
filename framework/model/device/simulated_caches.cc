#include "model/device/simulated_caches.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"
#include "model/device/properties.h"

namespace warpcheck::internal::model {
namespace {

// `source` is the option or the setting that gave the factor, as the user wrote it.
template <typename Number>
SimulatedMachine MachineShrunkBy(Number factor, std::string_view source, Device& device) {
  const Chip& chip = device.chip();
  if (factor < 1 || std::cmp_greater(factor, chip.sm_count)) {
    throw Error(fmt::format(
        "{} cannot shrink the simulated machine ({}). Give a factor from 1 to its number of "
        "multiprocessors, which is {}.",
        source, Describe(device.origin()), chip.sm_count));
  }
  const auto shrink = static_cast<int>(factor);
  return {.multiprocessors = chip.sm_count / shrink,
          .l2_bytes = (static_cast<U64>(chip.l2_mib) << 20) / shrink,
          .shrink_factor = shrink};
}

AllocationFinder FinderOf(const Allocations& memory) {
  return [&memory](U64 address) -> std::optional<SimulatedAllocation> {
    const auto found = memory.Containing(reinterpret_cast<const void*>(address));
    if (!found) return std::nullopt;
    return SimulatedAllocation{.serial = found->serial,
                               .begin = found->range.begin,
                               .bytes = found->range.size,
                               .is_on_host = IsOnHost(found->kind)};
  };
}

// Names some traffic that passes the caches at addresses which the model does not give.
std::optional<std::string> FindUnseenTraffic(const Measurement& measurement) {
  for (const Gap& gap : measurement.gaps) {
    if (gap.space != Space::kShared)
      return fmt::format("{} has traffic from {}", ShortKernelName(gap.kernel), gap.cause);
  }
  for (const Site& site : measurement.sites) {
    if (site.priced || site.space == Space::kShared) continue;
    return fmt::format("{} has {} accesses, whose addresses are not seen",
                       ShortKernelName(site.kernel), Name(site.mechanism));
  }
  return std::nullopt;
}

}  // namespace

std::optional<CacheRequest> RequestOfCaches(const Options& options, Device& device) {
  const auto lock = device.Lock();
  const std::optional<std::uint64_t> setting = device.settings().shrink_machine;
  const int factor = options.shrink_factor();
  CacheRequest request;
  std::ranges::copy_if(options.counters(), std::back_inserter(request.metrics), CanBeSimulated);
  request.is_required = !request.metrics.empty() || factor != 1;
  if (!request.is_required && !setting) return std::nullopt;
  if (request.metrics.empty() || setting)
    request.metrics = {std::string(kL2Reads), std::string(kDramReads)};

  if (device.architecture().is_old()) {
    throw Error(fmt::format(
        "{} cannot be simulated ({}): the model does not know the caches of GPUs before Volta. Set "
        "WARPCHECK_ARCH to sm_70 or later{}.",
        request.metrics.front(), Describe(device.origin()),
        request.is_required ? "" : ", or unset WARPCHECK_SHRINK_MACHINE"));
  }
  request.machine =
      setting && factor == 1
          ? MachineShrunkBy(*setting, fmt::format("WARPCHECK_SHRINK_MACHINE={}", *setting), device)
          : MachineShrunkBy(factor, fmt::format("Options().ShrinkMachine({})", factor), device);
  return request;
}

SimulatedCaches::SimulatedCaches(Device& device, CacheRequest request)
    : device_(device),
      request_(std::move(request)),
      simulation_(device.chip(), request_.machine, FinderOf(device.memory)) {}

RequestReceiver* SimulatedCaches::Add(const LoadedKernel& loaded, const Launch& launch) {
  if (loaded.kernel->prefetches) {
    simulation_.GiveUp(fmt::format("{} has prefetch instructions, whose addresses are not seen",
                                   ShortKernelName(loaded.name)));
  }
  if (simulation_.obstacle()) return nullptr;
  CreditLastLaunch();
  last_launch_ = &reads_[loaded.kernel->symbol];

  const auto threads = static_cast<int>(Volume(launch.block));
  const int resident =
      ResidentBlocks(loaded, device_.architecture(), threads, launch.dynamic_shared_bytes);
  const Extent together =
      launch.cooperative ? launch.grid : launch.cluster.value_or(Extent{1, 1, 1});
  simulation_.BeginLaunch(
      {.blocks = Volume(launch.grid),
       .warps_per_block = static_cast<U32>((threads + kLanes - 1) / kLanes),
       .blocks_per_multiprocessor = static_cast<U64>(resident),
       .blocks_that_run_together = Volume(together),
       .shared_bytes_per_block = loaded.kernel->static_shared_bytes + launch.dynamic_shared_bytes,
       .has_local_memory = !loaded.binary->RegisterUseOf(loaded).has_no_stack});
  return &simulation_;
}

void SimulatedCaches::Write(const Box& box) {
  CreditLastLaunch();
  if (box.extent.width == 0) return;
  for (std::size_t z = 0; z < box.extent.depth; ++z) {
    const U64 slice = reinterpret_cast<U64>(box.start) + z * box.slice_pitch;
    for (std::size_t y = 0; y < box.extent.height; ++y)
      simulation_.Write(slice + y * box.row_pitch, box.extent.width);
  }
}

// As on a GPU, what a copy or a memset makes DRAM read is no kernel's.
void SimulatedCaches::CreditLastLaunch() {
  const CacheReads reads = simulation_.TakeReads();
  if (CacheReads* kernel = std::exchange(last_launch_, nullptr)) {
    kernel->l2 += reads.l2;
    kernel->dram += reads.dram;
  }
}

void SimulatedCaches::StartCounting() {
  CreditLastLaunch();
  reads_.clear();
}

void SimulatedCaches::Complete(Measurement& measurement, const std::vector<KernelInfo>& counted) {
  if (const auto unseen = FindUnseenTraffic(measurement)) simulation_.GiveUp(*unseen);
  if (const std::optional<std::string>& obstacle = simulation_.obstacle()) {
    if (request_.is_required) {
      throw Error(fmt::format(
          "{} cannot be simulated ({}): {}. To have a GPU measure it, begin the test with "
          "WARPCHECK_REQUIRE_COUNTERS().",
          request_.metrics.front(), Describe(measurement.origin), *obstacle));
    }
    measurement.warnings.push_back(fmt::format("{}{}.", kNotSimulated, *obstacle));
    return;
  }
  CreditLastLaunch();
  measurement.simulated_machine = request_.machine;
  for (const std::string& metric : request_.metrics) {
    const auto count = metric == kL2Reads ? &CacheReads::l2 : &CacheReads::dram;
    U64 sectors = 0;
    for (const KernelInfo& kernel : counted) sectors += reads_[kernel.symbol].*count;
    measurement.counters[StoredName(measurement, metric)] = static_cast<double>(sectors);
  }
}

}  // namespace warpcheck::internal::model
