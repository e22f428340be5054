#include "gpu/driver/launches.h"

#include <cstring>
#include <optional>
#include <span>

namespace warpcheck::internal::gpu {
namespace {

constexpr std::string_view kIdentifyKernel = "identify a launched kernel";

// A launch can be counted without what the functions below tell. So they give nothing where the
// driver fails, and the measurement goes on.

std::optional<double> Occupancy(const Driver& driver, CUfunction function,
                                const LaunchShape& shape) {
  CUdevice device = 0;
  int most_threads = 0;
  int blocks = 0;
  if (driver.cuCtxGetDevice(&device) != CUDA_SUCCESS ||
      driver.cuDeviceGetAttribute(&most_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                                  device) != CUDA_SUCCESS ||
      driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
          &blocks, function, static_cast<int>(shape.threads_per_block),
          shape.dynamic_shared_bytes) != CUDA_SUCCESS ||
      blocks == 0) {
    return std::nullopt;
  }
  const std::uint64_t warps = blocks * ((shape.threads_per_block + 31) / 32);
  return 100.0 * static_cast<double>(warps) * 32 / most_threads;
}

// The buffer of arguments that `extra` names. It is empty if there is none.
std::span<const std::byte> PackedArguments(void** extra) {
  const std::byte* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<std::size_t*>(extra[1]);
  }
  return {buffer, buffer == nullptr ? 0 : bytes};
}

// Unlike cuPointerGetAttribute, this call succeeds for a number that is no pointer at all.
std::optional<bool> PointsToHost(const Driver& driver, const void* argument) {
  CUdeviceptr pointer = 0;
  std::memcpy(&pointer, argument, sizeof pointer);
  if (pointer == 0) return false;
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  CU_POINTER_ATTRIBUTE_IS_MANAGED};
  unsigned type = 0;
  unsigned is_managed = 0;
  void* answers[] = {&type, &is_managed};
  const CUresult status = driver.cuPointerGetAttributes(2, wanted, answers, pointer);
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_INVALID_VALUE) return std::nullopt;
  return type == CU_MEMORYTYPE_HOST && is_managed == 0;
}

// Only an argument of a pointer's size is taken for one. The padding of a larger struct may hold
// any stale address.
std::optional<std::uint64_t> HostArguments(const Driver& driver, CUfunction function,
                                           const LaunchShape& shape) {
  const std::span<const std::byte> packed = PackedArguments(shape.extra);
  std::uint64_t count = 0;
  for (std::size_t index = 0;; ++index) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult status = driver.cuFuncGetParamInfo(function, index, &offset, &size);
    if (status == CUDA_ERROR_INVALID_VALUE) return count;  // That was the last.
    if (status != CUDA_SUCCESS || size == 0) return std::nullopt;
    if (size != sizeof(CUdeviceptr)) continue;
    const void* argument = offset + size <= packed.size() ? &packed[offset] : nullptr;
    if (shape.arguments != nullptr) argument = shape.arguments[index];
    if (argument == nullptr) return std::nullopt;
    const std::optional<bool> is_on_host = PointsToHost(driver, argument);
    if (!is_on_host) return std::nullopt;
    if (*is_on_host) ++count;
  }
}

}  // namespace

bool IsCapturing(const Driver& driver, CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUfunction AsFunction(const Driver& driver, CUfunction function) {
  const char* symbol = nullptr;
  if (driver.cuFuncGetName(&symbol, function) == CUDA_SUCCESS) return function;
  Check(driver, driver.cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(function)),
        kIdentifyKernel);
  return function;
}

std::uint64_t FunctionAttribute(const Driver& driver, CUfunction function,
                                CUfunction_attribute which) {
  int value = 0;
  Check(driver, driver.cuFuncGetAttribute(&value, which, function), kIdentifyKernel);
  return static_cast<std::uint64_t>(value);
}

void AddLaunch(const Driver& driver, const LaunchShape& shape, bool in_graph, Launches& launches) {
  CUfunction function = AsFunction(driver, shape.function);
  const char* symbol = nullptr;
  Check(driver, driver.cuFuncGetName(&symbol, function), kIdentifyKernel);
  launches[symbol] +=
      {.launches = 1,
       .warps = shape.blocks * ((shape.threads_per_block + 31) / 32),
       .registers_per_thread = FunctionAttribute(driver, function, CU_FUNC_ATTRIBUTE_NUM_REGS),
       .shared_bytes_per_block =
           FunctionAttribute(driver, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) +
           shape.dynamic_shared_bytes,
       .in_graph = in_graph,
       .may_size_itself = shape.threads_per_block == 1,
       .blocks = shape.blocks,
       .occupancy = Occupancy(driver, function, shape),
       .threads_per_block = shape.threads_per_block,
       .host_memory_arguments = HostArguments(driver, function, shape)};
}

}  // namespace warpcheck::internal::gpu
