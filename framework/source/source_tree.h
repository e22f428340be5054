// Ties the paths in line information to the files of this checkout. The compiler recorded where
// each file lay, and how long it was. A compiler cache may have taken the object from another
// checkout, and the file may have been edited since.

#pragma once

#include <cstdint>
#include <string>

namespace warpcheck::internal {

// Returns where a file that was compiled from this path lies now. A path in another checkout leads
// to the same file under the source root of the test's own build.
std::string LocateSource(const std::string& compiled_path);

// Remembers the size that a cubin's line table gives for a file.
void NoteCompiledSize(const std::string& compiled_path, std::uint64_t bytes);

// Notes that the program loads device code at run time. A source of such code may well be newer
// than the program, so from now on only those files are judged for which `is_built_in` is true.
void NoteRunTimeCode(bool (*is_built_in)(const std::string& file));

// Whether a file that LocateSource returned has been edited since it was compiled, going by its
// time and its size.
bool HasChangedSinceBuild(const std::string& file);

}  // namespace warpcheck::internal
