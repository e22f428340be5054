#include "memory/rules/rules.h"

#include "memory/rules/async_copy.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/constants.h"
#include "memory/rules/host_warp.h"
#include "memory/rules/wgmma_operands.h"

namespace warpcheck::internal {
namespace {

// A Cost is large, and slow to copy just after it was written. So each of these functions returns
// one variable, or a call, which the compiler builds in its caller's place.

// For a plain access, or the global side of a cp.async.
U64 BankReadsOf(const MemoryRules& rules, const Access& access, const Request& request) {
  return rules.bank_reads != nullptr ? rules.bank_reads(access, request) : 0;
}

Cost GlobalCost(const MemoryRules& rules, const Access& access, const Request& request) {
  Cost cost = rules.global(access, request);
  cost.bank_reads = BankReadsOf(rules, access, request);
  if (access.kind == Kind::kAtomic) {
    cost.lanes = CountOf(request.active);
    cost.collisions = CollisionsOf(HostWarp(request), request.active);
  }
  return cost;
}

Cost LocalCost(const MemoryRules& rules, const Access& access, const Request& request) {
  Addresses interleaved;
  for (int lane = 0; lane < kLanes; ++lane) {
    interleaved[lane] = InterleavedAddress(request.addresses[lane], lane);
  }
  const Access word{Space::kLocal, access.kind, std::min(access.width, kWordBytes)};
  Cost cost;
  cost.Add(GlobalCost(rules, word, {interleaved, request.active}),
           std::max(1, access.width / kWordBytes));
  cost.ideal_transactions = cost.transactions;  // A GPU reports no ideal for local memory.
  cost.lines = 0;
  return cost;
}

Cost SharedCost(const MemoryRules& rules, const Access& access, const Request& request) {
  Cost cost = access.matrices > 0 ? AsCost(MatrixPrice(HostWarp(request), access.matrices))
                                  : rules.shared(access, request);
  cost.bank_reads = BankReadsOf(rules, access, request);
  return cost;
}

Cost PlainCost(const MemoryRules& rules, const Access& access, const Request& request) {
  if (access.space == Space::kGlobal) return GlobalCost(rules, access, request);
  if (access.space == Space::kLocal) return LocalCost(rules, access, request);
  return SharedCost(rules, access, request);
}

Cost AsyncCopyCost(const MemoryRules& rules, const Access& access, const Request& request) {
  if (access.space == Space::kGlobal) return GlobalCost(rules, access, request);
  return AsCost(
      CopyDestinationPrice(HostWarp(request), request.destinations->lanes, request.active, access));
}

Cost CostByMechanism(const MemoryRules& rules, const Access& access, const Request& request) {
  switch (access.mechanism) {
    case Mechanism::kPlain:
      return PlainCost(rules, access, request);
    case Mechanism::kAsyncCopy:
      return AsyncCopyCost(rules, access, request);
    case Mechanism::kTma:
      return AsCost(BulkCopyPrice(*request.copy));
    case Mechanism::kWgmma:
      return AsCost(WgmmaPrice(access.matrices, /*warp=*/FirstLane(request.active)));
    case Mechanism::kConstant:
      return ConstantCost(access, request);
    default:
      return {};
  }
}

}  // namespace

Cost MemoryRules::CostOf(const Access& access, const Request& request) const {
  Cost cost = CostByMechanism(*this, access, request);
  // A constant load may be several instructions, and has counted them itself.
  if (access.mechanism != Mechanism::kConstant) cost.requests = 1;
  return cost;
}

bool IsPriced(Mechanism mechanism) {
  return mechanism != Mechanism::kTexture && mechanism != Mechanism::kSurface &&
         mechanism != Mechanism::kRemoteShared;
}

void AddTo(Site& site, const Cost& cost) {
  site.requests += cost.requests;
  site.transactions += cost.transactions;
  site.ideal_transactions += cost.ideal_transactions;
  site.lines += cost.lines;
  site.lanes += cost.lanes;
  site.collisions += cost.collisions;
  site.touched_sectors += cost.touched_sectors;
  if (cost.sized.bytes_requested == 0) return;
  if (!site.sized) site.sized.emplace();
  site.sized->Add(cost.sized);
}

}  // namespace warpcheck::internal
