// The device code that a program has loaded at run time. CUDA has two kinds: a module belongs to a
// context, and a library to none. The model has one device, so a library is a module that no
// context owns, and its kernels are that module's functions.

#pragma once

#include <map>
#include <string>

#include "model/driver_api/images.h"

namespace warpcheck::internal::model {

struct DriverModule {
  LoadedBinary* binary = nullptr;  // The Device keeps it for good, since Profiles refer to it.
  std::map<std::string, CUfunction> functions;  // By symbol.
  bool is_library = false;
};

// The process's modules. Hold the Device's lock to use it.
class DriverModules {
 public:
  static DriverModules& Get();

  // `subject` names the image in an Error. Unless it is a library, the current context owns it.
  CUmodule Load(Device& device, Bytes image, JitOptions options, bool is_library,
                std::string_view subject);
  // Its handles are refused from now on.
  void Unload(Device& device, CUmodule handle);

  DriverModule& operator[](CUmodule handle) { return modules_[handle]; }
  CUmodule ModuleOf(CUfunction function) const;

 private:
  HandleTable<DriverModule, CUmodule> modules_;
  std::map<CUfunction, CUmodule> owners_;
};

}  // namespace warpcheck::internal::model
