// Volta and later, as CUPTI's SASS metrics count them. Fitted to single accesses on a GH100.

#include "memory/rules/async_copy.h"
#include "memory/rules/rules.h"
#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {
namespace {

bool IsCopyPastL1(const Access& access) {
  return access.mechanism == Mechanism::kAsyncCopy && access.cache == CachePolicy::kPastL1;
}

// The words that a store touches in the lines where it writes only part of some word.
std::uint64_t WordsReadForMerging(const Request& request, int width, const TouchedCells& words) {
  if (width >= kWordBytes) return 0;
  const TouchedCells bytes(request, request.active, width, 1);
  std::uint64_t reads = 0;
  for (const TouchedCells::Stripe& line : words.stripes()) {
    int written = 0;
    for (const TouchedCells::Stripe& sector : bytes.stripes()) {
      if (sector.number * kSectorBytes / kLineBytes == line.number)
        written += std::popcount(sector.cells);
    }
    if (written < kWordBytes * std::popcount(line.cells)) reads += std::popcount(line.cells);
  }
  return reads;
}

// A load reads each word once for each group of lanes. A store reads it once, on its way to L2, and
// an atomic reads each lane's operand. A copy past L1 reads nothing.
std::uint64_t GlobalBankReads(const Access& access, const Request& request,
                              const TouchedCells& all) {
  if (IsCopyPastL1(access)) return 0;
  if (access.kind == Kind::kAtomic)
    return std::popcount(request.active) * std::max(access.width / kWordBytes, 1);
  if (access.kind == Kind::kStore)
    return all.Cells() + WordsReadForMerging(request, access.width, all);
  if (access.width <= kWordBytes) return all.Cells();
  std::uint64_t reads = 0;
  ForEachGroup(request.active, LanesPerLine(access.width), [&](std::uint32_t lanes) {
    reads += TouchedCells(request, lanes, access.width).Cells();
  });
  return reads;
}

Cost VoltaGlobal(const Access& access, const Request& request) {
  const TouchedCells touched(request, request.active, access.width);
  const std::uint64_t sectors =
      IsCopyPastL1(access) ? SectorsPastL1(request) : touched.Runs(kSectorBytes / kWordBytes);
  return {.transactions = sectors,
          .ideal_transactions = Ideal(sectors, request.active, access.width, kSectorBytes),
          .lines = touched.stripes().size(),
          .bank_reads = GlobalBankReads(access, request, touched)};
}

// Whether each of these lanes has the address of lane^1, or else each that of lane^2. An inactive
// partner agrees with anything.
bool ArePaired(const Request& request, std::uint32_t lanes) {
  const auto agree_at = [&](int distance) {
    for (std::uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      const int partner = lane ^ distance;
      const bool partner_is_active = (lanes >> partner & 1) != 0;
      if (partner_is_active && request.addresses[lane] != request.addresses[partner]) return false;
    }
    return true;
  };
  return agree_at(1) || agree_at(2);
}

std::uint64_t MostLanesInOneBank(const Request& request, std::uint32_t lanes) {
  std::array<std::uint8_t, 32> in_bank{};
  for (; lanes != 0; lanes &= lanes - 1) {
    ++in_bank[request.addresses[std::countr_zero(lanes)] / kWordBytes % in_bank.size()];
  }
  return std::ranges::max(in_bank);
}

// Two groups of a wide load share a wavefront if their lanes are paired. The hardware asks that of
// the whole warp, which decides the bank reads. The SASS metrics ask it of each two groups, and
// join them only if no conflict results, which decides the wavefronts. They don't ask it of the low
// half of a 16-byte load when the high half is inactive.
Cost VoltaShared(const Access& access, const Request& request) {
  const int group = LanesPerLine(access.width);
  const bool may_join = access.kind == Kind::kLoad && group < kLanes;
  const bool hardware_joins = may_join && ArePaired(request, request.active);
  const bool only_low_half = access.width == 16 && request.active >> 16 == 0;
  const bool serial = access.kind == Kind::kAtomic && access.atomic != AtomicForm::kCounted;
  Cost cost;
  ForEachGroup(request.active, may_join ? 2 * group : group, [&](std::uint32_t lanes) {
    Cost apart;
    ForEachGroup(lanes, group, [&](std::uint32_t half) {
      const TouchedCells touched(request, half, access.width);
      apart.transactions += serial ? MostLanesInOneBank(request, half) : touched.Depth();
      apart.bank_reads += touched.Cells();
    });
    if (may_join && (only_low_half || ArePaired(request, lanes))) {
      const TouchedCells joined(request, lanes, access.width);
      if (joined.Depth() == 1) apart.transactions = 1;
      if (hardware_joins) apart.bank_reads = joined.Cells();
    }
    cost.Add(apart);
  });
  // To the SASS metrics, a broadcast to as many lanes as two groups hold is one wavefront, wherever
  // in the warp they are.
  if (may_join && cost.transactions > 1 && std::popcount(request.active) <= 2 * group &&
      TouchedCells(request, request.active, access.width).Cells() * kWordBytes ==
          static_cast<unsigned>(access.width)) {
    cost.transactions = 1;
  }
  cost.ideal_transactions = Ideal(cost.transactions, request.active, access.width, kLineBytes);
  if (access.kind == Kind::kStore && access.width >= kWordBytes) cost.bank_reads = 0;
  if (access.atomic == AtomicForm::kCompareAndSwap) {
    cost.transactions *= 2;
    cost.ideal_transactions *= 2;
  }
  return cost;
}

}  // namespace

constinit const MemoryRules kVoltaRules{
    .global = VoltaGlobal, .shared = VoltaShared, .counts_bank_reads = true};

}  // namespace warpcheck::internal
