#include "memory/rules/rules.h"

#include <bit>

#include "memory/rules/async_copy.h"
#include "memory/rules/atomics.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/constants.h"
#include "memory/rules/touched_cells.h"
#include "memory/rules/wgmma_operands.h"

namespace warpcheck::internal {
namespace {

// Word n of every lane's local memory lies in line n, so a wider access is one access a word.
Cost LocalCost(const MemoryRules& rules, const Access& access, const Request& request) {
  std::array<std::uint64_t, kLanes> interleaved;
  for (int lane = 0; lane < kLanes; ++lane) {
    interleaved[lane] = request.addresses[lane] / kWordBytes * kLineBytes + lane * kWordBytes;
  }
  const Access word{Space::kLocal, access.kind, std::min(access.width, kWordBytes)};
  Cost cost;
  cost.Add(rules.global(word, {interleaved, request.active}),
           std::max(1, access.width / kWordBytes));
  cost.ideal_transactions = cost.transactions;  // A GPU reports no ideal for local memory.
  cost.lines = 0;
  return cost;
}

// Each matrix is a request of its own, for eight rows of 16 bytes.
Cost MatrixCost(const Access& access, const Request& request) {
  constexpr int kRows = 8;
  constexpr int kRowBytes = 16;
  Cost cost;
  ForEachGroup(~0U >> (kLanes - kRows * access.matrices), kRows, [&](std::uint32_t lanes) {
    const TouchedCells touched(request, lanes, kRowBytes);
    cost.transactions += touched.Depth();
    cost.ideal_transactions += 1;
    if (access.kind == Kind::kLoad) cost.bank_reads += touched.Cells();
  });
  return cost;
}

Cost PlainCost(const MemoryRules& rules, const Access& access, const Request& request) {
  if (access.space == Space::kLocal) return LocalCost(rules, access, request);
  if (access.space == Space::kShared) {
    return access.matrices > 0 ? MatrixCost(access, request) : rules.shared(access, request);
  }
  Cost cost = rules.global(access, request);
  if (access.kind == Kind::kAtomic) {
    cost.lanes = std::popcount(request.active);
    cost.collisions = CollisionsOf(request);
  }
  return cost;
}

}  // namespace

Cost MemoryRules::CostOf(const Access& access, const Request& request) const {
  Cost cost;
  switch (access.mechanism) {
    case Mechanism::kPlain:
      cost = PlainCost(*this, access, request);
      break;
    case Mechanism::kAsyncCopy:
      cost = (access.space == Space::kShared ? AsyncCopyCost : global)(access, request);
      break;
    case Mechanism::kTma:
      cost = BulkCopyCost(*request.copy);
      break;
    case Mechanism::kWgmma:
      cost = WgmmaCost(access, request);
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
