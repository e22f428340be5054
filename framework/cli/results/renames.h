// A renamed test looks like a new one beside a deleted one, and a new entry is compared with
// nothing. This compares it with the entries that it may have had, so that a new name hides no
// regression.

#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "baseline/checker/update.h"
#include "baseline/files/baselines.h"

namespace warpcheck::internal::cli {

struct RenameReport {
  std::vector<RefusedUpdate>
      refused;                      // New entries that are worse than one they may have replaced.
  std::set<std::string> needed;     // The old keys that the refused entries may have had.
  std::set<std::string> unclaimed;  // The old keys that no new entry equals, `needed` among them.
};

// Which old entries a new one is compared with.
enum class Suspects {
  kNamesakes,  // Only an old entry whose key differs in nothing but the suite.
  kAll,
};

// `baselines` are those of `origin`, and observations from other devices are passed over.
// `old_keys` are entries that no test is known to check any more.
//
// Entries are compared by their totals, since a kernel may be renamed too. A new entry that equals
// an old one is taken for its successor. Any other has to be as good as each of its namesakes that
// remains. If it has none, then under Suspects::kAll it has to be as good as every old entry that
// remains.
RenameReport CheckRenames(const Baselines& baselines, const Origin& origin,
                          std::span<const Observation> observations,
                          const std::set<std::string>& old_keys, Suspects suspects);

}  // namespace warpcheck::internal::cli
