// What one run of a case produced, and its file.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <warpcheck/options.h>
#include <warpcheck/profile.h>

#include "agreement/case.h"
#include "agreement/checksum.h"

namespace warpcheck::agreement {

struct Record {
  std::string compiler;  // "nvcc 13.0.88".
  std::vector<Checksum> outputs;
  Profile profile;  // Its paths name no machine, and its alike sites are summed.
};

// Runs the case on the chosen backend, with the counters that its record has, or with these.
Record Run(const Case& which);
Record Run(const Case& which, Options options);

// Returns a Profile as a Record holds it.
Profile Condense(const Profile& profile);

std::filesystem::path RecordPath(const std::filesystem::path& folder, const Case& which);

// These throw an Error if the file cannot be written, or is missing or not a record.
void Write(const Record& record, const std::filesystem::path& path);
Record Read(const std::filesystem::path& path);

}  // namespace warpcheck::agreement
