// An image is the device code that a program hands to the driver at run time: PTX, a fat binary, a
// cubin, or the result of cuLinkComplete. The model needs the PTX in it.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "binary/byte_reader.h"
#include "model/device/device.h"
#include "model/driver_api/jit_options.h"

namespace warpcheck::internal::model {

// Returns an image's bytes, given only its start, as the driver is. Of one that the model cannot
// load, it returns enough to tell its kind.
Bytes ImageAt(const void* start);

// Returns a file's contents, and refuses the current call if it cannot be read.
std::string ReadImage(const char* path);

// Returns the image's PTX for a device of that capability. Throws an Error that names the fix if it
// has none.
std::string_view PtxIn(Bytes image, int capability);

// Returns the image that cuLinkComplete gives: the PTX of each part, with the cubin that was linked
// from them.
std::string LinkedImage(const AssembledPtx& linked);

// Loads an image, of which it keeps no view. PTX is assembled first, as a driver would do it.
std::unique_ptr<LoadedBinary> LoadImage(Device& device, Bytes image, JitOptions& options);

}  // namespace warpcheck::internal::model
