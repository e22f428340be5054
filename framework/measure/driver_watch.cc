#include "measure/driver_watch.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <string_view>

#include <fmt/core.h>

namespace warpcheck::internal {
namespace {

constinit std::mutex mutex;
constinit thread_local int own_uses = 0;

std::vector<std::string>& DriverUsers() {
  static auto& users = *new std::vector<std::string>;
  return users;
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view ObjectAt(const void* address) {
  Dl_info object{};
  return dladdr(address, &object) != 0 ? BaseName(object.dli_fname) : "";
}

// The file whose code has called us, past this library and a sanitizer's wrapper.
std::string_view Caller() {
  std::array<void*, 16> frames{};
  const int count = backtrace(frames.data(), frames.size());
  const std::string_view self = ObjectAt(&mutex);
  for (const void* frame : std::span(frames).first(count)) {
    const std::string_view object = ObjectAt(frame);
    if (object != self && object.find("san.so") == std::string_view::npos) return object;
  }
  return "Unknown code";
}

void Note(std::string_view user) {
  const std::lock_guard lock(mutex);
  if (std::ranges::find(DriverUsers(), user) == DriverUsers().end())
    DriverUsers().emplace_back(user);
}

bool IsDriver(std::string_view file) { return file.starts_with("libcuda.so"); }

// The file that gets the program's calls of the driver API.
std::string_view FirstDriver() {
  static const std::string_view file = ObjectAt(dlsym(RTLD_DEFAULT, "cuLaunchKernel"));
  return file;
}

std::string Explain(std::string_view user) {
  if (IsDriver(user)) {
    return fmt::format(
        "Calls of the driver API reach {} without passing the model, which therefore cannot see "
        "their launches. Link libwarpcheck ahead of it, as warpcheck_enable() does.",
        user);
  }
  if (user.starts_with("libcudart.")) {
    return fmt::format(
        "CUDA calls reach {} without passing the model, which therefore cannot see their launches. "
        "Link libwarpcheck ahead of it, as warpcheck_enable() does, and build both with the same "
        "major version of CUDA.",
        user);
  }
  return fmt::format(
      "{} has loaded the CUDA driver for a static CUDA runtime of its own, and the model cannot "
      "see its launches. If you build it, call warpcheck_enable() on its target, or give nvcc "
      "-cudart shared --no-compress. Otherwise begin each test that uses it with "
      "WARPCHECK_REQUIRE_GPU().",
      user);
}

}  // namespace

bool IsForeignDriverLoad(const char* file) noexcept {
  if (file == nullptr || own_uses > 0 || !IsDriver(BaseName(file))) return false;
  // cuBLAS loads the driver as soon as it is loaded itself, and its functions have stand-ins. The
  // driver opens itself during cuInit, when no backend could start.
  const std::string_view caller = Caller();
  return !caller.starts_with("libcublas") && !IsDriver(caller);
}

bool IsDriverLinkedAhead() { return IsDriver(FirstDriver()); }

void NoteBypass() noexcept {
  // NVIDIA's compilers launch nothing, whatever a later version may ask of the driver.
  const std::string_view caller = Caller();
  if (!caller.starts_with("libnvrtc") && !caller.starts_with("libnvJitLink")) Note(caller);
}

std::vector<std::string> Bypasses() {
  if (IsDriverLinkedAhead()) Note(FirstDriver());
  const std::lock_guard lock(mutex);
  std::vector<std::string> messages;
  for (const std::string& user : DriverUsers()) messages.push_back(Explain(user));
  return messages;
}

OwnDriverUse::OwnDriverUse() { ++own_uses; }
OwnDriverUse::~OwnDriverUse() { --own_uses; }
bool OwnDriverUse::IsActive() { return own_uses > 0; }

}  // namespace warpcheck::internal
