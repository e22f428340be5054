// A private temporary folder.

#pragma once

#include <filesystem>

namespace warpcheck::internal::cli {

// Makes the folder, or throws an Error. It goes, with all that is in it, when this object does.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpcheck::internal::cli
