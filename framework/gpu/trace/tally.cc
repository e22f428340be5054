#include "gpu/trace/tally.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/backend.h"

namespace warpcheck::internal::gpu::trace {
namespace {

// Prices a record's example again, to make a sample of it as the model would.
void NoteExample(const Record& record, const Access& access, SiteCost& cost) {
  if (access.mechanism != Mechanism::kPlain && access.mechanism != Mechanism::kAsyncCopy) return;
  Destinations destinations{.lanes = record.copying};
  std::ranges::copy(record.destinations, destinations.addresses.begin());
  const Request request{record.addresses, record.lanes,
                        record.copying == 0 ? nullptr : &destinations};
  if (record.lanes == 0 && access.space == Space::kGlobal) return;
  cost.NoteRequest(access, request, kVoltaRules.CostOf(access, request));
}

// The patches have only counted the requests of a shape.
void PriceShape(const Record& record, const Access& access, SiteCost& cost) {
  Addresses addresses;
  for (int lane = 0; lane < kLanes; ++lane) {
    addresses[lane] =
        (record.addresses[lane] - Record::kShapeOrigin + record.first_address) & -access.width;
  }
  const Request request{addresses, kAllLanes};
  const Cost each = kVoltaRules.CostOf(access, request);
  cost.total = {};
  cost.total.Add(each, record.sums[kRequests]);
  cost.NoteRequest(access, request, each);
  // The patches have noted the addresses as the API gives them.
  if (!cost.reach.empty())
    cost.reach = {cost.reach.lowest & -access.width, cost.reach.highest & -access.width};
}

}  // namespace

void Tally::Total::Add(const Total& other) {
  if (cost.total.requests == 0) {
    *this = other;
    return;
  }
  cost.Add(other.cost);
  host_requests += other.host_requests;
}

Tally::Total Tally::TotalOf(const Record& record) {
  const Access access = record.access.AsAccess();
  SiteCost cost{.space = access.space,
                .kind = access.kind,
                .mechanism = access.mechanism,
                .width = access.width,
                .total = {.requests = record.sums[kRequests],
                          .transactions = record.sums[kTransactions],
                          .ideal_transactions = record.sums[kIdealTransactions],
                          .lines = record.sums[kLines],
                          .lanes = record.sums[kActiveLanes],
                          .collisions = record.sums[kCollisions],
                          .touched_sectors = record.sums[kTouchedSectors]}};
  if (record.reach.complement_of_lowest != 0)
    cost.reach = {~record.reach.complement_of_lowest, record.reach.highest};
  if (record.of == RecordOf::kShape) {
    PriceShape(record, access, cost);
    return {.cost = cost, .host_requests = record.reaches_host ? cost.total.requests : 0};
  }
  NoteExample(record, access, cost);
  return {.cost = cost, .host_requests = record.sums[kHostRequests]};
}

void Tally::Add(const Origin& origin, const Launches& launches, const Reading& reading) {
  std::map<std::string_view, U64> warps_started;
  for (const auto& [record, kernel, function, offset] : reading.located) {
    if (!launches.contains(kernel->symbol)) {
      ThrowCouldNotCount(origin, kernel->symbol, kRanWithoutLaunch);
    }
    const CodeKey code(kernel->symbol, kernel->hash);
    code_.try_emplace(code, kernel);
    if (record->of == RecordOf::kStarts) {
      warps_started[kernel->symbol] += record->sums[kRequests];
      continue;
    }
    const Total total = TotalOf(*record);
    const SiteKey site(code, *function, offset, total.cost.space, total.cost.kind,
                       total.cost.mechanism);
    if (record->share.is_whole) whole_[site].Add(total);
    if (record->share.buffer != kNoBuffer) by_buffer_[record->share.buffer][site].Add(total);
  }
  for (const auto& [symbol, totals] : launches) {
    launched_.Add(origin, symbol, totals, warps_started[symbol]);
  }
}

void Tally::Add(const Tally& other) {
  launched_.Add(other.launched_);
  code_.insert(other.code_.begin(), other.code_.end());
  for (const auto& [site, total] : other.whole_) whole_[site].Add(total);
}

Measurement Tally::Result(const Origin& origin, std::size_t buffers) const {
  Measurement measurement{.origin = origin, .kernels = launched_.Describe()};
  for (KernelInfo& kernel : measurement.kernels) AddCodeFacts(kernel, measurement);
  measurement.sites = SitesOf(whole_, measurement.kernels);
  measurement.buffers.resize(buffers);
  for (const auto& [buffer, totals] : by_buffer_) {
    measurement.buffers.at(buffer).sites = SitesOf(totals, measurement.kernels);
  }
  return measurement;
}

std::vector<Site> Tally::SitesOf(const Totals& totals,
                                 const std::vector<KernelInfo>& kernels) const {
  std::vector<Site> sites;
  for (const auto& [key, total] : totals) {
    const auto& [code, function, offset, space, kind, mechanism] = key;
    const KernelCode& kernel = *code_.at(code);
    AppendSite(
        {.kernel = std::ranges::lower_bound(kernels, kernel.symbol, {}, &KernelInfo::symbol)->name,
         .stack = StackOf(kernel.cubin, function, offset),
         .host_requests = total.host_requests},
        total.cost, sites);
  }
  return sites;
}

void Tally::AddCodeFacts(KernelInfo& kernel, Measurement& measurement) const {
  U64 spilled_bytes = 0;
  kernel.reads_constants = false;
  for (auto each = code_.lower_bound({kernel.symbol, 0});
       each != code_.end() && each->second->symbol == kernel.symbol; ++each) {
    const KernelCode& code = *each->second;
    for (Gap gap : code.unseen) {
      gap.kernel = kernel.name;
      measurement.gaps.push_back(gap);
      kernel.uncounted_instructions.push_back(std::move(gap));
    }
    spilled_bytes = std::max(spilled_bytes, code.spilled_bytes);
    if (code.reads_constants) kernel.reads_constants = true;
    if (code.cubin->is_debug_build()) measurement.warnings = {std::string(kDebugBuildWarning)};
  }
  if (spilled_bytes == 0) return;
  kernel.spilled_bytes = spilled_bytes;
  for (const Kind kind : {Kind::kLoad, Kind::kStore}) {
    measurement.gaps.push_back(
        {.kernel = kernel.name,
         .space = Space::kLocal,
         .kind = kind,
         .cause = fmt::format(
             "{} bytes of register spills, which the Sanitizer API does not report", spilled_bytes),
         .remedy = "Count them with WARPCHECK_BACKEND=gpu."});
  }
}

}  // namespace warpcheck::internal::gpu::trace
