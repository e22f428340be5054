// The rules of Volta and later: the prices of volta_prices.h, and the hardware counter bank_reads.

#include "core/host_vectors.h"
#include "memory/rules/async_copy.h"
#include "memory/rules/host_warp.h"
#include "memory/rules/volta_prices.h"

namespace warpcheck::internal {
namespace {

Cost VoltaGlobal(const Access& access, const Request& request) {
  const HostWarp warp(request);
  if (access.mechanism == Mechanism::kAsyncCopy) {
    return AsCost(CopySourcePrice(warp, request.active, access));
  }
  return AsCost(WithWidestVectors([&] { return GlobalPrice(warp, request.active, access.width); }));
}

Cost VoltaShared(const Access& access, const Request& request) {
  const HostWarp warp(request);
  return AsCost(WithWidestVectors([&] { return SharedPrice(warp, request.active, access); }));
}

// The distinct words of each group of lanes, summed.
U64 WordsByGroup(const Request& request, Mask lanes, int group, int width) {
  U64 words = 0;
  ForEachGroup(lanes, group,
               [&](Mask each) { words += TouchedCells(request, each, width).Cells(); });
  return words;
}

// The words that a store touches in the lines where it writes only part of some word.
U64 WordsReadForMerging(const Request& request, int width, const TouchedCells& words) {
  if (width >= kWordBytes) return 0;
  const TouchedCells bytes(request, request.active, width, 1);
  U64 reads = 0;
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
U64 GlobalBankReads(const Access& access, const Request& request) {
  if (access.mechanism == Mechanism::kAsyncCopy && access.cache == CachePolicy::kPastL1) return 0;
  if (access.kind == Kind::kAtomic)
    return CountOf(request.active) * std::max(access.width / kWordBytes, 1);
  if (access.kind == Kind::kLoad)
    return WordsByGroup(request, request.active, LanesPerLine(access.width), access.width);
  const TouchedCells words(request, request.active, access.width);
  return words.Cells() + WordsReadForMerging(request, access.width, words);
}

// The hardware joins two groups of a load only if the lanes of the whole warp are paired.
U64 SharedBankReads(const Access& access, const Request& request) {
  if (access.matrices > 0) {
    if (access.kind != Kind::kLoad) return 0;
    return WordsByGroup(request, LanesOfMatrices(access.matrices), kMatrixRows, kMatrixRowBytes);
  }
  if (access.kind == Kind::kStore && access.width >= kWordBytes) return 0;
  const int group = LanesPerLine(access.width);
  const bool joins =
      access.kind == Kind::kLoad && group < kLanes && ArePaired(HostWarp(request), request.active);
  return WordsByGroup(request, request.active, joins ? 2 * group : group, access.width);
}

U64 VoltaBankReads(const Access& access, const Request& request) {
  return (access.space == Space::kShared ? SharedBankReads : GlobalBankReads)(access, request);
}

}  // namespace

constinit const MemoryRules kVoltaRules{
    .global = VoltaGlobal, .shared = VoltaShared, .bank_reads = VoltaBankReads};

}  // namespace warpcheck::internal
