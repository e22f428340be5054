#include "model/machine/block.h"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace warpcheck::internal::model {

Block::Block(HostThread& host_thread, Cluster& cluster, U32 rank) : cluster_(cluster), rank_(rank) {
  const KernelCode& code = *host_thread.grid.kernel.code;
  const U64 begin = code.uses_reserved_shared ? 0 : kReservedSharedBytes;
  const U64 end = code.dynamic_shared_start + host_thread.grid.launch.dynamic_shared_bytes;
  storage_.resize((end - begin + sizeof(Row) - 1) / sizeof(Row));
  shared_ = {
      .begin = begin, .size = end - begin, .host = reinterpret_cast<U64>(storage_.data()) - begin};

  const int warps = static_cast<int>((Volume(host_thread.grid.launch.block) + kLanes - 1) / kLanes);
  warps_.reserve(warps);
  for (int warp = 0; warp < warps; ++warp) warps_.emplace_back(host_thread, *this, warp);
}

void Block::Start(const Extent& index) {
  index_ = index;
  const Extent& grid = warps_.front().host_thread().grid.launch.grid;
  number_ = (U64{index[2]} * grid[1] + index[1]) * grid[0] + index[0];
  std::ranges::fill(storage_, Row{});  // So that no block depends on the one before it.
  barriers_ = {};
  meetings_ = {};
  is_waiting_ = false;
  live_warps_ = warps_.size();
  for (Warp& warp : warps_) warp.Start();
}

void Block::Retire(Warp& warp) {
  if (--live_warps_ == 0) warp.host_thread().requests.EndBlock();
  for (Barrier& barrier : barriers_) {
    if (barrier.arrived != 0) ReleaseIfComplete(barrier);
  }
  cluster_.Retire(warp);
}

void Block::Arrive(Warp& warp, U32 barrier, U32 threads, bool waits, Votes votes) {
  Barrier& state = barriers_[barrier];
  state.expected = (threads + kLanes - 1) / kLanes;
  state.votes = {state.votes.yes + votes.yes, state.votes.all + votes.all};
  ++state.arrived;
  if (waits) {
    state.waiting |= kLaneBits[warp.index()];
    warp.Sleep();
  }
  ReleaseIfComplete(state);
}

void Block::ReleaseIfComplete(Barrier& barrier) {
  if (barrier.arrived < Expected(barrier)) return;
  for (const int warp : Lanes(barrier.waiting)) {
    outcomes_[warp] = barrier.votes;
    warps_[warp].Wake();
  }
  barrier = {};
}

std::span<Warp> Block::MeetWarpgroup(Warp& warp, const Op& op) {
  const std::size_t warpgroup = warp.index() / kWarpsInAWarpgroup;
  WarpgroupMeeting& meeting = meetings_[warpgroup];
  if (meeting.waiting != 0 && meeting.op != &op) {
    warp.Fail(op, /*lane=*/0, FaultKind::kIllegalInstruction,
              "Another warp of its warpgroup is at a different wgmma. Make all four execute the "
              "same one.");
  }
  if (std::popcount(meeting.waiting) + 1 < kWarpsInAWarpgroup) {
    meeting = {.op = &op, .waiting = meeting.waiting | kLaneBits[warp.index()]};
    warp.Sleep();
    return {};
  }
  for (const int waiting : Lanes(meeting.waiting)) warps_[waiting].Wake();
  meeting = {};
  return std::span(warps_).subspan(warpgroup * kWarpsInAWarpgroup, kWarpsInAWarpgroup);
}

void Block::RequireNoWaiting() {
  for (const WarpgroupMeeting& meeting : meetings_) {
    if (meeting.waiting == 0) continue;
    warps_[FirstLane(meeting.waiting)].FailInPlace(
        FaultKind::kDeadlock,
        fmt::format("Deadlock: a wgmma needs the 4 warps of a warpgroup, and has {}. Make 128 "
                    "consecutive threads reach it, from a multiple of 128 on.",
                    std::popcount(meeting.waiting)));
  }
  for (U32 number = 0; number < kBarriers; ++number) {
    const Barrier& barrier = barriers_[number];
    if (barrier.waiting == 0) continue;
    warps_[FirstLane(barrier.waiting)].FailInPlace(
        FaultKind::kDeadlock,
        fmt::format("Deadlock: barrier {} cannot complete. It waits for {} warps and has {}; the "
                    "rest have exited or are waiting elsewhere. Make them all reach it.",
                    number, Expected(barrier), barrier.arrived));
  }
}

Cluster::Cluster(HostThread& host_thread) : host_thread_(host_thread), grid_(host_thread.grid) {
  for (U32 rank = 0; rank < Volume(grid_.cluster); ++rank)
    blocks_.emplace_back(host_thread, *this, rank);
}

void Cluster::Start(U64 number) {
  number_ = number;
  patience_ = {};
  takes_lock_ = false;
  index_ = Coordinates(number, ClusterCounts(grid_));
  arrived_.clear();
  for (Block& block : blocks_) {
    Extent index = Coordinates(block.rank(), grid_.cluster);
    for (int axis = 0; axis < 3; ++axis) index[axis] += index_[axis] * grid_.cluster[axis];
    block.Start(index);
    live_warps_ += block.warps().size();
  }
}

void Cluster::Retire(Warp& warp) {
  --live_warps_;
  std::erase(arrived_, &warp);
  ReleaseIfComplete();
}

void Cluster::Arrive(Warp& warp) {
  if (std::ranges::find(arrived_, &warp) == arrived_.end()) arrived_.push_back(&warp);
  ReleaseIfComplete();
}

void Cluster::Wait(Warp& warp) {
  if (std::ranges::find(arrived_, &warp) == arrived_.end()) return;
  waiting_.push_back(&warp);
  warp.Sleep();
}

void Cluster::ReleaseIfComplete() {
  if (arrived_.size() < live_warps_) return;
  for (Warp* warp : waiting_) warp->Wake();
  arrived_.clear();
  waiting_.clear();
}

void Cluster::FailAsDeadlocked() {
  for (Block& block : blocks_) {
    for (Warp& warp : block.warps()) warp.RequireNoMeeting();
  }
  for (Block& block : blocks_) block.RequireNoWaiting();
  waiting_.at(0)->FailInPlace(
      FaultKind::kDeadlock,
      "Deadlock: the cluster's barrier cannot complete. Make every thread arrive at it.");
}

}  // namespace warpcheck::internal::model
