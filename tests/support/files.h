// Finds and reads the files that tests need.

#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

namespace warpcheck::test {

// The path of a file that the build has put beside the test. A path in a macro would do too, but
// would keep the sanitizers' builds from sharing the test's objects through the compiler cache.
inline std::string BuiltFile(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

inline std::string ContentsOf(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("Could not read " + path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace warpcheck::test
