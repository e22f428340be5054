#include "model/device/device.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/kernel_name.h"

namespace warpcheck::internal::model {
namespace {

constexpr std::uint64_t kMostMultiprocessors = 4096;

// Finds out which architectures some device code was built for.
BuiltFor SurveyBinaries(std::span<const Registry::Binary> binaries) {
  BuiltFor built;
  for (const Registry::Binary& binary : binaries) {
    for (const std::vector<FatBinaryEntry>& file : ParseWrapper(binary.wrapper)) {
      int newest = 0;
      std::optional<int> oldest_ptx;
      for (const FatBinaryEntry& entry : file) {
        newest = std::max(newest, entry.capability);
        if (entry.kind != EntryKind::kPtx || entry.is_compressed) continue;
        oldest_ptx = std::min(oldest_ptx.value_or(entry.capability), entry.capability);
      }
      // Code that the model cannot read, such as a third party's, has no say.
      if (!oldest_ptx) continue;
      built.newest = std::max(built.newest.value_or(0), newest);
      built.oldest_ptx = std::max(built.oldest_ptx, oldest_ptx);
    }
  }
  return built;
}

Architecture ChooseBySettings(const Settings& settings, const BuiltFor& built) {
  Architecture chosen = ChooseArchitecture(settings.arch, built);
  if (const auto sm_count = settings.sm_count) {
    if (*sm_count == 0 || *sm_count > kMostMultiprocessors) {
      throw Error(fmt::format(
          "WARPCHECK_SM_COUNT (or --warpcheck_sm_count) is {}. Set it to a number from 1 to {}.",
          *sm_count, kMostMultiprocessors));
    }
    chosen.chip.sm_count = static_cast<int>(*sm_count);
  }
  return chosen;
}

// Calls `load`, and adds the symbol's name to any Error from it. A Fault already names its kernel.
template <typename Load>
decltype(auto) NamingSymbolInErrors(std::string_view verb, const char* symbol, const Load& load) {
  try {
    return load();
  } catch (const Fault&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("The model cannot {} {}. {}", verb, ShortKernelName(KernelName(symbol)),
                            error.what()));
  }
}

}  // namespace

Device& Device::Get() {
  static auto& device = *new Device(ProcessSettings);
  return device;
}

Device::Device(SettingsSource settings) : settings_(std::move(settings)) {
  ChooseBySettings(settings_(), {});  // It throws for a bad one.
}

const Architecture& Device::architecture() {
  if (!architecture_is_fixed_) {
    const BuiltFor built = SurveyBinaries(Registry::Process().Binaries());
    architecture_ = ChooseBySettings(settings_(), built);
    architecture_is_fixed_ = built.newest.has_value();
  }
  return *architecture_;
}

Origin Device::origin() {
  return {.backend = "model",
          .arch = std::string(architecture().name),
          .sm_count = chip().sm_count,
          .from_documented_rules = architecture().is_old()};
}

LoadedBinary& Device::BinaryOf(const Registry::Binary& binary) {
  auto found = binaries_.find(binary.id);
  if (found == binaries_.end()) {
    int capability = chip().capability;
    if (architecture().is_old())
      capability = SurveyBinaries({&binary, 1}).oldest_ptx.value_or(capability);
    auto loaded = std::make_unique<LoadedBinary>(binary.wrapper, capability, memory);
    found = binaries_.emplace(binary.id, std::move(loaded)).first;
  }
  return *found->second;
}

LoadedBinary& Device::Adopt(std::unique_ptr<LoadedBinary> binary) {
  architecture();
  architecture_is_fixed_ = true;
  return *adopted_.emplace_back(std::move(binary));
}

LoadedKernel& Device::KernelAt(const void* host_address) {
  if (const RunTimeKernel* kernel = functions.Find(const_cast<void*>(host_address))) {
    return NamingSymbolInErrors("run", kernel->symbol.c_str(), [&]() -> LoadedKernel& {
      return kernel->binary->KernelNamed(kernel->symbol);
    });
  }
  const std::optional<Registry::DeviceSymbol> symbol = Registry::Process().Find(host_address);
  Require(symbol.has_value(), cudaErrorInvalidDeviceFunction);
  return NamingSymbolInErrors("run", symbol->name, [&]() -> LoadedKernel& {
    return BinaryOf(symbol->binary).KernelNamed(symbol->name);
  });
}

DeviceVariable Device::VariableAt(const void* host_address) {
  const std::optional<Registry::DeviceSymbol> symbol = Registry::Process().Find(host_address);
  Require(symbol.has_value(), cudaErrorInvalidSymbol);
  return VariableOf(*symbol);
}

DeviceVariable Device::VariableOf(const Registry::DeviceSymbol& symbol) {
  return NamingSymbolInErrors("load", symbol.name,
                              [&] { return BinaryOf(symbol.binary).VariableNamed(symbol.name); });
}

bool Device::IsLegacy(cudaStream_t handle) const {
  return handle == cudaStreamLegacy || (handle == nullptr && !null_stream_is_per_thread);
}

Stream& Device::StreamOf(cudaStream_t handle) {
  if (IsLegacy(handle)) return legacy_stream_;
  const bool is_per_thread = handle == nullptr || handle == cudaStreamPerThread;
  return is_per_thread ? per_thread_streams_[std::this_thread::get_id()] : streams[handle];
}

Stream& Device::UseStream(cudaStream_t handle) {
  if (IsLegacy(handle)) captures.RequireLegacyStreamIsFree();
  return StreamOf(handle);
}

void Device::Submit(cudaStream_t handle, Graph::Node node) {
  Stream& stream = UseStream(handle);
  if (const std::shared_ptr<Capture> capture = stream.capture.lock()) {
    return capture->Add(stream, std::move(node));
  }
  RequireNoKernelFault();
  node.run();
}

void Device::Reset() {
  ClearStickyStatus();
  streams.Clear();
  per_thread_streams_.clear();
  events.Clear();
  graphs.Clear();
  executable_graphs.Clear();
  limits.clear();
  flags = 0;
  textures.Clear();
  object_descriptions.clear();
  mipmapped_arrays.Clear();
  arrays.Clear();
  heap.Clear();
  memory.FreeAtReset();
  for (auto& [id, binary] : binaries_) binary->Reset();
  for (const auto& binary : adopted_) binary->Reset();
}

void RequireNoKernelFault() {
  const cudaError_t status = StickyStatus();
  Require(status == cudaSuccess, status);
}

}  // namespace warpcheck::internal::model
