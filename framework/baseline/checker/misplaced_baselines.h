// Tells a test that has no baseline yet from one whose baseline cannot be found. The first may pass
// as new. The second must not, or a wrong path would turn every check off.

#pragma once

#include <filesystem>
#include <vector>

#include <warpcheck/measurement.h>

#include "baseline/results/results.h"

namespace warpcheck::internal {

// Throws an Error if the target's folder is missing along with the source tree that held it.
void RequireSourceTree(const BuildTarget& target);

// Throws an Error for a missing source tree as above, for a folder that the user named and that
// does not exist, and for a symbolic link that leads nowhere on the way to the origin's file.
void RequireFolderInReach(const BuildTarget& target, const Origin& origin);

// Throws an Error if the origin is one backend on a GPU, and only the other has a file for that
// GPU. auto changes between the two with a runner's permission to read counters.
void RequireSameGpuBackend(const BuildTarget& target, const Origin& origin);

// Other folders that have a file for the origin, if the target's own has none. For a default folder
// that does not exist, these are its neighbours, in case the target was renamed. For a folder that
// the user named, they are those inside it, and the one above it if it is itself `model`.
std::vector<std::filesystem::path> NearbyFolders(const BuildTarget& target, const Origin& origin);

}  // namespace warpcheck::internal
