#include "model/device/checked_launch.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include "core/describe.h"
#include "core/kernel_name.h"
#include "model/device/properties.h"
#include "model/device/recording.h"

namespace warpcheck::internal::model {
namespace {

// CUDA 13 changed the status of a grid or a block that no device could run.
constexpr cudaError_t kInvalidShape =
    CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

// Why a GPU would refuse a launch.
struct Objection {
  cudaError_t status;
  std::string cause;
};

std::string FormatExtent(const Extent& extent) {
  return fmt::format("({}, {}, {})", extent[0], extent[1], extent[2]);
}

bool FitsIn(const Extent& extent, const Extent& limit) {
  return std::ranges::equal(extent, limit, [](std::uint32_t size, std::uint32_t most) {
    return size >= 1 && size <= most;
  });
}

std::optional<Objection> CheckShape(const LoadedKernel& loaded, const Launch& launch) {
  const Kernel& kernel = *loaded.kernel;
  const std::uint64_t threads = Volume(launch.block);
  if (!FitsIn(launch.grid, kMaxGrid)) {
    return Objection{kInvalidShape,
                     fmt::format("a grid must be from (1, 1, 1) to {}", FormatExtent(kMaxGrid))};
  }
  if (!FitsIn(launch.block, kMaxBlock) || threads > kMaxThreadsPerBlock) {
    return Objection{kInvalidShape,
                     fmt::format("a block must be from (1, 1, 1) to {}, with at most {} threads",
                                 FormatExtent(kMaxBlock), kMaxThreadsPerBlock)};
  }
  if (kernel.max_threads && threads > Volume(*kernel.max_threads)) {
    return Objection{cudaErrorInvalidValue,
                     fmt::format("its __launch_bounds__ allow at most {} threads a block",
                                 Volume(*kernel.max_threads))};
  }
  if (kernel.required_threads && launch.block != *kernel.required_threads) {
    return Objection{cudaErrorInvalidValue, fmt::format("it requires blocks of {}",
                                                        FormatExtent(*kernel.required_threads))};
  }
  return std::nullopt;
}

std::optional<Objection> CheckResources(const LoadedKernel& loaded, const Launch& launch,
                                        const Architecture& architecture) {
  const auto threads = static_cast<int>(Volume(launch.block));
  if (launch.dynamic_shared_bytes > static_cast<std::size_t>(MaxDynamicSharedBytes(loaded))) {
    return Objection{
        cudaErrorInvalidValue,
        fmt::format("{} bytes of dynamic shared memory are over its limit of {}, which "
                    "cudaFuncAttributeMaxDynamicSharedMemorySize can raise",
                    launch.dynamic_shared_bytes, MaxDynamicSharedBytes(loaded))};
  }
  if (loaded.built && threads > ThreadsThatFit(loaded.built->registers)) {
    return Objection{cudaErrorLaunchOutOfResources,
                     fmt::format("with {} registers a thread, a block can have at most {} threads",
                                 loaded.built->registers, ThreadsThatFit(loaded.built->registers))};
  }
  if (launch.cooperative) {
    const std::uint64_t most =
        std::uint64_t{launch.sm_count} *
        ResidentBlocks(loaded, architecture, threads, launch.dynamic_shared_bytes);
    if (Volume(launch.grid) > most) {
      return Objection{cudaErrorCooperativeLaunchTooLarge,
                       fmt::format("a cooperative grid can have at most {} such blocks", most)};
    }
  }
  return std::nullopt;
}

std::optional<Objection> CheckCluster(const LoadedKernel& loaded, const Launch& launch,
                                      const Chip& chip) {
  const Kernel& kernel = *loaded.kernel;
  const auto object = [](std::string cause) {
    return Objection{cudaErrorInvalidClusterSize, std::move(cause)};
  };
  const std::optional<Extent> required = loaded.required_cluster();
  const std::optional<Extent> cluster = launch.cluster ? launch.cluster : required;
  if (!cluster) {
    if (kernel.needs_cluster) return object("it must be launched with a cluster size");
    return std::nullopt;
  }
  if (required && cluster != required) {
    return object(fmt::format("it requires clusters of {}", FormatExtent(*required)));
  }
  const std::uint32_t most = MostBlocksInCluster(loaded, chip);
  const auto divides = [](std::uint32_t part, std::uint32_t whole) { return whole % part == 0; };
  if (!FitsIn(*cluster, {most, most, most}) || Volume(*cluster) > most ||
      !std::ranges::equal(*cluster, launch.grid, divides)) {
    return object(
        fmt::format("a cluster must divide the grid and have at most {} blocks, and is {}", most,
                    FormatExtent(*cluster)));
  }
  return std::nullopt;
}

// A kernel with __block_size__ is launched with its number of clusters, and no block.
void ApplyBlockSize(const Kernel& kernel, Launch& launch) {
  if (!kernel.grid_counts_clusters) return;
  if (Volume(launch.block) == 1) launch.block = kernel.required_threads.value_or(launch.block);
  std::ranges::transform(launch.grid, kernel.required_cluster.value_or(Extent{1, 1, 1}),
                         launch.grid.begin(), std::multiplies());
}

void RequireValid(Device& device, const LoadedKernel& loaded, const Launch& launch) {
  std::optional<Objection> objection = CheckShape(loaded, launch);
  if (!objection) objection = CheckResources(loaded, launch, device.architecture());
  if (!objection) objection = CheckCluster(loaded, launch, device.chip());
  if (!objection) return;
  // The driver has no last error, by reading which a program could acknowledge the refusal.
  Require(!device.call_is_drivers || device.recording != nullptr, objection->status);
  const std::optional<SourceLocation>& location = loaded.kernel->location;
  // Outside Measure, a program may well try a launch to see it refused.
  RecordFault(objection->status,
              fmt::format("Invalid launch shape for {}{}, a grid of {} and blocks of {}: {} ({}).",
                          ShortKernelName(loaded.name),
                          location ? fmt::format(" ({}:{})", location->file, location->line) : "",
                          FormatExtent(launch.grid), FormatExtent(launch.block), objection->cause,
                          Describe(device.origin())),
              device.recording != nullptr ? Persistence::kKept : Persistence::kUntilChecked);
  throw RefusedCall{objection->status};
}

cudaError_t StatusOf(FaultKind kind) {
  switch (kind) {
    case FaultKind::kIllegalAddress:
      return cudaErrorIllegalAddress;
    case FaultKind::kMisalignedAddress:
      return cudaErrorMisalignedAddress;
    case FaultKind::kIllegalInstruction:
      return cudaErrorIllegalInstruction;
    case FaultKind::kAssert:
      return cudaErrorAssert;
    case FaultKind::kDeadlock:
    case FaultKind::kEndless:
      return cudaErrorLaunchTimeout;
    default:
      return cudaErrorLaunchFailure;
  }
}

// As on a GPU, the launch succeeds and whatever next waits for the device gets the fault's status.
void RunKernel(Device& device, const LoadedKernel& loaded, Launch launch) {
  if (StickyStatus() != cudaSuccess) return;
  device.has_launched = true;
  try {
    std::vector<RequestReceiver*> receivers;
    for (Recording* recording : CurrentRecordings(device)) {
      std::ranges::copy(recording->Add(loaded, launch), std::back_inserter(receivers));
      if (recording->caches() != nullptr) launch.host_threads = 1;
    }
    loaded.binary->program().Run(*loaded.kernel, launch, device.heap, receivers);
  } catch (const Fault& fault) {
    if (device.watch != nullptr) device.watch->NoteFault(loaded.name);
    RecordFault(StatusOf(fault.kind()),
                fmt::format("{} ({})", fault.what(), Describe(device.origin())),
                Persistence::kSticky);
  }
}

// The settings are read each time that the node runs, since a graph may be launched much later.
Graph::Node NodeOf(Device& device, CheckedLaunch launch) {
  const auto kernel = std::make_shared<const CheckedLaunch>(std::move(launch));
  const auto run = [&device, kernel] {
    Launch complete = kernel->launch;
    complete.parameters = kernel->arguments;
    const Settings settings = device.settings();
    complete.host_threads = settings.threads;
    complete.loop_limit = settings.loop_limit;
    RunKernel(device, *kernel->loaded, complete);
  };
  return {.type = cudaGraphNodeTypeKernel, .run = run, .kernel = kernel};
}

}  // namespace

Graph::Node PrepareLaunch(Device& device, const void* host_function, Launch launch,
                          void** arguments) {
  const LoadedKernel& loaded = device.KernelAt(host_function);
  const Kernel& kernel = *loaded.kernel;
  launch.sm_count = device.chip().sm_count;
  launch.threads_per_sm = device.chip().threads_per_sm;
  launch.blocks_per_sm = device.chip().blocks_per_sm;
  launch.textures = &device.textures;
  const auto heap = device.limits.find(cudaLimitMallocHeapSize);
  if (heap != device.limits.end()) launch.heap_bytes = heap->second;
  ApplyBlockSize(kernel, launch);
  RequireValid(device, loaded, launch);

  Require(arguments != nullptr || kernel.parameters.empty());
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  for (const Parameter& parameter : kernel.parameters) {
    Require(*arguments != nullptr);
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.size);
  }
  if (!launch.cluster) launch.cluster = loaded.required_cluster();
  return NodeOf(device, {.loaded = &loaded, .launch = launch, .arguments = std::move(bytes)});
}

std::vector<void*> UnpackArguments(const Kernel& kernel, void** extra) {
  std::byte* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    Require(extra[1] != nullptr);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<std::size_t*>(extra[1]);
  }
  std::vector<void*> arguments;
  for (const Parameter& parameter : kernel.parameters) {
    Require(buffer != nullptr && parameter.offset + parameter.size <= bytes);
    arguments.push_back(buffer + parameter.offset);
  }
  return arguments;
}

Graph::Node WithCluster(Device& device, CheckedLaunch kernel, const Extent& cluster) {
  kernel.launch.cluster = cluster;
  RequireValid(device, *kernel.loaded, kernel.launch);
  return NodeOf(device, std::move(kernel));
}

}  // namespace warpcheck::internal::model
