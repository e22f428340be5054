#include "gpu/driver/function_table.h"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::gpu {
namespace {

// The toolkit that warpcheck was built with comes first, since the headers were its.
std::vector<std::filesystem::path> PlacesOf(const ToolkitLibrary& library) {
  if (library.chosen_path) return {*library.chosen_path};
  std::vector<std::filesystem::path> places = {library.built_with, library.name};
  const char* const roots[] = {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"),
                               std::getenv("CONDA_PREFIX"), "/usr/local/cuda"};
  for (const char* root : roots) {
    if (root == nullptr) continue;
    for (const char* folder : {library.own_folder, "lib64", "lib"}) {
      places.push_back(std::filesystem::path(root) / folder / library.name);
    }
  }
  return places;
}

}  // namespace

void* OpenLibrary(const char* path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

void* OpenToolkitLibrary(const ToolkitLibrary& library) {
  std::string first_failure;
  for (const std::filesystem::path& place : PlacesOf(library)) {
    if (void* opened = OpenLibrary(place.c_str())) return opened;
    if (first_failure.empty()) first_failure = dlerror();
  }
  throw Error(fmt::format("Could not load {}: {}. {}.", library.title, first_failure, library.fix));
}

std::string PathOfLibraryWith(void* function) {
  Dl_info info{};
  return dladdr(function, &info) != 0 ? info.dli_fname : "";
}

void* RequireSymbol(void* library, const char* name, std::string_view fix) {
  if (void* symbol = dlsym(library, name)) return symbol;
  throw Error(fmt::format("Could not find {}: {}.", name, fix));
}

}  // namespace warpcheck::internal::gpu
