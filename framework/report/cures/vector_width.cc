#include "report/cures/vector_width.h"

#include <bit>
#include <set>

#include <fmt/core.h>

#include "report/cures/tile.h"

namespace warpcheck::internal {
namespace {

// Whether two instructions could be parts of one wider access, going by all but their addresses.
bool AreAlike(const Site& a, const Site& b) {
  return a.kernel == b.kernel && a.space == b.space && a.kind == b.kind && a.width == b.width &&
         a.mechanism == b.mechanism;
}

// The start of the aligned vector that each lane's address lies in.
Addresses VectorsOf(const SampledRequest& request, U64 bytes) {
  Addresses vectors = request.addresses();
  for (U64& address : vectors) address -= address % bytes;
  return vectors;
}

}  // namespace

std::string AdviseVector(int bytes) {
  return fmt::format("move {0} bytes at once, with a vector type or a struct declared alignas({0})",
                     bytes);
}

std::optional<std::string> CureForSplitVector(const SampledRequest& request,
                                              const Measurement& measurement) {
  const Site& site = request.site();
  const U64 bytes = StepBetweenLanes(request).value_or(0);
  if (site.kind == Kind::kAtomic || site.mechanism != Mechanism::kPlain ||
      !std::has_single_bit(bytes) || bytes > kWidestVectorBytes) {
    return std::nullopt;
  }
  const Addresses vectors = VectorsOf(request, bytes);
  std::set<U64> members;  // By their offsets in the vector.
  U64 transactions = 0;
  for (const Site& other : measurement.sites) {
    if (!AreAlike(site, other)) continue;
    const auto part = SampledRequest::Of(other, measurement.origin);
    if (!part || part->lanes() != request.lanes() || VectorsOf(*part, bytes) != vectors) continue;
    const bool is_new = members.insert(part->addresses()[FirstLane(part->lanes())] % bytes).second;
    if (is_new) transactions += part->cost().transactions;
  }
  if (members.size() * site.width != bytes) return std::nullopt;
  const U64 joined = request.CostAsVectors(vectors, static_cast<int>(bytes)).transactions;
  if (joined >= transactions) return std::nullopt;
  return fmt::format("in place of {} {}s, {}: {}", members.size(), Name(site.kind),
                     AdviseVector(static_cast<int>(bytes)),
                     request.DescribeEffect(transactions, joined));
}

}  // namespace warpcheck::internal
