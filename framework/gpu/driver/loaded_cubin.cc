#include "gpu/driver/loaded_cubin.h"

#include <algorithm>
#include <utility>

#include "binary/machine_code.h"

namespace warpcheck::internal::gpu {
namespace {

std::set<std::string> Reachable(std::string_view start,
                                std::initializer_list<const Cubin::CallGraph*> graphs) {
  std::set<std::string> callees;
  for (std::vector<std::string_view> callers = {start}; !callers.empty();) {
    const std::string_view caller = callers.back();
    callers.pop_back();
    for (const Cubin::CallGraph* graph : graphs) {
      const auto calls = graph->find(caller);
      if (calls == graph->end()) continue;
      for (const std::string& callee : calls->second) {
        if (callees.insert(callee).second) callers.push_back(callee);
      }
    }
  }
  return callees;
}

}  // namespace

LoadedCubin::LoadedCubin(std::string bytes) : bytes_(std::move(bytes)) {
  is_debug_build_ = !tables_.Section(".debug_info").empty();
  kernels_ = tables_.Kernels();
  calls_ = tables_.ReadCalls();
}

std::set<std::string> LoadedCubin::Callees(std::string_view kernel) const {
  return Reachable(kernel, {&calls_.direct});
}

std::set<std::string> LoadedCubin::PossibleCallees(std::string_view kernel) const {
  return Reachable(kernel, {&calls_.direct, &calls_.through_pointers});
}

std::set<std::string> LoadedCubin::OutsideCallees(std::string_view function) const {
  return Reachable(function, {&calls_.outside});
}

bool LoadedCubin::ReadsConstants(std::string_view kernel) const {
  const auto reads = [&](std::string_view function) {
    return FunctionText(tables_, function).ReadsConstantVariable();
  };
  return reads(kernel) || std::ranges::any_of(Callees(kernel), reads);
}

Stack LoadedCubin::Lookup(std::string_view function, std::uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  if (!stacks_) stacks_.emplace(tables_);
  return stacks_->Find(function, offset);
}

Stack StackOf(std::shared_ptr<const LoadedCubin> cubin, std::string function,
              std::uint64_t offset) {
  return Stack([cubin = std::move(cubin), function = std::move(function), offset] {
    return cubin->Lookup(function, offset);
  });
}

void CubinStore::Add(std::uint64_t id, Bytes cubin) {
  const std::lock_guard lock(mutex_);
  if (stored_.contains(id)) return;
  stored_.emplace(id, Stored{.cubin = std::make_shared<const LoadedCubin>(std::string(cubin))});
}

void CubinStore::Remove(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  stored_.erase(id);
}

std::shared_ptr<const LoadedCubin> CubinStore::Find(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto stored = stored_.find(id);
  return stored == stored_.end() ? nullptr : stored->second.cubin;
}

void CubinStore::KeepLoaded() {
  const std::lock_guard lock(mutex_);
  kept_.insert(stored_.begin(), stored_.end());
}

bool CubinStore::ShareCallee(std::string_view kernel, std::string_view other) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(stored_, [&](const auto& stored) {
    const LoadedCubin& cubin = *stored.second.cubin;
    const std::set<std::string> ours = cubin.Callees(kernel);
    return !ours.empty() && std::ranges::any_of(cubin.Callees(other), [&](const auto& callee) {
      return ours.contains(callee);
    });
  });
}

CubinsByChecksum CubinStore::ByChecksum(
    const std::function<std::uint32_t(Bytes cubin)>& checksum_of) {
  const std::lock_guard lock(mutex_);
  CubinsByChecksum cubins;
  for (auto* store : {&stored_, &kept_}) {
    for (auto& [id, stored] : *store) {
      if (!stored.checksum) stored.checksum = checksum_of(stored.cubin->bytes());
      cubins.emplace(*stored.checksum, stored.cubin);
    }
  }
  kept_.clear();
  return cubins;
}

}  // namespace warpcheck::internal::gpu
