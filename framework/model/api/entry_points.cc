#include "model/api/entry_points.h"

#include <cuda.h>
#include <fmt/core.h>

#include "model/api/serve.h"

namespace warpcheck::internal::model {
namespace {

constexpr int kCublasNotSupported = 15;

int RuntimeRefusal() { return SetLastError(cudaErrorNotSupported); }
int DriverRefusal() { return CUDA_ERROR_NOT_SUPPORTED; }
int CublasRefusal() { return kCublasNotSupported; }

// Code that was built with per-thread default streams calls functions with these suffixes.
std::string_view WithoutStreamSuffix(std::string_view name) {
  const bool per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
  return per_thread ? name.substr(0, name.rfind('_')) : name;
}

cudaError_t CaughtStatus() noexcept {
  try {
    throw;
  } catch (const RefusedCall& refusal) {
    return refusal.status;
  } catch (const std::exception& error) {
    RecordFault(cudaErrorNotSupported, error.what(), Persistence::kKept);
  } catch (...) {
    RecordFault(cudaErrorNotSupported, "A host function threw an exception under the model.",
                Persistence::kKept);
  }
  return cudaErrorNotSupported;
}

}  // namespace

cudaError_t StatusOfException() noexcept { return SetLastError(CaughtStatus()); }

// The runtime has a few statuses of its own. All others have the same number in both APIs.
CUresult DriverStatusOfException() noexcept {
  switch (const cudaError_t status = CaughtStatus()) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidFilterSetting:
    case cudaErrorInvalidNormSetting:
      return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidDeviceFunction:
      return CUDA_ERROR_INVALID_HANDLE;
    default:
      return static_cast<CUresult>(status);
  }
}

void BeginRuntimeCall(Needs needs) {
  if (needs == Needs::kInitialisation) Contexts::Get().is_initialised = true;
  if (needs == Needs::kContext) Contexts::Get().UsePrimaryByDefault();
}

void BeginDriverCall(Needs needs, bool brings_context) {
  if (needs != Needs::kNothing) Contexts::Get().RequireInitialised();
  if (needs == Needs::kContext && !brings_context) Contexts::Get().RequireCurrent();
}

EntryPointTable::EntryPointTable(std::initializer_list<Family> families) {
  for (const Family family : families) {
    for (const EntryPoint& entry : family()) by_name_.emplace(entry.name, entry);
  }
}

void* EntryPointTable::Find(std::string_view name) const {
  const auto found = by_name_.find(WithoutStreamSuffix(name));
  if (found == by_name_.end()) return nullptr;
  return found->first == name ? found->second.function : found->second.per_thread_function;
}

void* EntryPointTable::BodyOf(std::string_view name) const {
  return by_name_.at(WithoutStreamSuffix(name)).body;
}

const EntryPointTable& ApiEntryPoints() {
  static const auto& table = *new EntryPointTable({
      ArrayEntryPoints,
      CaptureEntryPoints,
      CopyEntryPoints,
      CublasEntryPoints,
      DeviceEntryPoints,
      GraphEntryPoints,
      KernelEntryPoints,
      MemoryEntryPoints,
      StreamEntryPoints,
      TensorMapEntryPoints,
      TextureEntryPoints,
  });
  return table;
}

void* RefuseEntryPoint(std::string_view name) {
  std::string_view why = "the model does not serve that function";
  auto* refusal = RuntimeRefusal;
  if (name.starts_with("cublas")) {
    why = "the model cannot run cuBLAS, whose kernels have no PTX that it can read";
    refusal = CublasRefusal;
  } else if (!name.starts_with("cuda") && !name.starts_with("__cuda")) {
    refusal = DriverRefusal;
  }
  RecordFault(cudaErrorNotSupported,
              fmt::format("The program called {}, but {}. Do without it, or begin the test with "
                          "WARPCHECK_REQUIRE_GPU().",
                          WithoutStreamSuffix(name), why),
              Persistence::kKept);
  return reinterpret_cast<void*>(refusal);
}

}  // namespace warpcheck::internal::model
