// What the process's backend makes of a case, as the text of one line of the record.

#pragma once

#include <string>

#include "agreement/tma/copy.h"

namespace warpcheck::agreement::tma {

// The driver's status, or for a valid map a hash of its bytes.
std::string Observe(const MapSpec& map);

// A hash of global memory and of each block's shared memory after the copy, and then its counts.
// Throws an Error if the map is refused, or if an mbarrier gets other bytes than it expects.
std::string Observe(const Copy& copy);

}  // namespace warpcheck::agreement::tma
