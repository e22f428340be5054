#include "memory/cache/cache_simulation.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "core/text.h"
#include "memory/cache/block_replay.h"

namespace warpcheck::internal {
namespace {

// A warp usually has several loads in flight. This number fitted a GPU best.
constexpr int kRequestsInATurn = 2;

// The traces of the resident blocks may have this many accesses, which take 768 MiB.
constexpr std::size_t kMostHeldAccesses = std::size_t{1} << 26;

// cudaMalloc's alignment, within which an allocation keeps its place in a line or a pair of lines.
constexpr U64 kKeptAlignment = 256;
constexpr U64 kSimulatedPageBytes = 4096;
constexpr U64 kSimulatedGlobalBytes = U64{kFirstLocalLine} * kLineBytes;

}  // namespace

// The model runs each warp for a long stretch, and one block after another. So this keeps each
// warp's accesses until its block has ended, and then has them replayed in a GPU's order.
class CacheSimulation::Channel final : public RequestChannel {
 public:
  explicit Channel(CacheSimulation& simulation)
      : simulation_(simulation),
        launch_(simulation.launch_),
        place_([&simulation](U64 address) { return simulation.Place(address); }),
        replay_(simulation.caches_, simulation.multiprocessors_,
                std::clamp(launch_.blocks_per_multiprocessor * simulation.multiprocessors_,
                           launch_.blocks_that_run_together, launch_.blocks)) {}

  bool FollowsWarps() const override { return true; }

  void AddSite(const RequestSite& site) override { tracers_.emplace_back(site, place_); }

  void SetWarp(U64 block, int warp) override {
    if (block_ == nullptr || block != block_number_) {
      block_number_ = block;
      const auto [found, is_new] = running_.try_emplace(block);
      block_ = &found->second;
      if (is_new) {
        block_->swap(spare_);
        block_->resize(launch_.warps_per_block);
      }
    }
    warp_ = &(*block_)[warp];
  }

  void Receive(U64 /*block*/, std::span<const WarpRequest> batch) override {
    if (simulation_.obstacle_) return;
    WarpTrace& accesses = *warp_;
    const std::size_t before = accesses.size();
    for (const WarpRequest& request : batch) {
      const Space space = request.pattern->space;
      if (space == Space::kShared) continue;
      AccessTracer& tracer = tracers_[request.site->number];
      if (space == Space::kGlobal) {
        simulation_.caches_.reads().l2 += tracer.TraceGlobal(request, accesses);
      } else if (launch_.has_local_memory) {
        const std::size_t first = accesses.size();
        tracer.TraceLocal(request, accesses);
        for (const LineAccess& access : std::span(accesses).subspan(first))
          local_lines_ = std::max(local_lines_, access.line - kFirstLocalLine + 1);
      }
      if (!accesses.empty()) accesses.back().ends_turn = true;
    }
    unplaced_ += accesses.size() - before;
    if (unplaced_ + replay_.held() <= kMostHeldAccesses) return;
    simulation_.GiveUp(fmt::format(
        "the blocks that are resident together reach lines more than {} times, which is too much "
        "to keep in memory. Measure a smaller input, with Options().ShrinkMachine()",
        FormatNumber(kMostHeldAccesses)));
  }

  void EndBlock() override {
    if (!simulation_.obstacle_) {
      const std::size_t place = replay_.WaitForPlace();
      Interleave(place, replay_.TraceAt(place));
      replay_.Start(place);
    }
    for (WarpTrace& warp : *block_) warp.clear();
    spare_.swap(*std::exchange(block_, nullptr));
    running_.erase(block_number_);
  }

  void Finish() override {
    if (!simulation_.obstacle_) replay_.Drain();
  }

 private:
  using WarpTrace = std::vector<LineAccess>;  // Here each request ends a turn.

  // Makes the trace of the present block, and gives its warps the local memory of its place.
  void Interleave(std::size_t place, BlockTrace& trace) {
    const std::vector<WarpTrace>& warps = *block_;
    std::size_t total = 0;
    for (const WarpTrace& warp : warps) total += warp.size();
    trace.reserve(total);
    unplaced_ -= total;
    std::array<std::size_t, kLanes> next{};
    while (trace.size() < total) {
      for (std::size_t warp = 0; warp < warps.size(); ++warp) {
        for (int left = kRequestsInATurn; left != 0 && next[warp] < warps[warp].size();) {
          LineAccess& access = trace.emplace_back(warps[warp][next[warp]++]);
          left -= std::exchange(access.ends_turn, false) ? 1 : 0;
          if (access.line < kFirstLocalLine) continue;
          const std::size_t start = (place * warps.size() + warp) * local_lines_;
          access.line = kFirstLocalLine | static_cast<LineNumber>(access.line + start);
        }
      }
      trace.back().ends_turn = true;
    }
  }

  CacheSimulation& simulation_;
  const SimulatedLaunch& launch_;
  const AllocationFinder place_;
  BlockReplay replay_;
  std::vector<AccessTracer> tracers_;                        // By the site's number.
  std::unordered_map<U64, std::vector<WarpTrace>> running_;  // By block.
  std::vector<WarpTrace> spare_;                             // An ended block's, for its memory.
  std::size_t unplaced_ = 0;                                 // The accesses of the running blocks.
  LineNumber local_lines_ = 0;  // The most that a warp has been seen to have.
  U64 block_number_ = 0;
  std::vector<WarpTrace>* block_ = nullptr;
  WarpTrace* warp_ = nullptr;
};

CacheSimulation::CacheSimulation(const Chip& chip, const SimulatedMachine& machine,
                                 AllocationFinder find)
    : chip_(chip),
      multiprocessors_(machine.multiprocessors),
      find_(std::move(find)),
      caches_(chip, machine),
      unused_address_(kSimulatedPageBytes) {}

void CacheSimulation::BeginLaunch(const SimulatedLaunch& launch) {
  launch_ = launch;
  const U64 shared_bytes = launch.blocks_per_multiprocessor *
                           (launch.shared_bytes_per_block + chip_.reserved_shared_bytes());
  caches_.ResetL1(chip_.l1_kib * U64{1024} -
                  std::min(shared_bytes, chip_.shared_kib_per_sm * U64{1024}));
}

std::unique_ptr<RequestChannel> CacheSimulation::Open() { return std::make_unique<Channel>(*this); }

void CacheSimulation::Write(U64 address, U64 bytes) {
  const std::optional<SimulatedAllocation> allocation = Place(address);
  if (!allocation || allocation->is_on_host || obstacle_) return;
  ForEachSimulatedLine(address + allocation->shift, bytes,
                       [&](LineNumber line, WordMask words) { caches_.WriteToL2(line, words); });
}

std::optional<SimulatedAllocation> CacheSimulation::Place(U64 address) {
  std::optional<SimulatedAllocation> allocation = find_(address);
  if (!allocation) return std::nullopt;
  const U64 lead = allocation->begin % kKeptAlignment;
  const auto [shift, is_new] =
      shifts_.try_emplace(allocation->serial, unused_address_ + lead - allocation->begin);
  allocation->shift = shift->second;
  if (!is_new) return allocation;
  unused_address_ += ((lead + allocation->bytes) / kSimulatedPageBytes + 1) * kSimulatedPageBytes;
  if (unused_address_ > kSimulatedGlobalBytes) {
    GiveUp(fmt::format("the allocations that the work reaches add up to more than {} GiB",
                       kSimulatedGlobalBytes >> 30));
  }
  return allocation;
}

}  // namespace warpcheck::internal
