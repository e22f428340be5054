#include "model/device/recording.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/backend.h"

namespace warpcheck::internal::model {
namespace {

const MemoryRules& RulesOf(Device& device) {
  const auto lock = device.Lock();
  return *device.architecture().rules;
}

// Modules that are loaded at run time may have kernels of one name. As on a GPU, they count as one.
std::vector<KernelInfo> MergeNamesakes(const std::vector<KernelInfo>& kernels) {
  std::vector<KernelInfo> merged;
  for (const KernelInfo& kernel : kernels) {
    const auto same = std::ranges::find(merged, kernel.symbol, &KernelInfo::symbol);
    if (same == merged.end()) {
      merged.push_back(kernel);
      continue;
    }
    same->launches += kernel.launches;
    same->registers_per_thread =
        same->registers_per_thread && kernel.registers_per_thread
            ? std::max(same->registers_per_thread, kernel.registers_per_thread)
            : std::nullopt;
    same->shared_bytes_per_block =
        std::max(same->shared_bytes_per_block, kernel.shared_bytes_per_block);
    same->spilled_bytes = std::max(same->spilled_bytes, kernel.spilled_bytes);
    same->reads_constants = std::max(same->reads_constants, kernel.reads_constants);
  }
  return merged;
}

}  // namespace

Recording::Recording(Device& device) : device_(device), rules_(RulesOf(device)) {
  const auto lock = device_.Lock();
  device_.recording = this;
}

Recording::~Recording() {
  const auto lock = device_.Lock();
  device_.recording = nullptr;
}

void Recording::AddSpills(const LoadedKernel& loaded, Space space,
                          std::optional<std::uint64_t> bytes, std::string_view spills) {
  const std::string cause =
      bytes ? fmt::format("{} bytes of {}, which PTX does not show", *bytes, spills)
            : fmt::format("any {}, which ptxas (looked for on PATH) could not rule out", spills);
  for (const Kind kind : {Kind::kLoad, Kind::kStore}) {
    measurement_.gaps.push_back(
        {.kernel = loaded.name, .space = space, .kind = kind, .cause = cause});
  }
}

void Recording::AddKernel(const LoadedKernel& loaded) {
  const RegisterUse& use = loaded.binary->RegisterUseOf(loaded);
  kernels_.push_back(&loaded);
  KernelInfo& kernel = measurement_.kernels.emplace_back();
  kernel.name = loaded.name;
  kernel.symbol = loaded.kernel->symbol;
  kernel.registers_per_thread = use.registers;
  kernel.reads_constants = loaded.kernel->reads_constants;
  SitePricer& pricer = pricers_.emplace_back(loaded.name, rules_);
  if (use.has_no_stack) pricer.IgnoreLocalMemory();
  if (use.spilled_bytes != 0) {
    kernel.spilled_bytes = use.spilled_bytes;
    AddSpills(loaded, Space::kLocal, use.spilled_bytes, "register spills");
  }
  if (use.shared_spill_bytes != 0) {
    AddSpills(loaded, Space::kShared, use.shared_spill_bytes, "register spills to shared memory");
  }
  if (loaded.binary->is_debug()) measurement_.warnings = {std::string(kDebugBuildWarning)};
}

std::vector<RequestReceiver*> Recording::Add(const LoadedKernel& loaded, const Launch& launch) {
  const std::size_t index = std::ranges::find(kernels_, &loaded) - kernels_.begin();
  if (index == kernels_.size()) AddKernel(loaded);
  KernelInfo& kernel = measurement_.kernels[index];
  ++kernel.launches;
  const std::uint64_t static_bytes =
      loaded.kernel->static_shared_bytes +
      loaded.binary->RegisterUseOf(loaded).shared_spill_bytes.value_or(0);
  kernel.shared_bytes_per_block = std::max<std::uint64_t>(
      kernel.shared_bytes_per_block.value_or(0), static_bytes + launch.dynamic_shared_bytes);
  return {&pricers_[index]};
}

Measurement Recording::Result() const {
  const auto lock = device_.Lock();
  Measurement result = measurement_;
  result.origin = device_.origin();
  result.kernels = MergeNamesakes(result.kernels);
  for (const SitePricer& pricer : pricers_) {
    std::ranges::move(pricer.Sites(), std::back_inserter(result.sites));
    std::ranges::move(pricer.Gaps(), std::back_inserter(result.gaps));
  }
  return result;
}

std::uint64_t Recording::bank_reads() const {
  std::uint64_t reads = 0;
  for (const SitePricer& pricer : pricers_) reads += pricer.bank_reads();
  return reads;
}

}  // namespace warpcheck::internal::model
