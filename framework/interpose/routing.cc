#include "interpose/routing.h"

#include <cstdio>
#include <mutex>
#include <string_view>

#include <driver_types.h>

#include <warpcheck/error.h>

#include "interpose/driver_lookup.h"
#include "interpose/real_libraries.h"
#include "measure/backend_choice.h"
#include "measure/driver_watch.h"
#include "model/api/entry_points.h"

namespace warpcheck::internal::interpose {
namespace {

template <typename Function>
Route To(Function* function) {
  return {reinterpret_cast<void*>(function)};
}

// Stands in for a function that cannot be found. In the runtime, the driver and cuBLAS alike, any
// status but zero is a failure.
int Fail() { return cudaErrorSharedObjectSymbolNotFound; }

Route ToRealLibrary(const char* name) {
  if (void* function = RealFunction(name)) return {function};
  std::fprintf(stderr, "warpcheck: Could not find %s in %s. Add its folder to LD_LIBRARY_PATH.\n",
               name, LibraryOf(name).c_str());
  return To(Fail);
}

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

// With a bad setting, calls go to the model too: it meets the same Error, and can report it.
bool GoesToModel() {
  try {
    return ChosenBackendSpec().runs_on_host;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Route RouteOf(const char* name) noexcept {
  const std::string_view text = name;
  if (text.starts_with("__cudaRegister")) {
    void* function = RealFunction(name);
    return function != nullptr ? Route{function} : To(Fail);
  }
  if (text == kErrorName) return To(DescribeStatus<kErrorName>);
  if (text == kErrorString) return To(DescribeStatus<kErrorString>);
  if (OwnDriverUse::IsActive()) return {.target = ToRealLibrary(name).target, .is_final = false};

  if (GoesToModel()) {
    for (const auto table : {model::ApiEntryPoints, LookupEntryPoints}) {
      if (void* function = table().Find(text)) return {function};
    }
    return {.target = model::RefuseEntryPoint(text), .is_final = false};
  }
  // CUPTI has to see graphs being made, even before main(). Its own threads may call the driver.
  if (LibraryOf(name) != kDriverLibrary) {
    static std::once_flag prepared;
    std::call_once(prepared, [] {
      const OwnDriverUse own;
      PrepareBackend();
    });
  }
  return ToRealLibrary(name);
}

}  // namespace warpcheck::internal::interpose
