// Which files of an expectations folder hold a device's baselines, and how they combine. Each
// backend has a file for each architecture. A GPU may also have one for its product, which
// overrides single values.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <warpcheck/error.h>
#include <warpcheck/measurement.h>

#include "baseline/files/excerpts.h"
#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// Gives "folder/sm_90.toml", or "folder/model/sm_90.toml". Throws an Error unless the origin's
// architecture is spelt like one, since an origin may come from a results file.
std::filesystem::path ArchitectureFile(const std::filesystem::path& folder, const Origin& origin);

// Whether two devices have the same architecture file.
inline bool ShareFile(const Origin& one, const Origin& other) {
  return one.backend == other.backend && one.arch == other.arch;
}

// Gives "folder/sm_90.nvidia-h200.toml". The model has no products, and so no such file.
std::optional<std::filesystem::path> ProductFile(const std::filesystem::path& folder,
                                                 const Origin& origin);

// The architecture's file, and then the product's if the device can have one.
std::vector<std::filesystem::path> FilesOfDevice(const std::filesystem::path& folder,
                                                 const Origin& origin);

// The baselines of one device, as they were when they were read. A file that does not exist is
// empty.
struct Baselines {
  ExpectationFile architecture;
  ExpectationFile product;

  // The architecture's entry with the product's overrides. Each value has its tolerance set: its
  // own, or else the product file's, the architecture file's or the metric's default.
  std::optional<BaselineEntry> Lookup(std::string_view key) const;

  // Does the same for two entries that stand in for those of the files. `overrides` may be null.
  // Throws an Error if it has a kernel that `base` lacks.
  BaselineEntry Combine(BaselineEntry base, const BaselineEntry* overrides) const;

  // The tolerance of a value that has none of its own.
  Tolerance ToleranceFor(std::string_view metric) const;
};

// Throws an Error if either file is invalid.
Baselines ReadBaselines(const std::filesystem::path& folder, const Origin& origin);

// The baselines of one device, for a process that may need only a few entries. It reads the files
// once, and parses little of them until many entries have been asked for.
class LazyBaselines {
 public:
  LazyBaselines(std::filesystem::path folder, Origin origin)
      : folder_(std::move(folder)), origin_(std::move(origin)) {}

  // The result has this entry if the files do, but may lack others. It is valid until the next
  // call. Every call throws an Error if either file is invalid.
  const Baselines& For(const std::string& key);

 private:
  void Read(const std::string& key);

  const std::filesystem::path folder_;
  const Origin origin_;
  std::optional<ExpectationText> text_;  // Of the architecture's file, until it is parsed whole.
  int excerpts_ = 0;                     // How many have been made of it.
  std::optional<Baselines> baselines_;
  std::optional<Error> error_;
};

}  // namespace warpcheck::internal
