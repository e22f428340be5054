#include "model/driver_api/modules.h"

#include <utility>

#include <fmt/core.h>

#include "model/api/contexts.h"

namespace warpcheck::internal::model {

DriverModules& DriverModules::Get() {
  static auto& modules = *new DriverModules;
  return modules;
}

CUmodule DriverModules::Load(Device& device, Bytes image, JitOptions options, bool is_library,
                             std::string_view subject) {
  LoadedBinary* binary = nullptr;
  try {
    binary = &device.Adopt(LoadImage(device, image, options));
  } catch (const Error& error) {
    throw Error(fmt::format("The model cannot load {}. {}", subject, error.what()));
  }
  CUmodule handle = modules_.Add({.binary = binary, .is_library = is_library});
  for (const std::string& symbol : binary->KernelSymbols()) {
    auto* function =
        static_cast<CUfunction>(device.functions.Add({.binary = binary, .symbol = symbol}));
    modules_[handle].functions[symbol] = function;
    owners_[function] = handle;
  }
  if (!is_library) {
    Contexts::Get().RequireCurrent().at_destruction.emplace_back([this, &device, handle] {
      if (modules_.Find(handle) != nullptr) Unload(device, handle);
    });
  }
  return handle;
}

void DriverModules::Unload(Device& device, CUmodule handle) {
  for (const auto& [symbol, function] : modules_[handle].functions) {
    device.functions.Remove(function);
    owners_.erase(function);
  }
  modules_.Remove(handle);
}

CUmodule DriverModules::ModuleOf(CUfunction function) const {
  const auto found = owners_.find(function);
  return found == owners_.end() ? nullptr : found->second;
}

}  // namespace warpcheck::internal::model
