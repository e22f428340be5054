#pragma once

#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "support/files.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {

// An empty folder that lasts as long as the object.
class Folder {
 public:
  Folder() { std::filesystem::remove(anchor_.path()); }

  std::filesystem::path path() const { return std::filesystem::path(anchor_.path()).parent_path(); }
  std::string operator/(const std::string& name) const { return path() / name; }

  void Write(const std::string& name, const std::string& text) const {
    std::ofstream(path() / name) << text;
  }

  std::string Read(const std::string& name) const {
    return warpcheck::test::ContentsOf(path() / name);
  }

  std::set<std::string> Names() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
      if (!entry.is_directory()) names.insert(entry.path().lexically_relative(path()));
    }
    return names;
  }

 private:
  SourceFile anchor_{"anchor", ""};
};

}  // namespace warpcheck::internal::test
