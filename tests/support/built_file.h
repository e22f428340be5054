// Finds what the build has put beside a test. A path in a macro would do too, but would keep the
// sanitizers' builds from sharing the test's objects through the compiler cache.

#pragma once

#include <filesystem>
#include <string>

namespace warpcheck::test {

inline std::string BuiltFile(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace warpcheck::test
