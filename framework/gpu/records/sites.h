// Turns CUPTI's records, each of which is one metric of one instruction, into the sites and gaps of
// a Measurement.

#pragma once

#include <span>

#include <warpcheck/measurement.h>

#include "gpu/driver/loaded_cubin.h"
#include "gpu/records/records.h"

namespace warpcheck::internal::gpu::cupti {

// Throws an Error unless the records account for every warp that was launched.
Measurement BuildMeasurement(const Origin& origin, std::span<const Segment> segments,
                             const CubinsByChecksum& cubins);

}  // namespace warpcheck::internal::gpu::cupti
