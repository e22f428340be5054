// Counts work that is not a function, and so cannot be given to Measure: a whole test under
// WARPCHECK_GUARD, or a whole program under `warpcheck run`. Nothing here is part of the API.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include <warpcheck/export.h>
#include <warpcheck/profile.h>

namespace warpcheck::internal {

// The launches that were given one name.
struct WatchedPart {
  std::string name;
  Profile profile;
};

// Counts every launch of the process from now on. `name_part` is called on the launching thread,
// and must make no CUDA call. Throws an Error if the backend cannot count, or is watching already.
WARPCHECK_API void StartWatching(const std::function<std::string()>& name_part);

// Waits for the kernels, and returns the parts in the order in which they began. The kernels that
// WARPCHECK_IGNORE names are left out, and so is a part that has no other, whose copies go to the
// next. It may be called while the process exits. Throws an Error if any launch could not be
// counted.
WARPCHECK_API std::vector<WatchedPart> StopWatching();

// Throws an Error if a kernel has run already, so that a count of the whole process would be short.
WARPCHECK_API void RequireNoLaunchYet();

// Call this before StartWatching if the driver has loaded the caller from within cuInit.
WARPCHECK_API void NoteInjectedByDriver();

}  // namespace warpcheck::internal
