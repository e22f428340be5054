#include "model/device/recording.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/profile_filters.h"
#include "model/device/properties.h"

namespace warpcheck::internal::model {
namespace {

const MemoryRules& RulesOf(Device& device) {
  const auto lock = device.Lock();
  return *device.architecture().rules;
}

// A kernel has the occupancy of its launch with the most warps, and the lowest among equals.
void KeepLargest(const KernelInfo& launch, KernelInfo& largest) {
  const bool is_lower = launch.theoretical_occupancy < largest.theoretical_occupancy;
  if (launch.warps > largest.warps || (launch.warps == largest.warps && is_lower)) largest = launch;
}

// Adds further launches of a kernel.
void AddLaunches(const KernelInfo& more, KernelInfo& kernel) {
  kernel.launches += more.launches;
  kernel.shared_bytes_per_block =
      std::max(kernel.shared_bytes_per_block, more.shared_bytes_per_block);
  for (const auto count :
       {&KernelInfo::blocks, &KernelInfo::warps, &KernelInfo::host_memory_arguments}) {
    kernel.*count = (kernel.*count).value_or(0) + (more.*count).value();
  }
}

// Only an argument of a pointer's size is taken for one, as on a GPU.
std::uint64_t CountHostArguments(const Allocations& memory, const Kernel& kernel,
                                 const Launch& launch) {
  return std::ranges::count_if(kernel.parameters, [&](const Parameter& parameter) {
    void* pointer = nullptr;
    if (parameter.size != sizeof pointer) return false;
    std::memcpy(static_cast<void*>(&pointer), &launch.parameters[parameter.offset], sizeof pointer);
    const std::optional<Allocation> allocation = memory.Containing(pointer);
    return allocation && IsOnHost(allocation->kind);
  });
}

// Modules that are loaded at run time may have kernels of one name. As on a GPU, they count as one.
std::vector<KernelInfo> MergeNamesakes(const std::vector<KernelInfo>& kernels) {
  std::vector<KernelInfo> merged;
  std::map<std::string_view, std::size_t> places;
  for (const KernelInfo& kernel : kernels) {
    const auto [place, is_first] = places.try_emplace(kernel.symbol, merged.size());
    if (is_first) {
      merged.push_back(kernel);
      continue;
    }
    KernelInfo* const same = &merged[place->second];
    AddLaunches(kernel, *same);
    same->registers_per_thread =
        same->registers_per_thread && kernel.registers_per_thread
            ? std::max(same->registers_per_thread, kernel.registers_per_thread)
            : std::nullopt;
    same->spilled_bytes = std::max(same->spilled_bytes, kernel.spilled_bytes);
    same->reads_constants = std::max(same->reads_constants, kernel.reads_constants);
  }
  return merged;
}

}  // namespace

Recording::Recording(Device& device, Footprints* footprints, SimulatedCaches* caches)
    : device_(device), rules_(RulesOf(device)), footprints_(footprints), caches_(caches) {
  rules_.bank_reads = nullptr;
}

void Recording::CountBankReads() { rules_ = RulesOf(device_); }

void Recording::AddSpills(const LoadedKernel& loaded, Space space,
                          std::optional<std::uint64_t> bytes, std::string_view spills) {
  const std::string cause =
      bytes ? fmt::format("{} bytes of {}, which PTX does not show", *bytes, spills)
            : fmt::format("any {}, which ptxas (looked for on PATH) could not rule out", spills);
  for (const Kind kind : {Kind::kLoad, Kind::kStore}) {
    measurement_.gaps.push_back(  // Result() puts the kernel's name for its symbol.
        {.kernel = loaded.kernel->symbol, .space = space, .kind = kind, .cause = cause});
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
  if (footprints_ != nullptr) footprint_receivers_.emplace_back(*footprints_, pricer, rules_);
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
  const std::uint64_t static_bytes =
      loaded.kernel->static_shared_bytes +
      loaded.binary->RegisterUseOf(loaded).shared_spill_bytes.value_or(0);
  const std::uint64_t threads = Volume(launch.block);
  const KernelInfo one{
      .launches = 1,
      .shared_bytes_per_block = static_bytes + launch.dynamic_shared_bytes,
      .blocks = Volume(launch.grid),
      .warps = Volume(launch.grid) * ((threads + kLanes - 1) / kLanes),
      .theoretical_occupancy = OccupancyOf(loaded, device_.architecture(), launch),
      .threads_per_block = threads,
      .host_memory_arguments = CountHostArguments(device_.memory, *loaded.kernel, launch)};
  AddLaunches(one, measurement_.kernels[index]);
  KeepLargest(one, largest_launches_[measurement_.kernels[index].symbol]);
  pricers_[index].SetHostMemory(device_.memory.HostRanges());
  std::vector<RequestReceiver*> receivers = {&pricers_[index]};
  if (footprints_ != nullptr) {
    footprint_receivers_[index].SetHostMemory(device_.memory.HostRanges());
    receivers.front() = &footprint_receivers_[index];
  }
  if (RequestReceiver* caches = caches_ != nullptr ? caches_->Add(loaded, launch) : nullptr)
    receivers.push_back(caches);
  return receivers;
}

Measurement Recording::Result() const {
  const auto lock = device_.Lock();
  Measurement result = measurement_;
  result.origin = device_.origin();
  result.kernels = MergeNamesakes(result.kernels);
  std::vector<std::string> symbols(result.kernels.size());
  std::ranges::transform(result.kernels, symbols.begin(), &KernelInfo::symbol);
  const auto names = DistinctKernelNames(symbols);
  for (KernelInfo& kernel : result.kernels) {
    kernel.name = names.at(kernel.symbol);
    const auto largest = largest_launches_.find(kernel.symbol);
    if (largest == largest_launches_.end()) continue;
    kernel.theoretical_occupancy = largest->second.theoretical_occupancy;
    kernel.threads_per_block = largest->second.threads_per_block;
  }
  for (Gap& spill : result.gaps) spill.kernel = names.at(spill.kernel);
  if (footprints_ != nullptr) result.buffers.resize(footprints_->buffers().size());
  for (std::size_t i = 0; i < pricers_.size(); ++i) {
    const auto append = [&](auto found, auto& all) {
      for (auto& each : found) each.kernel = names.at(measurement_.kernels[i].symbol);
      std::ranges::move(found, std::back_inserter(all));
    };
    append(pricers_[i].Sites(), result.sites);
    append(pricers_[i].Gaps(), result.gaps);
    for (std::size_t buffer = 0; buffer < result.buffers.size(); ++buffer) {
      append(footprint_receivers_[i].SitesOf(buffer), result.buffers[buffer].sites);
    }
  }
  return result;
}

std::uint64_t Recording::bank_reads() const {
  std::uint64_t reads = 0;
  for (const SitePricer& pricer : pricers_) reads += pricer.bank_reads();
  return reads;
}

Recording& PartRecordings::Current() {
  const std::string name = name_part_();
  if (const auto part = recordings_.find(name); part != recordings_.end()) return part->second;
  names_.push_back(name);
  SimulatedCaches* caches =
      cache_request_ ? &caches_.emplace_back(device_, *cache_request_) : nullptr;
  return recordings_.try_emplace(name, device_, nullptr, caches).first->second;
}

std::vector<CountedPart> PartRecordings::Results() {
  if (faulted_kernel_) {
    throw Error(fmt::format("{} faulted, so its counts are incomplete ({}).",
                            ShortKernelName(*faulted_kernel_), Describe(device_.origin())));
  }
  std::vector<CountedPart> parts;
  parts.reserve(names_.size());
  for (const std::string& name : names_) {
    const Recording& recording = recordings_.at(name);
    parts.push_back({name, recording.Result()});
    if (recording.caches() == nullptr) continue;
    // Ignored kernels have used the caches, but their own reads are left out.
    Measurement guarded = parts.back().measurement;
    RemoveKernels(guarded, device_.settings().ignore);
    recording.caches()->Complete(parts.back().measurement, guarded.kernels);
  }
  return parts;
}

std::vector<Recording*> CurrentRecordings(Device& device) {
  std::vector<Recording*> recordings;
  if (device.recording != nullptr) recordings.push_back(device.recording);
  if (device.watch != nullptr) recordings.push_back(&device.watch->Current());
  return recordings;
}

}  // namespace warpcheck::internal::model
