#include "cli/run/scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::cli {

ScratchFolder::ScratchFolder() {
  const char* named = std::getenv("TMPDIR");
  const std::filesystem::path parent = named != nullptr && *named != '\0' ? named : "/tmp";
  std::string name = std::filesystem::absolute(parent / "warpcheck-XXXXXX").lexically_normal();
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(fmt::format("Could not make a folder in {}: {}. Set TMPDIR to another.",
                            parent.string(), std::strerror(errno)));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpcheck::internal::cli
