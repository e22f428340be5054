// Launches, and what a program can ask and set of a kernel.

#include <algorithm>

#include "model/api/serve.h"
#include "model/device/checked_launch.h"
#include "model/device/properties.h"

// What nvcc makes of <<<>>>, and declares only for itself.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are NVIDIA's.
extern "C" cudaError_t __cudaGetKernel(cudaKernel_t*, const void*);
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);
// NOLINTEND(bugprone-reserved-identifier)

namespace warpcheck::internal::model {
namespace {

struct CallConfiguration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// The configurations of <<<>>> form a stack, since computing one launch's arguments may launch
// another kernel. It has no destructor, so that a static object's destructor can still launch.
constexpr std::size_t kDeepestNesting = 32;
thread_local std::array<CallConfiguration, kDeepestNesting> configurations;
thread_local std::size_t nesting = 0;

// An exception among the arguments leaves a configuration behind, so the oldest are overwritten.
unsigned PushConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  configurations[nesting++ % kDeepestNesting] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t PopConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                             cudaStream_t* stream) {
  if (nesting == 0) return SetLastError(cudaErrorMissingConfiguration);
  const CallConfiguration& top = configurations[--nesting % kDeepestNesting];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  return cudaSuccess;
}

// A handle to a kernel is the address of its host function.
constexpr auto kGetHandle = []<typename Handle>(Device&, Handle* handle, const void* function) {
  Put(handle, const_cast<void*>(function));
};

template <bool kCooperative>
void LaunchKernel(Device& device, const void* function, dim3 grid, dim3 block, void** arguments,
                  std::size_t shared_bytes, cudaStream_t stream) {
  const Launch launch{.grid = ToExtent(grid),
                      .block = ToExtent(block),
                      .dynamic_shared_bytes = shared_bytes,
                      .cooperative = kCooperative};
  device.Submit(stream, PrepareLaunch(device, function, launch, arguments));
}

// Other attributes concern scheduling and caches, or allow an overlap that need not happen.
Launch LaunchOf(const cudaLaunchConfig_t* config) {
  Require(config != nullptr && (config->attrs != nullptr || config->numAttrs == 0));
  Launch launch{.grid = ToExtent(config->gridDim),
                .block = ToExtent(config->blockDim),
                .dynamic_shared_bytes = config->dynamicSmemBytes};
  for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id == cudaLaunchAttributeCooperative) {
      launch.cooperative = attribute.val.cooperative != 0;
    } else if (attribute.id == cudaLaunchAttributeClusterDimension) {
      const auto& cluster = attribute.val.clusterDim;
      launch.cluster = Extent{cluster.x, cluster.y, cluster.z};
    }
  }
  return launch;
}

void LaunchKernelEx(Device& device, const cudaLaunchConfig_t* config, const void* function,
                    void** arguments) {
  const Launch launch = LaunchOf(config);
  device.Submit(config->stream, PrepareLaunch(device, function, launch, arguments));
}

// Points host code at each __managed__ variable. It follows the pointer whatever this returns, so
// if the PTX cannot be loaded, the pointer still has to lead somewhere.
char InitManagedVariables(Registry::Handle handle) noexcept {
  for (const Registry::DeviceSymbol& symbol : Registry::Process().ManagedVariables(handle)) {
    try {
      Device& device = Device::Get();
      const auto lock = device.Lock();
      *symbol.managed_pointer = device.VariableOf(symbol).address;
    } catch (...) {
      StatusOfException();
      if (*symbol.managed_pointer == nullptr)
        *symbol.managed_pointer = std::calloc(symbol.managed_bytes, 1);
    }
  }
  return 1;
}

void GetAttributes(Device& device, cudaFuncAttributes* attributes, const void* function) {
  Put(attributes, AttributesOf(device.KernelAt(function), device.chip()));
}

void SetAttribute(Device& device, const void* address, cudaFuncAttribute attribute, int value) {
  LoadedKernel& loaded = device.KernelAt(address);
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      Require(value >= 0 && value <= device.chip().max_shared_bytes_per_block() -
                                         static_cast<int>(loaded.kernel->static_shared_bytes));
      loaded.max_dynamic_shared_bytes = value;
      break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
      loaded.allows_large_clusters = value != 0;
      break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
      break;
    case cudaFuncAttributeRequiredClusterWidth:
    case cudaFuncAttributeRequiredClusterHeight:
    case cudaFuncAttributeRequiredClusterDepth: {
      Require(value >= 0);
      Require(!loaded.kernel->required_cluster, cudaErrorNotPermitted);
      Extent cluster = loaded.set_cluster.value_or(Extent{});
      cluster[attribute - cudaFuncAttributeRequiredClusterWidth] = value;
      loaded.set_cluster = cluster == Extent{} ? std::nullopt : std::optional(cluster);
      break;
    }
    default:
      throw RefusedCall{cudaErrorInvalidValue};
  }
}

void GetName(Device& device, const char** name, const void* function) {
  Put(name, device.KernelAt(function).kernel->symbol.c_str());
}

void GetParameter(Device& device, const void* function, std::size_t index, std::size_t* offset,
                  std::size_t* size) {
  const std::vector<Parameter>& parameters = device.KernelAt(function).kernel->parameters;
  Require(index < parameters.size());
  Put(offset, parameters[index].offset);
  if (size != nullptr) *size = parameters[index].size;
}

void ActiveBlocks(Device& device, int* blocks, const void* function, int threads,
                  std::size_t shared_bytes) {
  Require(threads > 0);
  Put(blocks,
      ResidentBlocks(device.KernelAt(function), device.architecture(), threads, shared_bytes));
}

void ActiveBlocksWithFlags(Device& device, int* blocks, const void* function, int threads,
                           std::size_t shared_bytes, unsigned) {
  ActiveBlocks(device, blocks, function, threads, shared_bytes);
}

void AvailableSharedBytes(Device& device, std::size_t* bytes, const void* address, int blocks,
                          int threads) {
  Require(blocks > 0 && threads > 0);
  const LoadedKernel& loaded = device.KernelAt(address);
  const auto fits = [&](std::size_t size) {
    return ResidentBlocks(loaded, device.architecture(), threads, size) >= blocks;
  };
  Require(fits(0));
  std::size_t most = 0;
  for (std::size_t step = std::size_t{1} << 18; step > 0; step /= 2) {
    if (fits(most + step)) most += step;
  }
  Put(bytes, most);
}

// How many of the launch's blocks the whole device holds at once.
std::uint64_t BlocksOnDevice(Device& device, const LoadedKernel& loaded, const Launch& launch) {
  const std::uint64_t threads = Volume(launch.block);
  Require(threads > 0 && threads <= kMaxThreadsPerBlock);
  return std::uint64_t{1} * device.chip().sm_count *
         ResidentBlocks(loaded, device.architecture(), static_cast<int>(threads),
                        launch.dynamic_shared_bytes);
}

// A GPU's cluster has to fit in one group of multiprocessors, so a GPU may hold a few less.
void MostActiveClusters(Device& device, int* count, const void* function,
                        const cudaLaunchConfig_t* config) {
  const LoadedKernel& loaded = device.KernelAt(function);
  const Launch launch = LaunchOf(config);
  const std::optional<Extent> cluster = launch.cluster ? launch.cluster : loaded.required_cluster();
  Require(cluster && Volume(*cluster) > 0 &&
              Volume(*cluster) <= MostBlocksInCluster(loaded, device.chip()),
          cudaErrorInvalidClusterSize);
  Put(count, BlocksOnDevice(device, loaded, launch) / Volume(*cluster));
}

void LargestClusterSize(Device& device, int* size, const void* function,
                        const cudaLaunchConfig_t* config) {
  const LoadedKernel& loaded = device.KernelAt(function);
  const std::optional<Extent> required = loaded.required_cluster();
  Put(size, std::min(BlocksOnDevice(device, loaded, LaunchOf(config)),
                     required ? Volume(*required) : MostBlocksInCluster(loaded, device.chip())));
}

}  // namespace

std::vector<EntryPoint> KernelEntryPoints() {
  return {
      Unchecked("__cudaPushCallConfiguration", PushConfiguration),
      Unchecked("__cudaPopCallConfiguration", PopConfiguration),
      Unchecked("__cudaInitModule", InitManagedVariables),
      WARPCHECK_SERVE(__cudaGetKernel, kGetHandle),
      WARPCHECK_SERVE(cudaGetKernel, kGetHandle),
      WARPCHECK_SERVE(cudaGetFuncBySymbol, kGetHandle),
      WARPCHECK_SERVE(__cudaLaunchKernel, LaunchKernel<false>),
      WARPCHECK_SERVE(cudaLaunchKernel, LaunchKernel<false>),
      WARPCHECK_SERVE(cudaLaunchCooperativeKernel, LaunchKernel<true>),
      WARPCHECK_SERVE(cudaLaunchKernelExC, LaunchKernelEx),
      WARPCHECK_SERVE(cudaFuncGetAttributes, GetAttributes),
      WARPCHECK_SERVE(cudaFuncSetAttribute, SetAttribute),
      WARPCHECK_SERVE(cudaFuncGetName, GetName),
      WARPCHECK_SERVE(cudaFuncGetParamInfo, GetParameter),
      WARPCHECK_SERVE(cudaFuncSetCacheConfig, kIgnore),
      WARPCHECK_SERVE(cudaFuncSetSharedMemConfig, kIgnore),
      WARPCHECK_SERVE(cudaOccupancyMaxActiveBlocksPerMultiprocessor, ActiveBlocks),
      WARPCHECK_SERVE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                      ActiveBlocksWithFlags),
      WARPCHECK_SERVE(cudaOccupancyAvailableDynamicSMemPerBlock, AvailableSharedBytes),
      WARPCHECK_SERVE(cudaOccupancyMaxActiveClusters, MostActiveClusters),
      WARPCHECK_SERVE(cudaOccupancyMaxPotentialClusterSize, LargestClusterSize),
  };
}

}  // namespace warpcheck::internal::model
