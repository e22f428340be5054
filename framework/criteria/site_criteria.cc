// The criteria that judge each memory instruction.

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>
#include <ostream>
#include <span>
#include <utility>

#include <warpcheck/internal/criteria.h>

#include "core/describe.h"
#include "core/gaps.h"
#include "core/text.h"
#include "criteria/copy_conflicts.h"
#include "report/explanation.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

using Sites = std::vector<Site>;

// Gives a Criterion's `describe`, for one whose words are fixed.
auto Phrases(const std::string& description, const std::string& negation) {
  return [=](bool negated) { return negated ? negation : description; };
}

Sites ExecutedSites(const Profile& profile, std::span<const Space> spaces) {
  Sites sites = profile.sites();
  std::erase_if(sites, [&](const Site& site) {
    return site.requests == 0 || std::ranges::none_of(spaces, [&](Space space) {
             return Traffic{space, std::nullopt}.Covers(site);
           });
  });
  return sites;
}

bool Uses(const Profile& profile, Mechanism mechanism) {
  return std::ranges::count(profile.sites(), mechanism, &Site::mechanism) != 0;
}

[[noreturn]] void ThrowNothingToJudge(const Profile& profile, const std::string& spaces,
                                      const std::string& matcher) {
  const std::string start =
      matcher + " has nothing to judge: " + DescribeProfile(profile.measurement()) + " has no " +
      spaces + " memory access (" + Describe(profile.origin()) + ")";
  if (Uses(profile, Mechanism::kTma)) {
    throw Error(start +
                " but TMA's copies, which have no address for each lane. To check what those cost, "
                "ask for Options().Counters({\"tma_load_transactions\", "
                "\"tma_store_transactions\"}).");
  }
  if (Uses(profile, Mechanism::kTexture) && spaces != Name(Space::kShared)) {
    throw Error(start +
                " but texture fetches. To check what those cost, ask a GPU for "
                "Options().Counters({\"texture_transactions\"}).");
  }
  throw Error(start + ". To state that there is none, expect 0 requests.");
}

// Gives the executed sites of these spaces. Throws if there are none, or if the spaces also have
// traffic that no site counts, since a pass would then prove nothing.
Sites SitesToJudge(const Profile& profile, const std::vector<Space>& spaces,
                   const std::string& matcher) {
  std::string names;
  for (const Space space : spaces) {
    RequireNoGap(profile, {space, std::nullopt}, matcher);
    names.append(names.empty() ? "" : " or ").append(Name(space));
  }
  Sites sites = ExecutedSites(profile, spaces);
  if (sites.empty()) ThrowNothingToJudge(profile, names, matcher);
  return sites;
}

std::string WhichHas(const std::string& finding, const Profile& profile) {
  return "which has " + finding + " (" + Describe(profile.origin()) + ")";
}

template <typename Term>
double Sum(const Sites& sites, Term term) {
  std::uint64_t total = 0;
  for (const Site& site : sites) total += std::invoke(term, site);
  return static_cast<double>(total);
}

// Lists those of `sites` that have excess transactions, and passes if there are none.
bool HasNoExcess(const Profile& profile, Sites sites, const std::string& noun, std::ostream* out) {
  std::erase_if(sites, [](const Site& site) { return site.excess_transactions() == 0; });
  if (out != nullptr) {
    const double excess = Sum(sites, &Site::excess_transactions);
    *out << WhichHas(FormatCount(excess, "excess " + noun), profile)
         << ExplainWaste(profile, sites);
  }
  return sites.empty();
}

bool IsFreeOfConflicts(const Profile& profile, std::ostream* out) {
  const std::string matcher = "HasNoBankConflicts()";
  RequireNoGap(profile, {Space::kShared, std::nullopt}, matcher);
  Sites sites = ExecutedSites(profile, std::array{Space::kShared});
  std::ranges::copy_if(profile.sites(), std::back_inserter(sites),
                       [](const Site& site) { return site.mechanism == Mechanism::kWgmma; });
  std::ranges::move(ConflictingCopies(profile), std::back_inserter(sites));
  // A conflict that was counted settles the matter, whatever else was not.
  if (Sum(sites, &Site::excess_transactions) == 0) RequireEveryCopyJudged(profile, matcher);
  if (sites.empty() && !Uses(profile, Mechanism::kAsyncCopy)) {
    ThrowNothingToJudge(profile, "shared", matcher);
  }
  return HasNoExcess(profile, std::move(sites), "wavefront", out);
}

bool IsWideEnough(const Profile& profile, int bytes, std::ostream* out) {
  Sites sites = SitesToJudge(profile, {Space::kGlobal, Space::kShared},
                             "HasAccessWidthAtLeast(" + std::to_string(bytes) + ")");
  std::erase_if(sites, [&](const Site& site) { return site.width >= bytes; });
  if (out != nullptr) {
    *out << WhichHas(FormatCount(Sum(sites, &Site::requests), "narrower request"), profile)
         << ExplainNarrow(profile, sites, bytes);
  }
  return sites.empty();
}

bool StaysInRegisters(const Profile& profile, std::ostream* out) {
  if (const auto spills = UncountedSpills(profile); !spills.empty()) {
    if (out != nullptr) {
      *out << WhichHas("spilled registers", profile) << ExplainSpills(profile, spills);
    }
    return false;
  }
  const Sites sites = ExecutedSites(profile, std::array{Space::kLocal});
  if (sites.empty()) RequireNoGap(profile, {Space::kLocal, std::nullopt}, "HasNoLocalTraffic()");
  if (out != nullptr) {
    *out << WhichHas(FormatCount(Sum(sites, &Site::transactions), "local transaction"), profile)
         << ExplainWaste(profile, sites);
  }
  return sites.empty();
}

}  // namespace

Criterion<Profile> CoalescedCriterion() {
  const auto judge = [](const Profile& profile, std::ostream* out) {
    const Sites sites = SitesToJudge(profile, {Space::kGlobal}, "IsCoalesced()");
    return HasNoExcess(profile, sites, TransactionNoun(sites.front()), out);
  };
  return {.judge = judge,
          .describe =
              Phrases("has only coalesced global accesses", "has an uncoalesced global access")};
}

Criterion<Profile> NoBankConflictsCriterion() {
  return {.judge = IsFreeOfConflicts,
          .describe =
              Phrases("has no shared-memory bank conflicts", "has shared-memory bank conflicts")};
}

Criterion<Profile> AccessWidthCriterion(int bytes) {
  if (bytes < 1) {
    throw Error("HasAccessWidthAtLeast(" + std::to_string(bytes) +
                ") cannot fail. Give it the bytes that each lane should move, such as 16.");
  }
  const auto judge = [bytes](const Profile& profile, std::ostream* out) {
    return IsWideEnough(profile, bytes, out);
  };
  const std::string width = FormatCount(bytes, "byte");
  return {.judge = judge,
          .describe = Phrases("has only accesses of at least " + width,
                              "has an access of less than " + width)};
}

Criterion<Profile> NoLocalTrafficCriterion() {
  return {.judge = StaysInRegisters,
          .describe = Phrases("has no local-memory traffic", "has local-memory traffic")};
}

}  // namespace warpcheck::internal
