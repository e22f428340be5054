// The maps and the copies that the record covers. Most are drawn at random, from a fixed seed.

#pragma once

#include <string>
#include <vector>

#include "agreement/tma/copy.h"

namespace warpcheck::agreement::tma {

inline constexpr int kGlobalBytes = 1 << 17;  // Every copy's tensor lies within them.

// Copies that have a subject in common.
struct Group {
  std::string name;
  std::vector<Copy> copies;
};

const std::vector<Group>& AllGroups();

// Maps with up to three arguments each at the edge of what is valid, or beyond it.
std::vector<MapSpec> EdgeMaps();

std::string Describe(const MapSpec& map);
std::string Describe(const Copy& copy);

}  // namespace warpcheck::agreement::tma
