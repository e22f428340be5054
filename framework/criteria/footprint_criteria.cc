// The criteria that judge how often sectors are read or written, by holding the sectors that the
// requests touch against the footprint.

#include <algorithm>
#include <ostream>

#include <fmt/core.h>

#include <warpcheck/internal/criteria.h>

#include "core/buffers.h"
#include "core/describe.h"
#include "core/text.h"
#include "report/buffer_text.h"
#include "report/explanation.h"

namespace warpcheck::internal {
namespace {

// One of the four matchers of reads and writes.
class OnceCheck {
 public:
  OnceCheck(Kind kind, bool wants_every_sector)
      : kind_(kind), wants_every_sector_(wants_every_sector) {}

  std::string Describe(bool negated) const {
    if (!wants_every_sector_)
      return fmt::format("{}s {} sector twice", VerbOf(kind_), negated ? "some" : "no");
    return fmt::format(
        fmt::runtime(negated ? "doesn't {} each sector once" : "{}s each sector once"),
        VerbOf(kind_));
  }

  bool Judge(const Profile& profile, std::ostream* out) const {
    const Measurement& measurement = profile.measurement();
    const SectorUse use(profile, kind_);
    if (!use.footprint) ThrowWhyNoFootprint(measurement, kind_, MatcherName(wants_every_sector_));
    const bool misses_sectors = wants_every_sector_ && measurement.is_of_one_buffer &&
                                use.footprint != measurement.buffers.at(0).sectors;
    if (!misses_sectors && use.footprint == 0U) ThrowNothingTouched(measurement);
    if (use.repeats() != 0) RequireSectors(profile);
    const bool passes = !misses_sectors && use.repeats() == 0;
    if (out == nullptr) return passes;

    *out << "which " << DescribeUse(profile, kind_);
    if (use.repeats() != 0) {
      *out << ": " << FormatCount(static_cast<double>(use.repeats()), VerbOf(kind_)) << " too many";
    }
    *out << " (" << internal::Describe(profile.origin()) << ")";
    if (!passes) *out << ListCulprits(profile, use) << Advice(use);
    *out << ListWarnings(profile);
    return passes;
  }

 private:
  std::string MatcherName(bool wants_every_sector) const {
    return fmt::format("{}{}()", kind_ == Kind::kLoad ? "Reads" : "Writes",
                       wants_every_sector ? "EachSectorOnce" : "NoSectorTwice");
  }

  [[noreturn]] void ThrowNothingTouched(const Measurement& measurement) const {
    throw Error(fmt::format(
        "{} has nothing to judge: {} {}s no global memory ({}). To state that, expect a {} of 0.",
        MatcherName(wants_every_sector_), DescribeProfile(measurement), VerbOf(kind_),
        internal::Describe(measurement.origin), FootprintName(kind_)));
  }

  // A transaction of 64 or 128 bytes may hold sectors that no lane asked for.
  void RequireSectors(const Profile& profile) const {
    if (!profile.origin().from_documented_rules) return;
    throw Error(fmt::format(
        "{} cannot judge GPUs before Volta, which do not move sectors one by one ({}). Model sm_75 "
        "or later.",
        MatcherName(wants_every_sector_), internal::Describe(profile.origin())));
  }

  // Lists the lines of each buffer that has repeats, and all lines unless that explains them all.
  std::string ListCulprits(const Profile& profile, const SectorUse& use) const {
    if (profile.measurement().is_of_one_buffer) return ListFootprint(profile, kind_);
    std::string text;
    std::uint64_t explained = 0;
    for (const BufferTraffic& buffer : profile.measurement().buffers) {
      const Profile part = profile.Buffer(buffer.name);
      const std::uint64_t repeats = SectorUse(part, kind_).repeats();
      if (repeats == 0) continue;
      explained += repeats;
      text += fmt::format("\n  It {}:{}", DescribeUse(part, kind_), ListFootprint(part, kind_));
    }
    if (explained >= use.repeats()) return text;
    if (!text.empty()) text += "\n  The rest is in no one buffer. These are all of the accesses:";
    return text + ListFootprint(profile, kind_);
  }

  std::string Advice(const SectorUse& use) const {
    if (use.repeats() != 0) {
      return fmt::format(
          "\n  A sector counts once for each {} that touches it, whichever of its bytes that {}.",
          kind_ == Kind::kLoad ? "request" : "store or atomic request",
          kind_ == Kind::kLoad ? "needs, and even if a cache has it" : "writes");
    }
    if (use.footprint == 0U) return "\n  Check the pointer that Options::Buffer was given.";
    return fmt::format("\n  If only a part of the buffer is needed, use {}.", MatcherName(false));
  }

  Kind kind_;
  bool wants_every_sector_;
};

Criterion<Profile> CriterionOf(const OnceCheck& check) {
  return {.judge = [check](const Profile& profile,
                           std::ostream* out) { return check.Judge(profile, out); },
          .describe = [check](bool negated) { return check.Describe(negated); }};
}

}  // namespace

Criterion<Profile> EachSectorOnceCriterion(Kind load_or_store) {
  return CriterionOf({load_or_store, /*wants_every_sector=*/true});
}

Criterion<Profile> NoSectorTwiceCriterion(Kind load_or_store) {
  return CriterionOf({load_or_store, /*wants_every_sector=*/false});
}

}  // namespace warpcheck::internal
