// NVIDIA's driver API as a table of functions, which is loaded at run time.

#pragma once

#include <sys/types.h>

#include <string_view>

#include <cuda.h>

#include "gpu/driver/function_table.h"

// clang-format off
#define WARPCHECK_DRIVER_FUNCTIONS(X)                                                             \
  X(cuInit) X(cuGetErrorName) X(cuDriverGetVersion)                                               \
  X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceGetPCIBusId)           \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxSynchronize) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
  X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxGetState)          \
  X(cuMemAlloc) X(cuMemFree) X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction)         \
  X(cuLaunchKernel) X(cuStreamIsCapturing) X(cuStreamCreate) X(cuStreamDestroy)                   \
  X(cuStreamSynchronize) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemsetD8Async)             \
  X(cuKernelGetFunction) X(cuFuncGetName) X(cuFuncGetAttribute) X(cuFuncGetModule) X(cuFuncLoad)  \
  X(cuGraphClone) X(cuGraphDestroy) X(cuGraphGetNodes) X(cuGraphNodeGetType)                      \
  X(cuGraphNodeFindInClone) X(cuGraphChildGraphNodeGetGraph) X(cuGraphKernelNodeGetParams)        \
  X(cuGraphKernelNodeSetParams) X(cuGraphMemcpyNodeSetParams) X(cuGraphMemsetNodeSetParams)       \
  X(cuGraphHostNodeSetParams) X(cuGraphNodeSetParams) X(cuGraphNodeSetEnabled)                    \
  X(cuGraphInstantiateWithFlags) X(cuGraphExecDestroy) X(cuGraphNodeGetDependencies_v2)           \
  X(cuGraphKernelNodeGetAttribute) X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams)    \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuFuncGetParamInfo) X(cuPointerGetAttributes)
// clang-format on

namespace warpcheck::internal::gpu {

// The driver's functions that warpcheck calls, under their own names:
//
//   Check(driver, driver.cuCtxSynchronize(), "wait for the measured kernels");
struct Driver {
  WARPCHECK_DRIVER_FUNCTIONS(WARPCHECK_FUNCTION_POINTER)
};

// Says that the program's own cuInit has called us, and has yet to return. The functions below then
// take the driver as started, since cuInit must not be entered twice.
void NoteDriverIsStarting();

// Whether there is a driver, and a GPU that it either shows or fails to start.
bool DriverSeesGpu();

// Returns the initialised driver, which lasts as long as the process. Throws an Error if there is
// no driver, or it has no GPU.
const Driver& LoadDriver();

// Throws an Error unless this is the process that started CUDA, and not a fork of it.
void RequireSameProcess(pid_t starter);

// Unless the status is success, throws an Error: "Could not <action>: <status>. <fix>".
void Check(const Driver& driver, CUresult status, std::string_view action);

}  // namespace warpcheck::internal::gpu
