// Notices CUDA work that bypasses libwarpcheck's stand-ins for the runtime, and that the model
// therefore cannot see: that of a static runtime, of a libcudart that is linked ahead of
// libwarpcheck, or of one of NVIDIA's libraries. However it was linked, each of those opens the
// driver with dlopen at its first call, whether or not the machine has a GPU. It is given the model
// instead, and then asks for the driver's private tables, which no user of the public API does.

#pragma once

#include <string>
#include <vector>

namespace warpcheck::internal {

// Whether a dlopen of this file opens the driver, for code whose use of it is warpcheck's concern.
// This and the next work even before libwarpcheck's own initialisers have run.
bool IsForeignDriverLoad(const char* file) noexcept;

// Notes that the code which has called libwarpcheck works past the model.
void NoteBypass() noexcept;

// Whether the real driver comes before libwarpcheck, and so gets its calls with no dlopen.
bool IsDriverLinkedAhead();

// Returns a message for each executable or library that works past the model, which says why the
// model is blind to it and names the fix. The list only grows, since such code gives no further
// sign when it launches.
std::vector<std::string> Bypasses();

// While one exists, whatever this thread does with CUDA is warpcheck's own doing. Loading the
// driver is then no bypass, and calls go straight to NVIDIA's libraries.
class OwnDriverUse {
 public:
  OwnDriverUse();
  ~OwnDriverUse();
  OwnDriverUse(const OwnDriverUse&) = delete;
  OwnDriverUse& operator=(const OwnDriverUse&) = delete;

  static bool IsActive();
};

}  // namespace warpcheck::internal
