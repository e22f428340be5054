// Blocks and clusters, which hold the shared memory and the barriers of their warps.

#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "model/machine/host_thread.h"
#include "model/machine/warp.h"

namespace warpcheck::internal::model {

class Cluster;

// The warps, shared memory and barriers of one thread block. Its Cluster owns it, and reuses it for
// one block of the grid after another. It is used by one host thread only.
class Block {
 public:
  static constexpr U32 kBarriers = 16;
  static constexpr int kWarpsInAWarpgroup = 4;

  // For bar.red: how many threads came to a barrier, and how many of them with a true predicate.
  struct Votes {
    U32 yes = 0;
    U32 all = 0;
  };

  // `rank` is the block's number within its cluster.
  Block(HostThread& host_thread, Cluster& cluster, U32 rank);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // Becomes the block with that index in the grid, with its shared memory zeroed.
  void Start(const Extent& index);
  // Notes that all lanes of the warp have exited, so that no barrier waits for it.
  void Retire(Warp& warp);

  // Counts the warp as arrived at a barrier that expects `threads` threads, or with 0 all that have
  // not exited. A warp that `waits` sleeps until the barrier completes.
  void Arrive(Warp& warp, U32 barrier, U32 threads, bool waits, Votes votes);
  // The outcome of the last barrier that the warp waited at.
  const Votes& votes(const Warp& warp) const { return outcomes_[warp.index()]; }

  // Counts the warp as arrived at an op that its warpgroup carries out together. The last of the
  // four to come wakes the others, and is given all four to act for. The others are given none, and
  // sleep.
  std::span<Warp> MeetWarpgroup(Warp& warp, const Op& op);

  // Throws if a warp is waiting at one of the block's barriers, or for its warpgroup.
  void RequireNoWaiting();

  // Whether the whole block is going round a loop with a barrier in it, and only waiting.
  bool is_waiting() const { return is_waiting_; }
  void set_waiting(bool waiting) { is_waiting_ = waiting; }

  const Extent& index() const { return index_; }
  U64 number() const { return number_; }  // The index as one number, with x counting fastest.
  U32 rank() const { return rank_; }
  Cluster& cluster() const { return cluster_; }
  const Region& shared() const { return shared_; }
  std::vector<Warp>& warps() { return warps_; }

 private:
  struct Barrier {
    U32 arrived = 0;   // In warps.
    U32 expected = 0;  // In warps, or 0 for all that are live.
    Mask waiting = 0;  // A bit for each warp.
    Votes votes;
  };

  struct WarpgroupMeeting {
    const Op* op = nullptr;
    Mask waiting = 0;  // A bit for each warp of the block.
  };

  U32 Expected(const Barrier& barrier) const {
    return barrier.expected != 0 ? barrier.expected : live_warps_;
  }
  void ReleaseIfComplete(Barrier& barrier);

  Cluster& cluster_;
  U32 rank_;
  Extent index_{};
  U64 number_ = 0;
  std::vector<Row> storage_;
  Region shared_;
  std::vector<Warp> warps_;
  U32 live_warps_ = 0;
  bool is_waiting_ = false;
  std::array<Barrier, kBarriers> barriers_;
  std::array<WarpgroupMeeting, kLanes / kWarpsInAWarpgroup> meetings_;
  std::array<Votes, kLanes> outcomes_;  // By warp.
};

// A group of blocks that run at the same time and can reach each other's shared memory. In a launch
// without clusters, each block is a cluster by itself. It is the unit that the scheduler hands to a
// host thread, and it stays on that thread, so nothing in it needs a lock.
class Cluster {
 public:
  explicit Cluster(HostThread& host_thread);

  // Becomes the cluster with that number in the grid, where x counts fastest.
  void Start(U64 number);
  // Notes that all lanes of the warp have exited.
  void Retire(Warp& warp);

  // The two halves of barrier.cluster. Wait puts the warp to sleep until all live warps have
  // arrived.
  void Arrive(Warp& warp);
  void Wait(Warp& warp);

  // For when no warp of the cluster can run. Throws a Fault that names what they are waiting at.
  [[noreturn]] void FailAsDeadlocked();

  // Each cluster learns its patience afresh. Patience changes the counts, which must not depend on
  // what else the host thread has run. Clusters that contend for a lock in global memory have no
  // fixed counts anyway, so they save time by sharing what they learn.
  Patience& patience() { return takes_lock_ ? host_thread_.patience_with_locks : patience_; }
  void NoteGlobalLock() { takes_lock_ = true; }

  bool done() const { return live_warps_ == 0; }
  U64 number() const { return number_; }
  const Extent& index() const { return index_; }
  std::deque<Block>& blocks() { return blocks_; }

 private:
  void ReleaseIfComplete();

  HostThread& host_thread_;
  const Grid& grid_;
  Patience patience_;
  bool takes_lock_ = false;
  U64 number_ = 0;
  Extent index_{};
  std::deque<Block> blocks_;
  std::size_t live_warps_ = 0;
  std::vector<Warp*> arrived_;
  std::vector<Warp*> waiting_;
};

}  // namespace warpcheck::internal::model
