#include "interpose/driver_lookup.h"

#include <cstdint>
#include <cstring>
#include <vector>

#include "measure/driver_watch.h"
#include "model/api/serve.h"

namespace warpcheck::internal::interpose {
namespace {

using model::Device;
using model::Needs;
using model::Require;
using model::Served;

// NVIDIA's own libraries reach the driver's undocumented functions through this one.
constexpr std::string_view kPrivateTables = "cuGetExportTable";

// NVRTC and nvJitLink ask only for this table, through which they share the driver's cache of
// compiled code. They work without it.
constexpr unsigned char kCompilerCacheTable[] = {0xda, 0x91, 0x51, 0xd3, 0x3a, 0xe6, 0xcc, 0x41,
                                                 0xa5, 0xc0, 0x4f, 0x26, 0xd5, 0x33, 0xe3, 0x28};

CUresult RefusePrivateTable(const void** /*table*/, const CUuuid* id) {
  if (id == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (std::memcmp(id, kCompilerCacheTable, sizeof *id) != 0) NoteBypass();
  return CUDA_ERROR_NOT_SUPPORTED;
}

// The runtime's flags and results have the driver's numbers.
template <typename Result>
void LookUp(Device& device, const char* name, void** address, std::int64_t release,
            std::uint64_t flags, Result* result) {
  Require(name != nullptr && address != nullptr && release <= CUDA_VERSION &&
          flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  const bool wants_per_thread =
      flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
      (flags == CU_GET_PROC_ADDRESS_DEFAULT && device.null_stream_is_per_thread);
  // A CUDA runtime looks up all that it may need before it calls anything, and may then give up.
  if (name == kPrivateTables) NoteBypass();
  *address = nullptr;
  CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const DriverFunction& function : DriverFunctions()) {
    if (function.name != name) continue;
    const bool is_per_thread =
        function.exported_name.ends_with("_ptsz") || function.exported_name.ends_with("_ptds");
    if (function.release <= release && (wants_per_thread || !is_per_thread)) {
      *address = reinterpret_cast<void*>(function.stand_in);
    }
    found = *address != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                                : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  }
  if (result != nullptr) *result = static_cast<Result>(found);
}

// The first version has no other way to say that it found nothing.
void LookUpOrFail(Device& device, const char* name, void** address, int release,
                  std::uint64_t flags) {
  LookUp<CUdriverProcAddressQueryResult>(device, name, address, release, flags, nullptr);
  Require(*address != nullptr, CUDA_ERROR_NOT_FOUND);
}

void LookUpNewest(Device& device, const char* name, void** address, std::uint64_t flags,
                  cudaDriverEntryPointQueryResult* result) {
  LookUp(device, name, address, CUDART_VERSION, flags, result);
}

std::vector<model::EntryPoint> ListLookups() {
  return {
      model::Unchecked(kPrivateTables, RefusePrivateTable),
      Served<LookUpOrFail, CUresult(const char*, void**, int, cuuint64_t), Needs::kNothing>::Named(
          "cuGetProcAddress"),
      WARPCHECK_SERVE_NEEDING(kNothing, cuGetProcAddress, LookUp<CUdriverProcAddressQueryResult>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaGetDriverEntryPoint, LookUpNewest),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaGetDriverEntryPointByVersion,
                              LookUp<cudaDriverEntryPointQueryResult>),
  };
}

}  // namespace

const model::EntryPointTable& LookupEntryPoints() {
  static const auto& table = *new model::EntryPointTable({ListLookups});
  return table;
}

}  // namespace warpcheck::internal::interpose
