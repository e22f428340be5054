#include "model/device/properties.h"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "core/kernel_name.h"
#include "model/device/texture_limits.h"

namespace warpcheck::internal::model {
namespace {

constexpr int kWarpSize = 32;
// The model has no clock. These keep programs that divide by them running.
constexpr int kNominalClockKhz = 1'000'000;
constexpr int kNominalBusBits = 256;
// A kernel's registers, where neither its machine code nor ptxas tells. They are too few to limit
// its occupancy.
constexpr int kAssumedRegisters = 32;
// The most blocks of a cluster, without and with cudaFuncAttributeNonPortableClusterSizeAllowed.
constexpr std::uint32_t kPortableCluster = 8;
constexpr std::uint32_t kLargeCluster = 16;

}  // namespace

cudaDeviceProp PropertiesOf(const Architecture& architecture) {
  const Chip& chip = architecture.chip;
  cudaDeviceProp device = LimitsOf(chip);
  fmt::format("warpcheck model of {}", architecture.name).copy(device.name, sizeof device.name - 1);
  std::ranges::copy(kMaxBlock, device.maxThreadsDim);
  std::ranges::copy(kMaxGrid, device.maxGridSize);
  device.totalGlobalMem = static_cast<std::size_t>(chip.memory_gib) << 30;
  device.totalConstMem = std::size_t{64} * 1024;
  device.l2CacheSize = chip.l2_mib << 20;
  device.memPitch = INT_MAX;
  device.textureAlignment = device.surfaceAlignment = kPitchAlignment;
  device.texturePitchAlignment = 32;
  for (const TextureLimit& limit : TextureLimits(device)) limit.property = limit.value;
  device.memoryBusWidth = kNominalBusBits;
#if CUDART_VERSION < 13000
  device.clockRate = device.memoryClockRate = kNominalClockKhz;
#endif
  device.canMapHostMemory = device.unifiedAddressing = device.managedMemory = 1;
  device.concurrentManagedAccess = device.canUseHostPointerForRegisteredMem = 1;
  device.hostRegisterSupported = device.memoryPoolsSupported = device.cooperativeLaunch = 1;
  device.streamPrioritiesSupported = 1;
  device.globalL1CacheSupported = device.localL1CacheSupported = 1;
  device.clusterLaunch = chip.has_clusters() ? 1 : 0;
  return device;
}

std::optional<int> AttributeOf(const Architecture& architecture, cudaDeviceAttr attribute) {
  cudaDeviceProp device = PropertiesOf(architecture);
  for (const TextureLimit& limit : TextureLimits(device)) {
    if (limit.attribute == attribute) return limit.value;
  }
  const auto narrow = [](std::size_t value) { return static_cast<int>(value); };
  const std::pair<cudaDeviceAttr, int> values[] = {
      {cudaDevAttrComputeCapabilityMajor, device.major},
      {cudaDevAttrComputeCapabilityMinor, device.minor},
      {cudaDevAttrMultiProcessorCount, device.multiProcessorCount},
      {cudaDevAttrWarpSize, device.warpSize},
      {cudaDevAttrMaxThreadsPerBlock, device.maxThreadsPerBlock},
      {cudaDevAttrMaxBlockDimX, device.maxThreadsDim[0]},
      {cudaDevAttrMaxBlockDimY, device.maxThreadsDim[1]},
      {cudaDevAttrMaxBlockDimZ, device.maxThreadsDim[2]},
      {cudaDevAttrMaxGridDimX, device.maxGridSize[0]},
      {cudaDevAttrMaxGridDimY, device.maxGridSize[1]},
      {cudaDevAttrMaxGridDimZ, device.maxGridSize[2]},
      {cudaDevAttrMaxThreadsPerMultiProcessor, device.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, device.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxRegistersPerBlock, device.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, device.regsPerMultiprocessor},
      {cudaDevAttrMaxSharedMemoryPerBlock, narrow(device.sharedMemPerBlock)},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, narrow(device.sharedMemPerBlockOptin)},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, narrow(device.sharedMemPerMultiprocessor)},
      {cudaDevAttrReservedSharedMemoryPerBlock, narrow(device.reservedSharedMemPerBlock)},
      {cudaDevAttrTotalConstantMemory, narrow(device.totalConstMem)},
      {cudaDevAttrL2CacheSize, device.l2CacheSize},
      {cudaDevAttrMaxPitch, narrow(device.memPitch)},
      {cudaDevAttrTextureAlignment, narrow(device.textureAlignment)},
      {cudaDevAttrTexturePitchAlignment, narrow(device.texturePitchAlignment)},
      {cudaDevAttrSurfaceAlignment, narrow(device.surfaceAlignment)},
      {cudaDevAttrMaxTexture1DLinearWidth, kLongestTextureBuffer},
      {cudaDevAttrClockRate, kNominalClockKhz},
      {cudaDevAttrMemoryClockRate, kNominalClockKhz},
      {cudaDevAttrGlobalMemoryBusWidth, device.memoryBusWidth},
      {cudaDevAttrCanMapHostMemory, device.canMapHostMemory},
      {cudaDevAttrUnifiedAddressing, device.unifiedAddressing},
      {cudaDevAttrManagedMemory, device.managedMemory},
      {cudaDevAttrConcurrentManagedAccess, device.concurrentManagedAccess},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, device.canUseHostPointerForRegisteredMem},
      {cudaDevAttrHostRegisterSupported, device.hostRegisterSupported},
      {cudaDevAttrMemoryPoolsSupported, device.memoryPoolsSupported},
      {cudaDevAttrCooperativeLaunch, device.cooperativeLaunch},
      {cudaDevAttrStreamPrioritiesSupported, device.streamPrioritiesSupported},
      {cudaDevAttrGlobalL1CacheSupported, device.globalL1CacheSupported},
      {cudaDevAttrLocalL1CacheSupported, device.localL1CacheSupported},
      {cudaDevAttrClusterLaunch, device.clusterLaunch},
  };
  const auto* found = std::ranges::find(values, attribute, &std::pair<cudaDeviceAttr, int>::first);
  if (found != std::end(values)) return found->second;

  // Features that the device lacks, and identities that it does not have, read as zero.
  constexpr cudaDeviceAttr kAbsent[] = {cudaDevAttrAsyncEngineCount,
                                        cudaDevAttrComputeMode,
                                        cudaDevAttrComputePreemptionSupported,
                                        cudaDevAttrConcurrentKernels,
                                        cudaDevAttrDirectManagedMemAccessFromHost,
                                        cudaDevAttrEccEnabled,
                                        cudaDevAttrGpuOverlap,
                                        cudaDevAttrHostNativeAtomicSupported,
                                        cudaDevAttrIntegrated,
                                        cudaDevAttrIsMultiGpuBoard,
                                        cudaDevAttrKernelExecTimeout,
                                        cudaDevAttrMaxAccessPolicyWindowSize,
                                        cudaDevAttrMaxPersistingL2CacheSize,
                                        cudaDevAttrMemoryPoolSupportedHandleTypes,
                                        cudaDevAttrPageableMemoryAccess,
                                        cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                                        cudaDevAttrPciBusId,
                                        cudaDevAttrPciDeviceId,
                                        cudaDevAttrPciDomainId,
                                        cudaDevAttrTccDriver};
  if (std::ranges::find(kAbsent, attribute) != std::end(kAbsent)) return 0;
  return std::nullopt;
}

int ThreadsThatFit(std::uint64_t registers_per_thread) {
  // A warp's registers all come from one quarter of the register file, in multiples of 8 a thread.
  constexpr int kPartitions = 4;
  constexpr int kGranule = 8;
  const auto granules =
      std::max<int>(1, static_cast<int>((registers_per_thread + kGranule - 1) / kGranule));
  const int warps = kRegistersPerSm / kPartitions / kWarpSize / kGranule / granules * kPartitions;
  return std::min(kMaxThreadsPerBlock, warps * kWarpSize);
}

int MaxDynamicSharedBytes(const LoadedKernel& loaded) {
  const auto fixed = static_cast<int>(loaded.kernel->static_shared_bytes);
  return loaded.max_dynamic_shared_bytes.value_or(std::max(0, kDefaultSharedBytesPerBlock - fixed));
}

std::uint32_t MostBlocksInCluster(const LoadedKernel& loaded, const Chip& chip) {
  const std::uint32_t opted_limit = loaded.allows_large_clusters ? kLargeCluster : kPortableCluster;
  const std::uint32_t device_limit = chip.has_clusters() ? opted_limit : 1;
  return std::min(device_limit, loaded.kernel->max_cluster_blocks.value_or(device_limit));
}

cudaFuncAttributes AttributesOf(const LoadedKernel& loaded, const Chip& chip) {
  const Kernel& kernel = *loaded.kernel;
  const std::uint64_t registers =
      loaded.built ? loaded.built->registers
                   : loaded.binary->RegisterUseOf(loaded).registers.value_or(kAssumedRegisters);
  const std::uint64_t bound =
      Volume(kernel.required_threads.value_or(kernel.max_threads.value_or(kMaxBlock)));
  const Extent cluster = loaded.required_cluster().value_or(Extent{});
  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = kernel.static_shared_bytes;
  attributes.constSizeBytes = kernel.const_bytes;
  const bool knows_stack = loaded.built && loaded.built->stack_bytes != ThreadResources::kUnbounded;
  attributes.localSizeBytes = knows_stack ? loaded.built->stack_bytes : kernel.local_bytes;
  attributes.maxThreadsPerBlock =
      static_cast<int>(std::min<std::uint64_t>(bound, ThreadsThatFit(registers)));
  attributes.numRegs = static_cast<int>(registers);
  attributes.ptxVersion = kernel.target;
  attributes.binaryVersion = chip.capability;
  attributes.maxDynamicSharedSizeBytes = MaxDynamicSharedBytes(loaded);
  attributes.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  attributes.clusterDimMustBeSet = kernel.needs_cluster ? 1 : 0;
  attributes.requiredClusterWidth = static_cast<int>(cluster[0]);
  attributes.requiredClusterHeight = static_cast<int>(cluster[1]);
  attributes.requiredClusterDepth = static_cast<int>(cluster[2]);
  attributes.nonPortableClusterSizeAllowed = loaded.allows_large_clusters ? 1 : 0;
  return attributes;
}

int ResidentBlocks(const LoadedKernel& loaded, const Architecture& architecture, int threads,
                   std::size_t dynamic_shared_bytes) {
  const std::optional<int> blocks = BlocksThatFit(
      architecture.chip, AttributesOf(loaded, architecture.chip), threads, dynamic_shared_bytes);
  if (blocks) return *blocks;
  throw Error(fmt::format(
      "The model cannot tell the occupancy of {} on {}. Build warpcheck with a CUDA toolkit that "
      "knows that architecture.",
      ShortKernelName(loaded.name), architecture.name));
}

std::optional<double> OccupancyOf(const LoadedKernel& loaded, const Architecture& architecture,
                                  const Launch& launch) {
  const RegisterUse& use = loaded.binary->RegisterUseOf(loaded);
  if (architecture.is_old() || !use.registers) return std::nullopt;
  cudaFuncAttributes attributes = AttributesOf(loaded, architecture.chip);
  attributes.numRegs = static_cast<int>(*use.registers);
  attributes.sharedSizeBytes += use.shared_spill_bytes.value_or(0);
  const auto threads = static_cast<int>(Volume(launch.block));
  const int blocks =
      BlocksThatFit(architecture.chip, attributes, threads, launch.dynamic_shared_bytes)
          .value_or(0);
  if (blocks == 0) return std::nullopt;
  return OccupancyOfBlocks(architecture.chip, blocks, threads);
}

}  // namespace warpcheck::internal::model
