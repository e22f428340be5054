// Loading modules and libraries, and finding their kernels and variables. The runtime's
// cudaLibrary* functions are the driver's cuLibrary* under other names.

#include <optional>

#include "model/driver_api/forward.h"
#include "model/driver_api/modules.h"

namespace warpcheck::internal::model {
namespace {

constexpr std::string_view kImageInMemory = "the device code that the program gave at run time";

void LoadModuleWithOptions(Device& device, CUmodule* module, const void* image, unsigned count,
                           CUjit_option* options, void** values) {
  Require(module != nullptr);
  *module = DriverModules::Get().Load(device, ImageAt(image), JitOptions(count, options, values),
                                      /*is_library=*/false, kImageInMemory);
}

void LoadModule(Device& device, CUmodule* module, const void* image) {
  LoadModuleWithOptions(device, module, image, 0, nullptr, nullptr);
}

void LoadModuleFile(Device& device, CUmodule* module, const char* path) {
  Require(module != nullptr);
  *module = DriverModules::Get().Load(device, ReadImage(path), {}, /*is_library=*/false, path);
}

void UnloadModule(Device& device, CUmodule module) {
  Require(!DriverModules::Get()[module].is_library, CUDA_ERROR_NOT_PERMITTED);
  DriverModules::Get().Unload(device, module);
}

// A library's own options only say how long its image lasts, or concern several devices.
template <bool kFromFile>
constexpr auto kLoadLibrary = [](Device& device, CUlibrary* library, auto* source, auto* options,
                                 void** values, unsigned count, auto... /*library_options*/) {
  Require(library != nullptr);
  const JitOptions jit(count, AsArgument<CUjit_option*>(options), values);
  const auto load = [&](Bytes image, std::string_view subject) {
    return DriverModules::Get().Load(device, image, jit, /*is_library=*/true, subject);
  };
  if constexpr (kFromFile) {
    const std::string image = ReadImage(source);
    *library = AsArgument<CUlibrary>(load(image, source));
  } else {
    *library = AsArgument<CUlibrary>(load(ImageAt(source), kImageInMemory));
  }
};

void UnloadLibrary(Device& device, CUlibrary library) {
  DriverModules::Get().Unload(device, AsArgument<CUmodule>(library));
}

// Each of the functions that follow takes a module or a library.
DriverModule& ModuleAt(void* handle) { return DriverModules::Get()[static_cast<CUmodule>(handle)]; }

constexpr auto kGetFunction = []<typename Handle>(Device&, Handle* function, void* module,
                                                  const char* symbol) {
  const auto& functions = ModuleAt(module).functions;
  Require(symbol != nullptr);
  const auto found = functions.find(symbol);
  Require(found != functions.end(), CUDA_ERROR_NOT_FOUND);
  Put(function, AsArgument<Handle>(found->second));
};

void CountFunctions(Device&, unsigned* count, void* module) {
  Put(count, ModuleAt(module).functions.size());
}

constexpr auto kListFunctions = []<typename Handle>(Device&, Handle* list, unsigned room,
                                                    void* module) {
  for (const auto& [symbol, function] : ModuleAt(module).functions) {
    if (room-- == 0) return;
    Put(list++, AsArgument<Handle>(function));
  }
};

constexpr auto kGetVariable = []<typename Address>(Device&, Address* address, std::size_t* bytes,
                                                   void* module, const char* symbol) {
  LoadedBinary& binary = *ModuleAt(module).binary;
  Require(symbol != nullptr && (address != nullptr || bytes != nullptr));
  const std::optional<DeviceVariable> variable = binary.program().FindVariable(symbol);
  Require(variable.has_value(), CUDA_ERROR_NOT_FOUND);
  if (address != nullptr) *address = AsArgument<Address>(variable->address);
  if (bytes != nullptr) *bytes = variable->size;
};

void ModuleOfLibrary(Device&, CUmodule* module, CUlibrary library) {
  ModuleAt(library);  // Refuses an unknown handle.
  Put(module, AsArgument<CUmodule>(library));
}

constexpr auto kGetOwner = []<typename Handle>(Device& device, Handle* owner, void* function) {
  CUmodule module = DriverModules::Get().ModuleOf(static_cast<CUfunction>(function));
  if (module != nullptr) return Put(owner, AsArgument<Handle>(module));
  device.KernelAt(function);  // Refuses an unknown handle.
  throw Error(
      "The program asked for the module or library of a kernel that nvcc registered, which the "
      "model does not serve. Do without it, or begin the test with WARPCHECK_REQUIRE_GPU().");
};

void GetLoadingMode(Device&, CUmoduleLoadingMode* mode) { Put(mode, CU_MODULE_LAZY_LOADING); }

}  // namespace

std::vector<EntryPoint> ModuleCalls() {
  return {
      WARPCHECK_SERVE(cuModuleLoad, LoadModuleFile),
      WARPCHECK_SERVE(cuModuleLoadData, LoadModule),
      WARPCHECK_SERVE(cuModuleLoadDataEx, LoadModuleWithOptions),
      WARPCHECK_SERVE(cuModuleLoadFatBinary, LoadModule),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuModuleUnload, UnloadModule),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuModuleGetFunction, kGetFunction),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuModuleGetFunctionCount, CountFunctions),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuModuleEnumerateFunctions, kListFunctions),
      WARPCHECK_SERVE(cuModuleGetGlobal, kGetVariable),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuModuleGetLoadingMode, GetLoadingMode),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuFuncGetModule, kGetOwner),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLibraryLoadData, kLoadLibrary<false>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLibraryLoadFromFile, kLoadLibrary<true>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLibraryUnload, UnloadLibrary),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLibraryGetKernel, kGetFunction),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLibraryGetKernelCount, CountFunctions),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuLibraryEnumerateKernels, kListFunctions),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuKernelGetLibrary, kGetOwner),
      WARPCHECK_SERVE(cuLibraryGetModule, ModuleOfLibrary),
      WARPCHECK_SERVE(cuLibraryGetGlobal, kGetVariable),
      WARPCHECK_SERVE(cuLibraryGetManaged, kGetVariable),
#if CUDART_VERSION >= 12080
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaLibraryLoadData, kLoadLibrary<false>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaLibraryLoadFromFile, kLoadLibrary<true>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaLibraryUnload, UnloadLibrary),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaLibraryGetKernel, kGetFunction),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaLibraryGetKernelCount, CountFunctions),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaLibraryEnumerateKernels, kListFunctions),
      WARPCHECK_SERVE(cudaLibraryGetGlobal, kGetVariable),
      WARPCHECK_SERVE(cudaLibraryGetManaged, kGetVariable),
#endif
  };
}

}  // namespace warpcheck::internal::model
