// The way into this folder.

#pragma once

#include "model/api/entry_points.h"

namespace warpcheck::internal::model {

// All that this folder serves.
const EntryPointTable& DriverEntryPoints();

}  // namespace warpcheck::internal::model
