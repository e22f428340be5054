// What the user has chosen through WARPCHECK_ variables and --warpcheck_ flags, as typed values.
//
// The member `sm_count` is the variable WARPCHECK_SM_COUNT and the flag --warpcheck_sm_count. A
// flag overrides its variable, and an empty variable counts as unset. To add a setting, add a
// member here and a row to the table in settings.cc.

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/backends.h"

namespace warpcheck::internal {

constexpr std::string_view kFlagPrefix = "--warpcheck_";

// Which differences from a baseline fail a test.
enum class BaselinePolicy {
  kStrict,      // Regressions, improvements and missing baselines all do.
  kRegressions  // Only regressions do.
};

// Whether a run records baselines.
enum class UpdateMode {
  kOff,
  kOn,     // It does, but that is refused where CI is set.
  kForced  // It does, in CI too.
};

using Seconds = std::chrono::duration<double>;

struct Settings {
  std::optional<BackendSpec> backend;  // Unset is `auto`.

  // For the model, which judges the first two itself.
  std::optional<std::string> arch;
  std::optional<std::uint64_t> sm_count;
  std::uint64_t threads = 0;                    // Zero is one for each core.
  std::optional<std::uint64_t> loop_limit;      // Zero is no limit.
  std::optional<std::uint64_t> shrink_machine;  // If set, all measurements simulate the caches.

  // For GPUs.
  std::optional<std::uint64_t> device;
  std::optional<std::filesystem::path> cupti;
  std::optional<std::filesystem::path> sanitizer;
  Seconds busy_timeout{60};

  // For baselines. The folders are as they were given, and are empty if unset.
  std::filesystem::path expectations;
  BaselinePolicy baseline = BaselinePolicy::kStrict;
  UpdateMode update = UpdateMode::kOff;
  std::filesystem::path results;

  // For reports, which fold away the source lines of the headers in these folders.
  std::vector<std::filesystem::path> library_folders;

  // For whole tests and programs.
  bool guard = false;               // Whether each test that launches a kernel has a baseline.
  std::vector<std::string> ignore;  // Globs of the kernels to leave out.
};

// Reads the settings from a command line and the environment. Throws an Error for a bad value, and
// for an unknown --warpcheck_ flag.
Settings ParseSettings(const std::vector<std::string>& arguments);

// Returns this process's settings, and throws as ParseSettings does. It is safe on any thread, and
// before main(). They are parsed once, and again only if the program has changed a WARPCHECK_
// variable since, as one may with setenv in main() or between two measurements.
//
// Only code that is entered from outside calls this. It passes the values down.
Settings ProcessSettings();

// Supplies the settings to an object that lasts as long as the process, and so may outlive a copy.
using SettingsSource = std::function<Settings()>;

// Lists each setting's flag, variable and meaning, for --help.
std::string SettingsHelp();

}  // namespace warpcheck::internal
