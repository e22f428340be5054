#include "report/buffer_text.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "core/buffers.h"
#include "core/text.h"
#include "report/cures/cures.h"
#include "report/explanation.h"

namespace warpcheck::internal {
namespace {

std::string CountOfSectors(std::uint64_t sectors, std::string_view noun = "sector") {
  return FormatCount(static_cast<double>(sectors), noun);
}

// Gives `64 of the 128 sectors of the buffer "a"`.
std::string ShareOfBuffer(std::uint64_t footprint, const BufferTraffic& buffer) {
  const std::string sectors =
      fmt::format("{} of the buffer \"{}\"", CountOfSectors(buffer.sectors), buffer.name);
  if (footprint == buffer.sectors) return (footprint == 1 ? "the " : "all ") + sectors;
  return fmt::format("{} of the {}",
                     footprint == 0 ? "none" : FormatNumber(static_cast<double>(footprint)),
                     sectors);
}

std::string CellOfCount(std::optional<std::uint64_t> count) {
  return count ? FormatNumber(static_cast<double>(*count)) : "unknown";
}

}  // namespace

SectorUse::SectorUse(const Profile& profile, Kind kind)
    : footprint(FootprintOf(profile.measurement(), kind)) {
  if (!FirstUnseen(profile.measurement(), kind)) touched = SectorsTouched(profile.sites(), kind);
}

std::uint64_t SectorUse::repeats() const {
  return footprint && touched > footprint ? *touched - *footprint : 0;
}

std::optional<double> SectorUse::times() const {
  if (!touched || footprint.value_or(0) == 0) return std::nullopt;
  const double times = static_cast<double>(*touched) / static_cast<double>(*footprint);
  constexpr double kLeastThatShows = 1.001;  // Any less would be printed as 1.
  return repeats() == 0 ? times : std::max(times, kLeastThatShows);
}

std::string_view VerbOf(Kind kind) { return kind == Kind::kLoad ? "read" : "write"; }

std::string DescribeUse(const Profile& profile, Kind kind) {
  const Measurement& measurement = profile.measurement();
  const BufferTraffic* buffer = measurement.is_of_one_buffer ? &measurement.buffers.at(0) : nullptr;
  const SectorUse use(profile, kind);
  if (!use.footprint) {
    return fmt::format(
        "{}s an unknown part of {}", VerbOf(kind),
        buffer == nullptr ? "memory" : fmt::format("the buffer \"{}\"", buffer->name));
  }
  std::string text =
      fmt::format("{}s {}", VerbOf(kind),
                  buffer == nullptr ? CountOfSectors(*use.footprint, "distinct sector")
                                    : ShareOfBuffer(*use.footprint, *buffer));
  const std::optional<double> times = use.times();
  if (!times) return text;
  if (use.repeats() == 0) return text + (use.footprint == 1U ? ", once" : ", once each");
  return fmt::format("{}, {} times on average", text, FormatNumber(*times));
}

std::vector<std::string> DescribeBuffers(const Profile& profile) {
  std::vector<std::string> lines;
  for (const BufferTraffic& buffer : profile.measurement().buffers) {
    const Profile part = profile.Buffer(buffer.name);
    const std::size_t earlier = lines.size();
    for (const Kind kind : kFootprintKinds) {
      if (FootprintOf(part.measurement(), kind) != 0U) lines.push_back(DescribeUse(part, kind));
    }
    if (lines.size() == earlier)
      lines.push_back(fmt::format("does not touch the buffer \"{}\"", buffer.name));
  }
  return lines;
}

std::vector<TableRow> TableOfBuffers(const Profile& profile) {
  std::vector<TableRow> rows = {{"buffer", "sectors", "load footprint", "sectors read",
                                 "store footprint", "sectors written"}};
  for (const BufferTraffic& buffer : profile.measurement().buffers) {
    const Profile part = profile.Buffer(buffer.name);
    TableRow& row = rows.emplace_back(TableRow{buffer.name, CellOfCount(buffer.sectors)});
    for (const Kind kind : kFootprintKinds) {
      const SectorUse use(part, kind);
      row.insert(row.end(), {CellOfCount(use.footprint), CellOfCount(use.touched)});
    }
  }
  return rows;
}

std::vector<SiteGroup> GroupsOfFootprint(const Profile& profile, Kind kind) {
  std::vector<Site> sites = profile.sites();
  std::erase_if(sites, [&](const Site& site) {
    return !IsInFootprint(site, kind) || SectorsTouched(site) == 0;
  });
  std::vector<SiteGroup> groups = GroupSites(profile, sites);
  std::ranges::stable_sort(groups, std::greater(),
                           [](const SiteGroup& group) { return SectorsTouched(group.total); });
  return groups;
}

std::string ListFootprint(const Profile& profile, Kind kind) {
  return ListGroups(GroupsOfFootprint(profile, kind),
                    [&](const SiteGroup& group) { return CureForWaste(group.total, profile); });
}

}  // namespace warpcheck::internal
