#include "criteria/copy_conflicts.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/catalogue.h"
#include "core/gaps.h"
#include "report/cures/copy_source.h"
#include "source/source_files.h"

namespace warpcheck::internal {
namespace {

constexpr Traffic kCopiedToShared{Space::kShared, Kind::kStore, Mechanism::kAsyncCopy};

// An unrolled loop repeats its lines, and a pipeline's stages call one function from lines that
// read alike.
bool IsSameCode(const Stack& one, const Stack& other) {
  const auto read_alike = [](const SourceLocation& a, const SourceLocation& b) {
    if (a == b) return true;
    const auto text = SourceText(a);
    return a.file == b.file && text && text == SourceText(b);
  };
  return !one.empty() && std::ranges::equal(one, other, read_alike);
}

}  // namespace

std::vector<Site> ConflictingCopies(const Profile& profile) {
  std::vector<Site> conflicting;
  std::ranges::copy_if(profile.sites(), std::back_inserter(conflicting), [](const Site& site) {
    return kCopiedToShared.Covers(site) && site.priced &&
           site.transactions > WavefrontsDueToSource(site);
  });
  return conflicting;
}

void RequireEveryCopyJudged(const Profile& profile, std::string_view subject) {
  const auto has_priced_twin = [&](const auto& copy) {
    return std::ranges::any_of(profile.sites(), [&](const Site& site) {
      return kCopiedToShared.Covers(site) && site.priced && site.kernel == copy.kernel &&
             IsSameCode(site.stack, copy.stack);
    });
  };
  Measurement rest = profile.measurement();
  std::erase_if(rest.gaps, [&](const Gap& gap) {
    return kCopiedToShared.Covers(gap) && has_priced_twin(gap);
  });
  std::erase_if(rest.sites, [&](const Site& site) {
    return site.priced || !kCopiedToShared.Covers(site) || has_priced_twin(site);
  });
  RequireCosts(Profile(std::move(rest)), kCopiedToShared, subject);
}

}  // namespace warpcheck::internal
