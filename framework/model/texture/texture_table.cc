#include "model/texture/texture_table.h"

#include <utility>

namespace warpcheck::internal::model {

U64 TextureTable::Add(Texture texture) {
  textures_.emplace(++last_handle_, std::move(texture));
  return last_handle_;
}

const Texture* TextureTable::Find(U64 handle) const {
  const auto found = textures_.find(handle);
  return found == textures_.end() ? nullptr : &found->second;
}

}  // namespace warpcheck::internal::model
