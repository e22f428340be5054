#include "memory/cache/cache_hierarchy.h"

#include <algorithm>
#include <utility>

namespace warpcheck::internal {
namespace {

// So many neighbours merge their reads, as the three pairs that Hopper groups together seem to.
constexpr int kMultiprocessorsInAGroup = 6;
constexpr int kRecentReadBits = 10;
constexpr std::size_t kLookAhead = 8;

// The whole sectors in which some wanted word is not present.
WordMask AbsentSectors(WordMask wanted, WordMask present) {
  return WholeSectors(wanted & ~present);
}

// What a miss on these sectors reads of their line.
WordMask Widened(WordMask sectors, int fetched_sectors) {
  if (fetched_sectors > 2) return ~WordMask{0};
  return ((sectors & 0xFFFF) != 0 ? 0xFFFFU : 0) | ((sectors >> 16) != 0 ? 0xFFFF0000U : 0);
}

}  // namespace

CacheHierarchy::CacheHierarchy(const Chip& chip, const SimulatedMachine& machine)
    : l1_(machine.multiprocessors),
      // A small machine keeps two groups, so that both partitions of L2 are in use.
      group_size_(std::min(kMultiprocessorsInAGroup, (machine.multiprocessors + 1) / 2)) {
  for (int i = 0; i < chip.l2_partitions(); ++i)
    l2_.emplace_back(machine.l2_bytes / chip.l2_partitions());
  const std::size_t groups = (machine.multiprocessors + group_size_ - 1) / group_size_;
  if (chip.merges_l2_reads()) recent_reads_.resize(groups << kRecentReadBits);
}

void CacheHierarchy::ResetL1(U64 bytes) {
  l1_bytes_ = bytes;
  for (std::optional<L1>& l1 : l1_) l1.reset();
}

// Each 4 KiB has its home in one partition, which alone exchanges it with DRAM.
int CacheHierarchy::HomeOf(LineNumber line) const {
  return l2_.size() == 1 ? 0 : __builtin_parity(line / 32);
}

// DRAM is written in whole sectors, so one that leaves with only some of its words is read first.
[[gnu::always_inline]] inline WordMask& CacheHierarchy::UseL2(int partition, LineNumber line) {
  return l2_[partition].Use(line, [&](CachedLine evicted) {
    if (evicted.words == ~WordMask{0}) return;
    const WordMask partial = AbsentSectors(WholeSectors(evicted.words), evicted.words);
    if (partial != 0 && HomeOf(evicted.line) == partition) reads_.dram += CountSectors(partial);
  });
}

// Leaves out the sectors that another multiprocessor of the group is reading at this moment.
inline WordMask CacheHierarchy::WithoutMerged(int group, int multiprocessor, LineNumber line,
                                              WordMask words) {
  if (recent_reads_.empty()) return words;
  RecentRead& recent =
      recent_reads_[(group << kRecentReadBits) + (line * 0x9E3779B9U >> (32 - kRecentReadBits))];
  if (recent.line == line && recent.moment == moment_ && recent.multiprocessor != multiprocessor)
    return words & ~std::exchange(recent.words, recent.words | words);
  recent = {.line = line, .words = words, .moment = moment_, .multiprocessor = multiprocessor};
  return words;
}

// Brings whole sectors into a partition, which keeps a copy of those whose home is the other.
[[gnu::always_inline]] inline void CacheHierarchy::Fetch(int partition, LineNumber line,
                                                         WordMask words, int fetched_sectors) {
  WordMask& present = UseL2(partition, line);
  const WordMask absent = AbsentSectors(words, present);
  if (absent == 0) return;
  const WordMask fetched = Widened(absent, fetched_sectors);
  const int home = HomeOf(line);
  WordMask& at_home = home == partition ? present : UseL2(home, line);
  if (AbsentSectors(absent, at_home) != 0) {
    reads_.dram += CountSectors(AbsentSectors(fetched, at_home));
    at_home |= fetched;
  }
  present |= fetched & at_home;
  if (fetched_sectors * kSectorBytes > kLineBytes) FetchLine(partition, line ^ 1);
}

[[gnu::noinline]] void CacheHierarchy::FetchLine(int partition, LineNumber line) {
  Fetch(partition, line, ~WordMask{0}, kLineBytes / kSectorBytes);
}

void CacheHierarchy::WriteToL2(LineNumber line, WordMask words) {
  UseL2(HomeOf(line), line) |= words;
}

void CacheHierarchy::Access(int multiprocessor, std::span<const LineAccess> accesses) {
  std::optional<L1>& l1 = l1_[multiprocessor];
  if (!l1) l1.emplace(l1_bytes_);
  const int group = multiprocessor / group_size_;
  const int partition = group % static_cast<int>(l2_.size());

  LineNumber prefetched = 0;
  const auto prefetch = [&](std::size_t index) {
    if (index >= accesses.size()) return;
    const LineNumber line = accesses[index].line;
    if (line - std::exchange(prefetched, line) <= 1) return;  // The host foresees these itself.
    l1->Prefetch(line);
    l2_[partition].Prefetch(line);
    l2_[HomeOf(line)].Prefetch(line);
  };
  for (std::size_t i = 0; i < kLookAhead; ++i) prefetch(i);

  for (std::size_t i = 0; i < accesses.size(); ++i) {
    prefetch(i + kLookAhead);
    const LineAccess& access = accesses[i];
    const LineNumber line = access.line;
    WordMask sectors = WholeSectors(access.words);
    switch (access.route) {
      case CacheRoute::kLoad: {
        WordMask& present = l1->Use(line);
        sectors = AbsentSectors(access.words, present);
        if (sectors == 0) break;
        present |= sectors;
        [[fallthrough]];
      }
      case CacheRoute::kLoadPastL1:
        sectors = WithoutMerged(group, multiprocessor, line, sectors);
        reads_.l2 += CountSectors(sectors);
        [[fallthrough]];
      case CacheRoute::kConstant:
        if (sectors != 0 && !access.is_on_host)
          Fetch(partition, line, sectors, access.fetched_sectors);
        break;
      case CacheRoute::kStore:
        l1->Use(line) |= access.words;
        [[fallthrough]];
      case CacheRoute::kStorePastL1:
        if (access.is_on_host) break;
        WriteToL2(line, access.words);
        if (HomeOf(line) != partition) UseL2(partition, line) |= access.words;
        break;
      case CacheRoute::kAtomic:
        if (!access.is_on_host) Fetch(HomeOf(line), line, sectors, access.fetched_sectors);
        break;
    }
  }
}

}  // namespace warpcheck::internal
