#include "interpose/routing.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <driver_types.h>

#include <warpcheck/error.h>

#include "binary/fat_binary.h"
#include "binary/registry.h"
#include "interpose/driver_lookup.h"
#include "interpose/real_libraries.h"
#include "interpose/status_names.h"
#include "measure/backend_choice.h"
#include "measure/driver_watch.h"
#include "model/api/entry_points.h"
#include "model/driver_api/table.h"
#include "source/source_tree.h"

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

// With a bad setting, calls go to the model too: it meets the same Error, and can report it.
bool GoesToModel() {
  try {
    return ChosenBackendSpec().runs_on_host;
  } catch (const Error&) {
    return true;
  }
}

bool MustStartFirst() { return ChosenBackendSpec().must_start_first; }

void PrepareOnce() {
  static std::once_flag prepared;
  std::call_once(prepared, PrepareBackend);
}

bool LoadsDeviceCode(std::string_view function) {
  return function.starts_with("cuModuleLoad") || function.starts_with("cuLibraryLoad") ||
         function.starts_with("cudaLibraryLoad");
}

// Whether the program's own device code names a source file, in its PTX or in its line tables. The
// folder is left out, since the code may come from another checkout.
bool IsBuiltIn(const std::string& path) {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  try {
    for (const Registry::Binary& binary : Registry::Process().Binaries()) {
      for (const std::vector<FatBinaryEntry>& file : ParseWrapper(binary.wrapper)) {
        for (const FatBinaryEntry& entry : file) {
          if (entry.payload.find(name) != Bytes::npos) return true;
        }
      }
    }
    return false;
  } catch (const Error&) {
    return true;
  }
}

// Opens libwarpcheck itself, in which dlsym finds every function of the driver.
void* OpenModelAsDriver(const char*, int) {
  Dl_info ignored{};
  link_map* self = nullptr;
  dladdr1(reinterpret_cast<void*>(&OpenModelAsDriver), &ignored, reinterpret_cast<void**>(&self),
          RTLD_DL_LINKMAP);
  return dlopen(self->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

// False while the initialisers of other libraries run ahead of ours.
bool is_ready = false;
[[gnu::constructor]] void BecomeReady() { is_ready = true; }

}  // namespace

void* RouteOfLoad(const char* file) noexcept {
  if (IsForeignDriverLoad(file)) {
    if (!is_ready) {
      NoteBypass();  // No backend can be chosen yet, and the caller may keep the real driver.
    } else if (GoesToModel()) {
      return To(OpenModelAsDriver).target;
    } else if (MustStartFirst()) {
      PrepareOnce();
    }
  }
  return dlsym(RTLD_NEXT, "dlopen");
}

Route RouteOf(const char* name) noexcept {
  const std::string_view text = name;
  if (text.starts_with("__cudaRegister")) {
    void* function = RealFunction(name);
    return function != nullptr ? Route{function} : To(Fail);
  }
  if (void* function = FindRuntimeDescriber(text)) return {function};
  if (OwnDriverUse::IsActive()) return {.target = ToRealLibrary(name).target, .is_final = false};

  if (LoadsDeviceCode(text)) NoteRunTimeCode(IsBuiltIn);
  if (GoesToModel()) {
    for (const auto table : {model::ApiEntryPoints, model::DriverEntryPoints, LookupEntryPoints}) {
      if (void* function = table().Find(text)) return {function};
    }
    if (void* function = FindDriverDescriber(text)) return {function};
    return {.target = model::RefuseEntryPoint(text), .is_final = false};
  }
  // A backend on a GPU has to see graphs being made, even before main(). CUPTI's own threads may
  // call the driver, so its functions don't count.
  if (LibraryOf(name) != kDriverLibrary || (text == "cuInit" && MustStartFirst())) PrepareOnce();
  return ToRealLibrary(name);
}

}  // namespace warpcheck::internal::interpose
