// Which source files belong to libraries, such as CUTLASS, and not to the user. Reports fold the
// lines of libraries away. Tags are read from them all the same.

#pragma once

#include <string>

namespace warpcheck::internal {

// Whether this is a header of the toolkit or the system, or lies in a folder of libraries. Those
// are the build's -isystem folders, and the ones that warpcheck_library_folders() or
// WARPCHECK_LIBRARY_FOLDERS names. A .cu file is always the user's.
bool IsLibraryFile(const std::string& file);

// Makes IsLibraryFile true of this path. It is for results that another process saved, whose build
// is not known here.
void NoteLibraryFile(const std::string& file);

}  // namespace warpcheck::internal
