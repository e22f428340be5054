#include "memory/cache/access_tracer.h"

#include <algorithm>
#include <span>

#include "memory/rules/async_copy.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {
namespace {

constexpr int kLeastFetchBytes = 64;

CacheRoute RouteOf(const Access& access) {
  if (access.kind == Kind::kAtomic) return CacheRoute::kAtomic;
  if (access.mechanism == Mechanism::kConstant) return CacheRoute::kConstant;
  const bool is_past_l1 =
      access.mechanism == Mechanism::kTma || access.cache == CachePolicy::kPastL1;
  if (access.kind == Kind::kLoad) return is_past_l1 ? CacheRoute::kLoadPastL1 : CacheRoute::kLoad;
  return is_past_l1 ? CacheRoute::kStorePastL1 : CacheRoute::kStore;
}

// Whether each pair of lanes of a cp.async takes one sector to one 32-byte block of shared memory.
// That is usual, and spares asking the rules.
bool MovesWholeSectors(const LanePattern& pattern) {
  constexpr U64 kOtherHalf = kSectorBytes / 2;
  const Addresses& to = pattern.destinations->addresses;
  bool are_paired = pattern.lanes == kAllLanes;
  for (int lane = 0; lane < kLanes; lane += 2) {
    are_paired &= (pattern.offsets[lane] ^ pattern.offsets[lane + 1]) == kOtherHalf &&
                  (to[lane] ^ to[lane + 1]) == kOtherHalf;
  }
  return are_paired;
}

}  // namespace

class AccessTracer::Lines {
 public:
  explicit Lines(std::vector<LineAccess>& accesses)
      : accesses_(accesses), begin_(accesses.size()) {}

  // Adds to the line's access, if the request has one already.
  [[gnu::always_inline]] void Add(const LineAccess& prototype, LineNumber line, WordMask words) {
    const U64 bit = U64{1} << (line * 0x9E3779B9U >> 26);
    if (line <= highest_ && (hashes_ & bit) != 0) {
      for (std::size_t i = accesses_.size(); i-- > begin_;) {
        if (accesses_[i].line != line) continue;
        accesses_[i].words |= words;
        return;
      }
    }
    hashes_ |= bit;
    highest_ = std::max(highest_, line);
    LineAccess& access = accesses_.emplace_back(prototype);
    access.line = line;
    access.words = words;
  }

 private:
  std::vector<LineAccess>& accesses_;
  const std::size_t begin_;
  // These show at once that most lines are new.
  U64 hashes_ = 0;
  LineNumber highest_ = 0;
};

AccessTracer::AccessTracer(const RequestSite& site, const AllocationFinder& find)
    : access_(site.access), find_(find) {
  prototype_.route = RouteOf(access_);
  prototype_.fetched_sectors = std::max(access_.l2_fetch_bytes, kLeastFetchBytes) / kSectorBytes;
}

void AccessTracer::FindRuns(const LanePattern& pattern) {
  pattern_id_ = pattern.id;
  run_count_ = 0;
  const U64 width = static_cast<U64>(access_.width) * access_.parts;
  Run* run = nullptr;
  for (const int lane : Lanes(pattern.lanes)) {
    const U64 offset = pattern.offsets[lane];
    if (run != nullptr && offset - run->offset <= run->bytes) {
      run->bytes = std::max(run->bytes, offset - run->offset + width);
    } else {
      run = &runs_[run_count_++];
      *run = {.offset = offset, .bytes = width};
    }
  }
}

// The only addresses outside every allocation are those of a kernel's parameters.
[[gnu::always_inline]] inline void AccessTracer::AddBytes(U64 address, U64 bytes, Lines& lines) {
  if (!allocation_.Holds(address)) [[unlikely]] {
    const std::optional<SimulatedAllocation> found = find_(address);
    if (!found) return;
    allocation_ = *found;
    prototype_.is_on_host = found->is_on_host;
  }
  ForEachSimulatedLine(address + allocation_.shift, bytes, [&](LineNumber line, WordMask words) {
    lines.Add(prototype_, line, words);
  });
}

U64 AccessTracer::TraceGlobal(const WarpRequest& request, std::vector<LineAccess>& accesses) {
  const LanePattern& pattern = *request.pattern;
  const std::size_t begin = accesses.size();
  Lines lines(accesses);
  if (pattern.copy != nullptr) {
    for (const ByteRange& range : pattern.copy->ranges) AddBytes(range.address, range.bytes, lines);
    return 0;
  }
  if (pattern.id != pattern_id_ || pattern.id == LanePattern::kOneOff) FindRuns(pattern);
  for (const Run& run : std::span(runs_.data(), run_count_))
    AddBytes(request.base + run.offset, run.bytes, lines);

  if (pattern.destinations == nullptr || pattern.lanes == 0 ||
      prototype_.route != CacheRoute::kLoadPastL1) {
    return 0;
  }
  U64 distinct = 0;
  for (const LineAccess& access : std::span(accesses).subspan(begin))
    distinct += CountSectors(WholeSectors(access.words));
  if (distinct == kHalfWarp && MovesWholeSectors(pattern)) return 0;
  const Addresses addresses = request.addresses();
  const Request copy{addresses, pattern.lanes, pattern.destinations};
  return kVoltaRules.CostOf(access_, copy).transactions - distinct;
}

void AccessTracer::TraceLocal(const WarpRequest& request, std::vector<LineAccess>& accesses) {
  LineAccess prototype = prototype_;
  prototype.is_on_host = false;
  Lines lines(accesses);
  const LanePattern& pattern = *request.pattern;
  for (Mask rest = pattern.lanes; rest != 0;) {
    const U64 offset = pattern.offsets[FirstLane(rest)];
    Mask same = 0;
    for (int lane = 0; lane < kLanes; ++lane)
      same |= static_cast<Mask>(pattern.offsets[lane] == offset) << lane;
    for (int byte = 0; byte < access_.width; byte += kWordBytes) {
      const auto word = static_cast<LineNumber>((request.base + offset + byte) / kWordBytes);
      lines.Add(prototype, kFirstLocalLine + word, same & rest);
    }
    rest &= ~same;
  }
}

}  // namespace warpcheck::internal
