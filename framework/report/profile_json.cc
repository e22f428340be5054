#include "report/profile_json.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/backends.h"
#include "core/catalogue.h"
#include "core/simulated_metrics.h"
#include "report/json_form.h"

namespace warpcheck {
namespace internal {
namespace json_form {

constexpr int kProfileFormat = 1;

constexpr auto Choices(Tag<Space>) {
  return std::array{Space::kGlobal, Space::kShared, Space::kLocal};
}

constexpr auto Choices(Tag<Kind>) { return std::array{Kind::kLoad, Kind::kStore, Kind::kAtomic}; }

constexpr auto Choices(Tag<Mechanism>) {
  using enum Mechanism;
  return std::array{kPlain, kAsyncCopy, kTma, kWgmma, kTexture, kSurface, kRemoteShared, kConstant};
}

// A member that is left out while it has its usual value, which is how older versions wrote it. The
// first overload is for writing, and the second for reading.
template <typename T>
void MemberUnless(auto& write, const char* key, const T& field, std::type_identity_t<T> usual) {
  write(key, field == usual ? std::optional<T>() : field);
}

template <typename T>
void MemberUnless(auto& read, const char* key, T& field, std::type_identity_t<T> usual) {
  std::optional<T> value;
  read(key, value);
  field = value.value_or(usual);
}

// The same for a list.
template <typename T>
void MemberUnlessEmpty(auto& write, const char* key, const std::vector<T>& list) {
  write(key, list.empty() ? std::optional<std::vector<T>>() : list);
}

template <typename T>
void MemberUnlessEmpty(auto& read, const char* key, std::vector<T>& list) {
  std::optional<std::vector<T>> value;
  read(key, value);
  if (value) list = std::move(*value);
}

// A stack takes two members, of which the second is left out where the callers are certain. The
// first overload of StackMembers is for writing, and the second for reading.
using AlternativeStacks = std::optional<std::vector<std::vector<SourceLocation>>>;

void StackMembers(auto& write, const Stack& stack) {
  write("stack", stack.frames());
  write("alternative_stacks",
        stack.alternatives().empty() ? AlternativeStacks() : stack.alternatives());
}

void StackMembers(auto& read, Stack& stack) {
  std::vector<SourceLocation> frames;
  AlternativeStacks alternatives;
  read("stack", frames);
  read("alternative_stacks", alternatives);
  stack = Stack(std::move(frames), alternatives.value_or(AlternativeStacks::value_type()));
}

using LaneOffsets = decltype(SampleAccess::offsets);

// An inactive lane has the offset -1, which is the only negative number in the form.
void ReadValue(Tag<LaneOffsets>, const JsonReader& in, LaneOffsets& offsets) {
  in.Expect(in.IsArrayOfSize(offsets.size()), "an offset for each of 32 lanes");
  offsets.fill(-1);
  for (std::size_t lane = 0; lane < offsets.size(); ++lane) {
    const JsonReader offset = in.Element(lane);
    if (!offset.IsNegativeNumber(-1)) Read(offset, offsets[lane]);
  }
}

void Members(auto& member, Tag<Origin>, auto& origin) {
  member("backend", origin.backend);
  member("arch", origin.arch);
  member("device", origin.device);
  member("sm_count", origin.sm_count);
  member("from_documented_rules", origin.from_documented_rules);
}

void Members(auto& member, Tag<Gap>, auto& gap) {
  member("kernel", gap.kernel);
  member("space", gap.space);
  member("kind", gap.kind);
  MemberUnless(member, "mechanism", gap.mechanism, Mechanism::kPlain);
  member("cause", gap.cause);
  StackMembers(member, gap.stack);
  member("remedy", gap.remedy);
}

void Members(auto& member, Tag<KernelInfo>, auto& kernel) {
  member("name", kernel.name);
  member("symbol", kernel.symbol);
  member("launches", kernel.launches);
  member("registers_per_thread", kernel.registers_per_thread);
  member("shared_bytes_per_block", kernel.shared_bytes_per_block);
  member("spilled_bytes", kernel.spilled_bytes);
  member("shared_callees", kernel.shared_callees);
  member("reads_constants", kernel.reads_constants);
  member("blocks", kernel.blocks);
  member("warps", kernel.warps);
  member("theoretical_occupancy", kernel.theoretical_occupancy);
  member("threads_per_block", kernel.threads_per_block);
  member("host_memory_arguments", kernel.host_memory_arguments);
  MemberUnlessEmpty(member, "uncounted_instructions", kernel.uncounted_instructions);
}

void Members(auto& member, Tag<Transfers>, auto& transfers) {
  member("bytes_copied", transfers.bytes_copied);
  member("bytes_set", transfers.bytes_set);
  member("uncounted_call", transfers.uncounted_call);
}

void Members(auto& member, Tag<SampleAccess>, auto& sample) {
  member("offsets", sample.offsets);
  MemberUnless(member, "cost", sample.transactions, 0);
  MemberUnless(member, "boundary", sample.origin, 0);
  MemberUnless(member, "matrices", sample.matrices, 0);
  MemberUnless(member, "past_l1", sample.past_l1, false);
  MemberUnless(member, "reads_parts", sample.reads_parts, false);
  member("source_offsets", sample.sources);
  MemberUnless(member, "reach_start", sample.reach_start, 0);
  MemberUnless(member, "reach_end", sample.reach_end, 0);
}

void Members(auto& member, Tag<SizedTraffic>, auto& sized) {
  member("transactions_32", sized.transactions[0]);
  member("transactions_64", sized.transactions[1]);
  member("transactions_128", sized.transactions[2]);
  member("bytes_requested", sized.bytes_requested);
}

void Members(auto& member, Tag<Site>, auto& site) {
  member("kernel", site.kernel);
  member("space", site.space);
  member("kind", site.kind);
  MemberUnless(member, "mechanism", site.mechanism, Mechanism::kPlain);
  MemberUnless(member, "priced", site.priced, true);
  if (site.priced) member("width", site.width);
  member("requests", site.requests);
  if (site.priced) {
    member("transactions", site.transactions);
    member("ideal_transactions", site.ideal_transactions);
    member("lines", site.lines);
  }
  MemberUnless(member, "lanes", site.lanes, 0);
  MemberUnless(member, "collisions", site.collisions, 0);
  MemberUnless(member, "source_sectors", site.source_sectors, 0);
  MemberUnless(member, "ideal_source_sectors", site.ideal_source_sectors, 0);
  MemberUnless(member, "host_requests", site.host_requests, 0);
  MemberUnless(member, "touched_sectors", site.touched_sectors, 0);
  StackMembers(member, site.stack);
  member("sample", site.sample);
  member("sized", site.sized);
}

void Members(auto& member, Tag<BufferTraffic>, auto& buffer) {
  member("name", buffer.name);
  member("bytes", buffer.bytes);
  member("sectors", buffer.sectors);
  member("load_footprint", buffer.load_footprint);
  member("store_footprint", buffer.store_footprint);
  member("sites", buffer.sites);
}

void Members(auto& member, Tag<SimulatedMachine>, auto& machine) {
  member("multiprocessors", machine.multiprocessors);
  member("l2_bytes", machine.l2_bytes);
  member("shrink_factor", machine.shrink_factor);
}

using ValuesByMetric = decltype(Measurement::counters);

struct ProfileDocument {
  int format = kProfileFormat;
  Measurement measurement;
  // These follow from the measurement, and are written for other programs to read.
  std::optional<ValuesByMetric> metrics;
};

void Members(auto& member, Tag<ProfileDocument>, auto& document) {
  member("format", document.format);
  MemberUnless(member, "edition", document.measurement.edition, 1);
  member("origin", document.measurement.origin);
  member("kernels", document.measurement.kernels);
  member("sites", document.measurement.sites);
  member("gaps", document.measurement.gaps);
  member("counters", document.measurement.counters);
  member("simulated_machine", document.measurement.simulated_machine);
  member("transfers", document.measurement.transfers);
  MemberUnlessEmpty(member, "buffers", document.measurement.buffers);
  MemberUnless(member, "is_of_one_buffer", document.measurement.is_of_one_buffer, false);
  member("filters", document.measurement.filters);
  member("warnings", document.measurement.warnings);
  member("metrics", document.metrics);
}

}  // namespace json_form

namespace {

using json_form::ProfileDocument;
using json_form::ValuesByMetric;

constexpr JsonSource kProfileSource{.name = "the Profile", .fix = "Write it again with ToJson()"};

// Such a name was added to the catalogue by a later version.
bool IsUnknownMetric(std::string_view name) {
  return FindMetric(name) == nullptr && !IsRawCounterName(name);
}

void RequireSoundSites(const std::vector<Site>& sites, std::string_view path,
                       const std::set<std::string_view>& functions) {
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const Site& site = sites[i];
    if (!functions.contains(site.kernel)) {
      kProfileSource.Reject(
          fmt::format("{}[{}] is in {}, which $.kernels lacks", path, i, site.kernel));
    }
    if (site.ideal_transactions > site.transactions) {
      kProfileSource.Reject(fmt::format("{}[{}] has fewer transactions than its ideal", path, i));
    }
  }
}

void RequireConsistent(const Measurement& measurement) {
  const std::string& backend = measurement.origin.backend;
  if (!BackendNamed(backend).counts) {
    std::string names;
    for (const BackendSpec& each : kBackends) {
      if (each.counts) names += fmt::format("{}{}", names.empty() ? "" : ", ", each.name);
    }
    kProfileSource.Reject(
        fmt::format("expected one of {} at $.origin.backend, saw \"{}\"", names, backend));
  }
  if (measurement.kernels.empty()) kProfileSource.Reject("$.kernels is empty");
  std::set<std::string_view> functions;
  for (const KernelInfo& kernel : measurement.kernels) {
    functions.insert(kernel.name);
    functions.insert(kernel.shared_callees.begin(), kernel.shared_callees.end());
  }
  RequireSoundSites(measurement.sites, "$.sites", functions);
  std::set<std::string_view> buffer_names;
  for (std::size_t i = 0; i < measurement.buffers.size(); ++i) {
    const BufferTraffic& buffer = measurement.buffers[i];
    const std::string path = fmt::format("$.buffers[{}]", i);
    if (buffer.name.empty() || !buffer_names.insert(buffer.name).second)
      kProfileSource.Reject(path + " has no name of its own");
    if (buffer.sectors == 0) kProfileSource.Reject(path + " has no sectors");
    if (std::max(buffer.load_footprint, buffer.store_footprint) > buffer.sectors)
      kProfileSource.Reject(path + " has a footprint of more than its sectors");
    RequireSoundSites(buffer.sites, path + ".sites", functions);
  }
  if (measurement.is_of_one_buffer && measurement.buffers.size() != 1)
    kProfileSource.Reject("$.is_of_one_buffer is set, and $.buffers does not hold one");
  for (const auto& [name, value] : measurement.counters) {
    const Metric* metric = FindMetric(name);
    if (metric != nullptr && metric->metric_class != MetricClass::kHardware &&
        !metric->from_footprint) {
      kProfileSource.Reject(fmt::format("$.counters.{} is not a hardware counter", name));
    }
    const std::string_view simulated =
        CanBeSimulated(name) ? std::string_view(name) : MetricSimulatedBy(name);
    if (IsSimulated(name, measurement.origin) &&
        (!measurement.simulated_machine || name != StoredName(measurement, simulated)))
      kProfileSource.Reject(fmt::format("$.counters.{} does not suit $.simulated_machine", name));
  }
}

// The saved metrics must be those that this version works out from the rest. That also catches a
// later version's sites being counted in metrics that they do not belong to.
void RequireAgreement(const Profile& profile, const ValuesByMetric& metrics) {
  for (const auto& [name, value] : metrics) {
    if (IsUnknownMetric(name)) continue;
    if (!profile.Has(name) || profile[name] != value) {
      kProfileSource.Reject(
          fmt::format("$.metrics.{} does not follow from the other members", name));
    }
  }
}

}  // namespace

void WriteProfile(const JsonWriter& out, const Profile& profile) {
  ProfileDocument document{.measurement = profile.measurement(), .metrics = ValuesByMetric()};
  for (const std::string& name : profile.Metrics()) document.metrics->emplace(name, profile[name]);
  json_form::Write(out, document);
}

Profile ReadProfile(const JsonReader& in) {
  ProfileDocument document;
  json_form::ReadDocument(in.AsRootOf(kProfileSource), json_form::kProfileFormat, document);
  std::erase_if(document.measurement.counters,
                [](const auto& counter) { return IsUnknownMetric(counter.first); });
  RequireConsistent(document.measurement);
  Profile profile(std::move(document.measurement));
  if (document.metrics) RequireAgreement(profile, *document.metrics);
  return profile;
}

std::set<std::string> UnknownMetrics(const JsonReader& profile) {
  std::set<std::string> names;
  for (const char* member : {"counters", "metrics"}) {
    if (!profile.Has(member)) continue;
    for (const std::string& name : profile.Member(member).Keys()) {
      if (IsUnknownMetric(name)) names.insert(name);
    }
  }
  return names;
}

}  // namespace internal

std::string ToJson(const Profile& profile) {
  return internal::PrintJson([&](const internal::JsonWriter& out) { WriteProfile(out, profile); });
}

Profile ProfileFromJson(std::string_view text) {
  Profile profile;
  ParseJson(text, internal::kProfileSource,
            [&](const internal::JsonReader& in) { profile = ReadProfile(in); });
  return profile;
}

}  // namespace warpcheck
