#include "gpu/driver/loaded_cubin.h"

#include <algorithm>
#include <utility>

namespace warpcheck::internal::gpu {

LoadedCubin::LoadedCubin(std::string bytes) : bytes_(std::move(bytes)) {
  is_debug_build_ = !tables_.Section(".debug_info").empty();
  kernels_ = tables_.Kernels();
  calls_ = tables_.Calls();
}

std::set<std::string> LoadedCubin::Callees(std::string_view kernel) const {
  std::set<std::string> callees;
  for (std::vector<std::string_view> callers = {kernel}; !callers.empty();) {
    const auto calls = calls_.find(callers.back());
    callers.pop_back();
    if (calls == calls_.end()) continue;
    for (const std::string& callee : calls->second) {
      if (callees.insert(callee).second) callers.push_back(callee);
    }
  }
  return callees;
}

Stack LoadedCubin::Lookup(std::string_view function, std::uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  if (!stacks_) stacks_.emplace(tables_);
  return stacks_->Find(function, offset);
}

void CubinStore::Add(std::uint32_t id, Bytes cubin) {
  const std::lock_guard lock(mutex_);
  if (stored_.contains(id)) return;
  stored_.emplace(id, Stored{.cubin = std::make_shared<const LoadedCubin>(std::string(cubin))});
}

void CubinStore::Remove(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  stored_.erase(id);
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
