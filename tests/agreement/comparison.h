// A GPU's record against the model's run of the same case.

#pragma once

#include <set>
#include <string>
#include <vector>

#include "agreement/record.h"

namespace warpcheck::agreement {

// A sentence for each output that differs by more than rounding.
std::vector<std::string> DifferingOutputs(const Record& gpu, const Record& model);

// The exact counts that differ, or that only one side has. Ratios follow from these.
std::set<std::string> DifferingMetrics(const Profile& gpu, const Profile& model);

// The sites of each source line whose counts differ. The other backend need not be the model.
std::string ExplainLines(const Profile& gpu, const Profile& other);

// The differing metrics' values, and then the lines.
std::string ExplainDifferences(const Profile& gpu, const Profile& model);

}  // namespace warpcheck::agreement
