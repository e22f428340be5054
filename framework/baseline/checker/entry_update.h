// Works out what one entry must become for some observations to pass. It reads and writes no file.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "baseline/checker/update.h"
#include "baseline/files/baselines.h"

namespace warpcheck::internal {

// An observation, and the baselines of the device that made it.
struct ObservationOnDevice {
  const Observation* observation;
  const Baselines* baselines;
};

// What one file's entry is to become.
struct EntryDraft {
  BaselineEntry entry;
  EntryUpdate report;
};

struct EntryPlan {
  std::vector<EntryDraft> drafts;     // For the files that change.
  std::vector<std::string> refusals;  // As in RefusedUpdate::reason.
};

// The observations must all be of one entry, on one architecture and one backend.
EntryPlan PlanEntryUpdate(std::span<const ObservationOnDevice> observations, bool take_regressions);

}  // namespace warpcheck::internal
