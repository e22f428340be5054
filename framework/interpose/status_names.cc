#include "interpose/status_names.h"

#include <cuda.h>
#include <driver_types.h>

#include "interpose/real_libraries.h"
#include "measure/driver_watch.h"

namespace warpcheck::internal::interpose {
namespace {

constexpr char kErrorName[] = "cudaGetErrorName";
constexpr char kErrorString[] = "cudaGetErrorString";

// The real runtime can describe a status even with no GPU. It looks for a driver first, which must
// not be taken for a bypass of the model.
template <const char* kName>
const char* DescribeStatus(cudaError_t status) {
  static auto* const describe = Real<const char*(cudaError_t)>(kName);
  const OwnDriverUse own;
  return describe != nullptr ? describe(status) : "a status that takes libcudart to describe";
}

CUresult NameDriverStatus(CUresult status, const char** name) {
  if (name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *name = nullptr;
#define WARPCHECK_DRIVER_STATUS(each) \
  if (status == (each)) *name = #each;
#include "driver_statuses.inc"
#undef WARPCHECK_DRIVER_STATUS
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// The runtime has a description for the same number, except for the few statuses that it lacks.
CUresult DescribeDriverStatus(CUresult status, const char** text) {
  if (NameDriverStatus(status, text) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_VALUE;
  const auto same = static_cast<cudaError_t>(status);
  if (std::string_view(DescribeStatus<kErrorName>(same)).starts_with("cuda")) {
    *text = DescribeStatus<kErrorString>(same);
  }
  return CUDA_SUCCESS;
}

}  // namespace

void* FindRuntimeDescriber(std::string_view name) {
  if (name == kErrorName) return reinterpret_cast<void*>(DescribeStatus<kErrorName>);
  return name == kErrorString ? reinterpret_cast<void*>(DescribeStatus<kErrorString>) : nullptr;
}

void* FindDriverDescriber(std::string_view name) {
  if (name == "cuGetErrorName") return reinterpret_cast<void*>(NameDriverStatus);
  return name == "cuGetErrorString" ? reinterpret_cast<void*>(DescribeDriverStatus) : nullptr;
}

}  // namespace warpcheck::internal::interpose
