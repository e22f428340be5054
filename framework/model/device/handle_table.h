// Gives out the opaque handles of streams, events and graphs.

#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "model/device/faults.h"

namespace warpcheck::internal::model {

// Owns objects that a program knows by handle. A handle is a number that is never used again, so
// one that is stale or made up is refused rather than followed.
template <typename Object, typename Handle>
class HandleTable {
 public:
  Handle Add(Object object) {
    const auto handle = reinterpret_cast<Handle>(next_ += sizeof(void*));
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  // Returns null for an unknown handle, where the next two refuse the call.
  Object* Find(Handle handle) {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : &found->second;
  }

  Object& operator[](Handle handle) {
    Object* object = Find(handle);
    Require(object != nullptr, cudaErrorInvalidResourceHandle);
    return *object;
  }

  void Remove(Handle handle) {
    Require(objects_.erase(handle) == 1, cudaErrorInvalidResourceHandle);
  }
  void Clear() { objects_.clear(); }
  std::size_t size() const { return objects_.size(); }

 private:
  std::uintptr_t next_ = 0x1000;  // Above cudaStreamLegacy and cudaStreamPerThread.
  std::unordered_map<Handle, Object> objects_;
};

}  // namespace warpcheck::internal::model
