// The interface between Measure and whatever counts. core/backends.h lists its implementations.

#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/error.h>
#include <warpcheck/measurement.h>
#include <warpcheck/options.h>

namespace warpcheck::internal {

// Every backend puts this in Measurement::warnings if it has counted a debug build.
constexpr std::string_view kDebugBuildWarning =
    "The kernels were built with -G, so these counts are not those of the optimised kernels.";

inline void AddTransfers(const Transfers& more, Transfers& total) {
  total.bytes_copied += more.bytes_copied;
  total.bytes_set += more.bytes_set;
  if (more.uncounted_call) total.uncounted_call = more.uncounted_call;
}

// The launches, copies and memsets that were given one name while a backend watched the process.
struct CountedPart {
  std::string name;
  Measurement measurement;
};

// Names the part that a launch or a copy belongs to. It is called on that thread, inside the CUDA
// call, so it must make none itself.
using PartNamer = std::function<std::string()>;

// Runs kernels and counts their memory accesses. A process has one, which is made at its first use
// and is never destroyed. Measure may be called on any thread, but never on two at once.
class Backend {
 public:
  virtual ~Backend() = default;

  // Runs `work` once or more, each time after `options.before_each_run()`, and waits for its
  // kernels. If no kernel ran, the result lists none. Throws an Error for anything short of a
  // complete count, and passes on exceptions from the work; either way the backend is ready for
  // another call.
  //
  // The result's origin.backend must be the name in the backend's row of core/backends.h.
  //
  // The caller has checked `options.counters()`: each is named once, and is a hardware metric
  // of the catalogue, a footprint, or spelt like a raw CUPTI name. Only a backend that sees
  // addresses is given footprints or buffers, for which it has memory/cache/footprints.h.
  virtual Measurement Measure(const std::function<void()>& work, const Options& options) = 0;

  // Counts every launch from now until StopWatching, for work that is not a function: a whole test,
  // or a whole program. It makes no CUDA context. A Measure in the meantime works as usual, and
  // adds the first run of its work to the part that is named when it starts.
  virtual void StartWatching(const PartNamer& /*name_part*/) {
    throw Error("This backend counts only inside Measure.");
  }

  // Waits for the kernels, and returns the parts in the order in which they began. It may be called
  // while the process exits. Throws an Error for anything short of a complete count, and has
  // stopped watching then too.
  virtual std::vector<CountedPart> StopWatching() { return {}; }

  // Whether it knows of a kernel that has run in this process, counted or not.
  virtual bool HasSeenLaunch() { return false; }

  // Gives the origin that a measurement on this device would have, and makes no CUDA context.
  virtual Origin OriginOf(int /*device*/) { throw Error("This backend has no devices."); }

  // Gives up anything that the backend keeps to make the next measurement fast, but that other
  // processes may be waiting for, such as the GPU's counters.
  virtual void Release() {}
};

}  // namespace warpcheck::internal
