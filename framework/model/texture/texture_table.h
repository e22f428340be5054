// The texture and surface objects that kernels may use, by their handles.

#pragma once

#include <unordered_map>

#include "model/texture/texture.h"

namespace warpcheck::internal::model {

// A GPU gives a destroyed object's handle to the next one. Here no handle is used twice, so that a
// stale one is noticed. The table does not change during a launch, when any thread may read it.
class TextureTable {
 public:
  U64 Add(Texture texture);
  void Remove(U64 handle) { textures_.erase(handle); }
  void Clear() { textures_.clear(); }

  // Returns null for a handle that is made up, or whose object has been destroyed.
  const Texture* Find(U64 handle) const;
  bool WasEverIssued(U64 handle) const { return handle != 0 && handle <= last_handle_; }

 private:
  U64 last_handle_ = 0;
  std::unordered_map<U64, Texture> textures_;
};

}  // namespace warpcheck::internal::model
