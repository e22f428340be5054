#include "memory/rules/rules.h"

#include "memory/rules/async_copy.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/constants.h"
#include "memory/rules/host_warp.h"
#include "memory/rules/wgmma_operands.h"

namespace warpcheck::internal {
namespace {

// Adds the bank reads to the cost of a plain access, or of the global side of a cp.async.
Cost WithBankReads(Cost cost, const MemoryRules& rules, const Access& access,
                   const Request& request) {
  if (rules.bank_reads != nullptr) cost.bank_reads = rules.bank_reads(access, request);
  return cost;
}

Cost GlobalCost(const MemoryRules& rules, const Access& access, const Request& request) {
  Cost cost = WithBankReads(rules.global(access, request), rules, access, request);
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

Cost PlainCost(const MemoryRules& rules, const Access& access, const Request& request) {
  if (access.space == Space::kGlobal) return GlobalCost(rules, access, request);
  if (access.space == Space::kLocal) return LocalCost(rules, access, request);
  const Cost cost = access.matrices > 0 ? AsCost(MatrixPrice(HostWarp(request), access.matrices))
                                        : rules.shared(access, request);
  return WithBankReads(cost, rules, access, request);
}

Cost AsyncCopyCost(const MemoryRules& rules, const Access& access, const Request& request) {
  if (access.space == Space::kGlobal) return GlobalCost(rules, access, request);
  return AsCost(
      CopyDestinationPrice(HostWarp(request), request.destinations->lanes, request.active, access));
}

}  // namespace

Cost MemoryRules::CostOf(const Access& access, const Request& request) const {
  Cost cost;
  switch (access.mechanism) {
    case Mechanism::kPlain:
      cost = PlainCost(*this, access, request);
      break;
    case Mechanism::kAsyncCopy:
      cost = AsyncCopyCost(*this, access, request);
      break;
    case Mechanism::kTma:
      cost = AsCost(BulkCopyPrice(*request.copy));
      break;
    case Mechanism::kWgmma:
      cost = AsCost(WgmmaPrice(access.matrices, /*warp=*/FirstLane(request.active)));
      break;
    case Mechanism::kConstant:
      return ConstantCost(access, request);
    default:
      break;
  }
  cost.requests = 1;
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
