// Two metrics are the part of a hardware counter that the instruction counts do not explain. This
// takes the rest out, so that they mean on a GPU what they mean under the model.

#pragma once

#include <span>

#include <warpcheck/measurement.h>

#include "gpu/driver/loaded_cubin.h"
#include "gpu/records/records.h"

namespace warpcheck::internal::gpu::cupti {

// Corrects those of the measurement's counters that need it. The segments are its own. Throws an
// Error if the machine code that it needs could not be read, or if the runs do not agree.
void CorrectCounters(Measurement& measurement, std::span<const Segment> segments,
                     const CubinsByChecksum& cubins);

}  // namespace warpcheck::internal::gpu::cupti
