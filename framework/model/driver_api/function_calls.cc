// Launches, and what a program can ask and set of a kernel. A CUfunction, a CUkernel and the
// address of a host function are all handles that Device::KernelAt knows.

#include <algorithm>
#include <optional>
#include <vector>

#include "model/device/checked_launch.h"
#include "model/device/properties.h"
#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

cudaLaunchConfig_t ToRuntimeLaunch(const CUlaunchConfig* config) {
  Require(config != nullptr);
  return {.gridDim = {config->gridDimX, config->gridDimY, config->gridDimZ},
          .blockDim = {config->blockDimX, config->blockDimY, config->blockDimZ},
          .dynamicSmemBytes = config->sharedMemBytes,
          .stream = config->hStream,
          .attrs = AsArgument<cudaLaunchAttribute*>(config->attrs),
          .numAttrs = config->numAttrs};
}

// The arguments come either one by one, or packed into a buffer that `extra` names.
void LaunchConfigured(Device& device, const CUlaunchConfig* config, CUfunction function,
                      void** arguments, void** extra) {
  const cudaLaunchConfig_t same = ToRuntimeLaunch(config);
  if (!BringsContext(same.stream)) Contexts::Get().RequireCurrent();
  std::vector<void*> unpacked;
  if (extra != nullptr) {
    Require(arguments == nullptr);
    unpacked = UnpackArguments(*device.KernelAt(function).kernel, extra);
    arguments = unpacked.data();
  }
  WARPCHECK_RUNTIME(cudaLaunchKernelExC)(device, &same, function, arguments);
}

void LaunchPlain(Device& device, CUfunction function, unsigned grid_x, unsigned grid_y,
                 unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                 unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{.gridDimX = grid_x,
                              .gridDimY = grid_y,
                              .gridDimZ = grid_z,
                              .blockDimX = block_x,
                              .blockDimY = block_y,
                              .blockDimZ = block_z,
                              .sharedMemBytes = shared_bytes,
                              .hStream = stream};
  LaunchConfigured(device, &config, function, arguments, extra);
}

void LaunchCooperative(Device& device, CUfunction function, unsigned grid_x, unsigned grid_y,
                       unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                       unsigned shared_bytes, CUstream stream, void** arguments) {
  const dim3 grid(grid_x, grid_y, grid_z);
  const dim3 block(block_x, block_y, block_z);
  const auto launch = WARPCHECK_RUNTIME(cudaLaunchCooperativeKernel);
  launch(device, function, grid, block, arguments, shared_bytes, stream);
}

std::optional<std::size_t> AttributeIn(const cudaFuncAttributes& all, CUfunction_attribute which) {
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return all.maxThreadsPerBlock;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return all.sharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return all.constSizeBytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return all.localSizeBytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return all.numRegs;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return all.ptxVersion;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return all.binaryVersion;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA:
      return all.cacheModeCA;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return all.maxDynamicSharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return all.preferredShmemCarveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return all.clusterDimMustBeSet;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return all.requiredClusterWidth;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return all.requiredClusterHeight;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return all.requiredClusterDepth;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      return all.nonPortableClusterSizeAllowed;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      return all.clusterSchedulingPolicyPreference;
    default:
      return std::nullopt;
  }
}

void GetFunctionAttribute(Device& device, int* value, CUfunction_attribute which,
                          const void* function) {
  const auto known = AttributeIn(AttributesOf(device.KernelAt(function), device.chip()), which);
  Require(known.has_value());
  Put(value, *known);
}

void GetKernelAttribute(Device& device, int* value, CUfunction_attribute which, CUkernel kernel,
                        CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  GetFunctionAttribute(device, value, which, kernel);
}

constexpr auto kSetKernelAttribute = [](Device& device, CUfunction_attribute which, int value,
                                        CUkernel kernel, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  WARPCHECK_RUNTIME(cudaFuncSetAttribute)(device, kernel, which, value);
};

void FunctionOfKernel(Device& device, CUfunction* function, CUkernel kernel) {
  device.KernelAt(kernel);  // Refuses an unknown handle.
  Put(function, AsArgument<CUfunction>(kernel));
}

void LoadFunction(Device& device, CUfunction function) { device.KernelAt(function); }

void GetLoadingState(Device& device, CUfunctionLoadingState* state, CUfunction function) {
  LoadFunction(device, function);
  Put(state, CU_FUNCTION_LOADING_STATE_LOADED);
}

// Finds the largest block with which a multiprocessor holds the most threads.
constexpr auto kBestBlockSize = [](Device& device, int* fewest_blocks, int* best_threads,
                                   CUfunction function, CUoccupancyB2DSize shared_bytes_of,
                                   std::size_t shared_bytes, int limit, auto... /*flags*/) {
  constexpr int kWarp = 32;
  Require(limit >= 0);
  const LoadedKernel& loaded = device.KernelAt(function);
  int most = AttributesOf(loaded, device.chip()).maxThreadsPerBlock;
  if (limit != 0) most = std::min(most, limit);
  int best_size = 0;
  int best_blocks = 0;
  for (int threads = most; threads > 0; threads = (threads - 1) / kWarp * kWarp) {
    const std::size_t bytes = shared_bytes_of != nullptr ? shared_bytes_of(threads) : shared_bytes;
    const int blocks = ResidentBlocks(loaded, device.architecture(), threads, bytes);
    if (blocks * threads <= best_blocks * best_size) continue;
    best_size = threads;
    best_blocks = blocks;
  }
  Put(fewest_blocks, best_blocks * device.chip().sm_count);
  Put(best_threads, best_size);
};

void ActiveClusters(Device& device, int* count, CUfunction function, const CUlaunchConfig* config) {
  const cudaLaunchConfig_t same = ToRuntimeLaunch(config);
  WARPCHECK_RUNTIME(cudaOccupancyMaxActiveClusters)(device, count, function, &same);
}

void LargestCluster(Device& device, int* size, CUfunction function, const CUlaunchConfig* config) {
  const cudaLaunchConfig_t same = ToRuntimeLaunch(config);
  WARPCHECK_RUNTIME(cudaOccupancyMaxPotentialClusterSize)(device, size, function, &same);
}

#if CUDART_VERSION >= 12080
void SetAttributeForDevice(Device& device, cudaKernel_t kernel, cudaFuncAttribute which, int value,
                           int ordinal) {
  kSetKernelAttribute(device, AsArgument<CUfunction_attribute>(which), value, kernel, ordinal);
}
#endif

}  // namespace

std::vector<EntryPoint> FunctionCalls() {
  return {
      WARPCHECK_SERVE(cuLaunchKernel, LaunchPlain),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLaunchKernelEx, LaunchConfigured),
      WARPCHECK_SERVE(cuLaunchCooperativeKernel, LaunchCooperative),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuFuncGetAttribute, GetFunctionAttribute),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuFuncSetAttribute, cudaFuncSetAttribute),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuFuncGetName, cudaFuncGetName),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuFuncGetParamInfo, cudaFuncGetParamInfo),
      WARPCHECK_SERVE(cuFuncLoad, LoadFunction),
      WARPCHECK_SERVE(cuFuncIsLoaded, GetLoadingState),
      WARPCHECK_SERVE(cuFuncSetCacheConfig, kIgnore),
      WARPCHECK_SERVE(cuFuncSetSharedMemConfig, kIgnore),
      WARPCHECK_SERVE(cuKernelGetFunction, FunctionOfKernel),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuKernelGetAttribute, GetKernelAttribute),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuKernelSetAttribute, kSetKernelAttribute),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuKernelGetName, cudaFuncGetName),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuKernelGetParamInfo, cudaFuncGetParamInfo),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuKernelSetCacheConfig, kIgnore),
#if CUDART_VERSION >= 12080
      WARPCHECK_SERVE(cudaKernelSetAttributeForDevice, SetAttributeForDevice),
#endif
      WARPCHECK_FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessor,
                        cudaOccupancyMaxActiveBlocksPerMultiprocessor),
      WARPCHECK_FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                        cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
      WARPCHECK_FORWARD(cuOccupancyAvailableDynamicSMemPerBlock,
                        cudaOccupancyAvailableDynamicSMemPerBlock),
      WARPCHECK_SERVE(cuOccupancyMaxPotentialBlockSize, kBestBlockSize),
      WARPCHECK_SERVE(cuOccupancyMaxPotentialBlockSizeWithFlags, kBestBlockSize),
      WARPCHECK_SERVE(cuOccupancyMaxActiveClusters, ActiveClusters),
      WARPCHECK_SERVE(cuOccupancyMaxPotentialClusterSize, LargestCluster),
  };
}

}  // namespace warpcheck::internal::model
