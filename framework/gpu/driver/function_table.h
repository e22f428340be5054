// Tools for loading one of NVIDIA's libraries at run time, into a struct of function pointers. A
// test binary thus starts on a machine without the library, and tests can fill in doubles.
//
// The functions are listed once, in a macro that applies its argument to each name:
//
//   struct Driver { WARPCHECK_DRIVER_FUNCTIONS(WARPCHECK_FUNCTION_POINTER) };

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// Declares a member that can point to the function of the same name.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define WARPCHECK_FUNCTION_POINTER(name) decltype(&::name) name = nullptr;

// Fills in that member of the local variable `table`, using the local variables `library` and
// `fix`. The name is expanded before it is quoted, since cuda.h gives many names a version suffix.
#define WARPCHECK_BIND(name) \
  table.name =               \
      reinterpret_cast<decltype(table.name)>(RequireSymbol(library, WARPCHECK_QUOTE(name), fix));
#define WARPCHECK_QUOTE(name) #name

namespace warpcheck::internal::gpu {

// Loads a library without making its symbols global. Returns null if it cannot; dlerror says why.
void* OpenLibrary(const char* path);

// One of the toolkit's libraries for tools, which are seldom on the loader's path.
struct ToolkitLibrary {
  std::string_view title;  // What a message calls it.
  std::optional<std::filesystem::path>
      chosen_path;         // If the user has chosen one, no other is tried.
  const char* built_with;  // The file that the build found.
  std::string name;
  const char* own_folder;  // Where NVIDIA's installer puts it, within a toolkit.
  std::string_view fix;
};

// Throws an Error that ends in `library.fix` if it cannot be loaded.
void* OpenToolkitLibrary(const ToolkitLibrary& library);

std::string PathOfLibraryWith(void* function);

// Returns the address of a function. Throws an Error that ends in `fix` if the library lacks it.
void* RequireSymbol(void* library, const char* name, std::string_view fix);

}  // namespace warpcheck::internal::gpu
