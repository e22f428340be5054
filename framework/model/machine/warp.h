// The heart of the machine: a warp, which runs the ops of a kernel for 32 threads at once.

#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/code/kernel_code.h"
#include "model/code/row.h"
#include "model/code/windows.h"
#include "model/machine/fault.h"
#include "model/machine/polls.h"

namespace warpcheck::internal::model {

class AccessUnit;
class Block;
class CallPath;
struct HostThread;

// One activation of a function. The lanes that made the call together share it, and it lives until
// the last of them has returned.
struct Frame {
  std::shared_ptr<Frame> caller;  // Null in the kernel's own frame.
  const Op* call = nullptr;       // The caller's op that made it.
  CallPath* path = nullptr;
  std::unique_ptr<Row[]> registers;
  U32 depth = 0;  // The number of calls between the kernel and this.
  // The function's part of each lane's stack, as addresses in the local window.
  U64 local_base = 0;
  U64 local_end = 0;
};

// Runs 32 threads, its lanes, by applying each op to all lanes that are at it.
//
// A strand is a set of lanes that are at the same op of the same frame. A warp starts as one
// strand, and a branch that its lanes take differently splits it. Of several strands, the one that
// is furthest behind runs first, and strands merge when they reach the same op that `joins`. That
// reconverges lanes where a GPU does, and so gives the same requests. No strand owns a point of
// reconvergence, so lanes may exit or break out of loops freely, and a strand that spins can simply
// be passed over.
//
// The scheduler runs a warp one turn at a time, between the turns of the other warps:
//
//   warp.Start();
//   while (!warp.done()) {
//     if (!warp.asleep()) warp.Run(/*overtake=*/false);
//     ...
//   }
//
// A Block owns its warps, and starts them again for each block of the grid that it stands for. A
// warp is used by one host thread only.
class Warp {
 public:
  // What a turn achieved.
  enum class Turn : U8 {
    kProgressed,
    kSpun,     // It polled in vain (see polls.h), in a loop that may yet end by itself.
    kWaited,   // It polled in vain, and only another thread can end that.
    kBlocked,  // No lane could run, since each waits at a collective for others.
  };

  // `index` is the warp's number within its block.
  Warp(HostThread& host_thread, Block& block, int index);

  // For the scheduler and the block.

  // Puts every lane at the kernel's first op.
  void Start();

  // Runs one turn: until the warp ends, waits at a barrier, polls in vain, or has had its share of
  // steps. The warp must be awake. With `overtake`, lanes that are waiting for spinning lanes to
  // reconverge go on without them (see patience.h). Throws the kernel's Fault.
  Turn Run(bool overtake);

  bool done() const { return live_ == 0; }
  // Between turns, whether all live lanes are in one strand.
  bool converged() const { return strands_.size() <= 1; }

  // A warp sleeps while it waits at a barrier. Sleep takes effect when the present op ends.
  bool asleep() const { return asleep_; }
  void Sleep() { asleep_ = passed_barrier_ = true; }
  void Wake() { asleep_ = false; }

  // Throws a Fault that blames the op at which the warp is waiting or looping.
  [[noreturn]] void FailInPlace(FaultKind kind, std::string_view cause);
  // For when no lane can run. Throws if that is because some wait for others at a collective.
  void RequireNoMeeting();

  // For the handlers of ops. These refer to the frame of the strand that is running.

  Row& row(Slot slot) const {
    auto* const rows = reinterpret_cast<std::byte*>(rows_[slot.is_register()]);
    return *reinterpret_cast<Row*>(rows + slot.byte_offset());
  }
  Mask live() const { return live_; }  // The lanes that have not exited.
  int index() const { return index_; }
  HostThread& host_thread() const { return host_thread_; }
  Block& block() const { return block_; }
  Frame& frame() const { return *frame_; }
  const Row& thread_index(int axis) const { return thread_index_[axis]; }  // %tid

  // What the warp may touch of the shared, local or parameter window.
  const Region& region(Window window) const { return regions_[static_cast<int>(window)]; }
  // The unit of the memory op with that MemoryOp::index. It is null until the op first runs.
  std::unique_ptr<AccessUnit>& access_unit(U32 index) const { return access_units_[index]; }
  // How far each lane's stack is from lane 0's, in host memory.
  const LaneLayout& stacks() const { return stacks_; }
  // Moves the end of the frame, and grows the stacks if it must. Faults if they overflow.
  void ResizeFrame(const Op& op, U64 local_end);

  // With these a handler lets the warp tell waiting from work. NotePoll takes a digest of what a
  // poll saw. NoteStore says that memory has changed, which is progress. NoteSignal is for a store
  // that other lanes may be polling, and gives those another try.
  void NotePoll(const Op& op, U64 digest);
  void NoteStore() { progressed_ = true; }
  void NoteSignal() { progressed_ = signalled_ = true; }

  // Throws a Fault that names the kernel, the op's source line and the lane's thread.
  [[noreturn]] void Fail(const Op& op, int lane, FaultKind kind, std::string_view cause) const;

 private:
  struct Strand {
    const Op* op = nullptr;  // The next that it will run.
    Mask lanes = 0;
    std::shared_ptr<Frame> frame;
    bool meeting = false;   // It waits at a collective for lanes of other strands.
    bool spinning = false;  // It has polled in vain during this turn.
    bool sleeping = false;  // After a nanosleep. It runs only when no other strand can.
  };

  // Why a strand stopped running.
  enum class Stop : U8 {
    kParked,     // It split, exited, came to a barrier, or caught up with another strand.
    kSpun,       // It polled in vain.
    kYielded,    // It may be spinning, but other lanes are not yet to give up on it.
    kOutOfTime,  // The turn is over.
  };

  // The strand of the lowest order is the furthest behind: that in the deepest call, and then that
  // at the lowest run order.
  static U64 Order(const Op& op, const Frame& frame) {
    return U64{~frame.depth} << 32 | op.run_order;
  }

  // In warp.cc.
  Turn RunStrands(bool overtake);
  Strand* Choose();
  bool WakeSleepers();  // False if there are none.
  Stop RunStrand(const Op* op, Mask lanes);
  std::optional<Stop> JudgeIteration(const Op& latch, Mask lanes);
  U64 DigestOfLoops(const Op& latch, Mask lanes) const;
  void Enter(std::shared_ptr<Frame> frame);  // Makes it the frame that ops refer to.
  void Park(Strand strand, bool merge = false);
  void Transfer(const Op& op, Mask lanes);

  // In warp_calls.cc.
  void CallEach(const Op& op, Mask lanes);
  void CallOne(const Op& op, const FunctionCode& callee, Mask lanes);
  void ReturnToCaller(Mask lanes);
  void CopyParameters(const std::vector<Parameter>& from, U64 from_base,
                      const std::vector<Parameter>& to, U64 to_base, Mask lanes) const;

  // In warp_meetings.cc.
  bool AllMembersPresent(const Op& op, Mask lanes) const;
  void HoldMeetings();
  bool TryMeeting(const Op& op);
  void RunAcrossStrands(const Op& op, Mask lanes);
  const Row& RowIn(const Frame& frame, Slot slot) const;
  const Row& MembersOf(const Op& op, const Frame& frame) const;

  std::array<Row*, 2> rows_{};  // Constants, then registers.
  std::unique_ptr<AccessUnit>* access_units_ = nullptr;
  std::array<Region, 4> regions_;  // By window.
  HostThread& host_thread_;
  Block& block_;
  int index_;
  Mask threads_;  // The lanes that exist. The last warp of a block may have fewer than 32.
  Mask live_ = 0;
  std::shared_ptr<Frame> root_;
  std::shared_ptr<Frame> frame_;
  std::vector<Strand> strands_;   // All but the one that is running.
  U64 next_order_ = 0;            // The lowest order among those, without the ones at a meeting.
  U64 turn_end_ = 0;              // The value of HostThread::steps at which the turn is over.
  std::vector<std::byte> local_;  // Every lane's stack.
  LaneLayout stacks_;

  PollLog polls_;
  U32 spins_ = 0;  // Consecutive turns that ended in a repeated poll, while lanes were apart.
  const ptx::Instruction* last_poll_ = nullptr;
  bool waited_ = false;          // The last iteration that was judged only waited.
  bool passed_barrier_ = false;  // The warp has slept at a barrier since that iteration.
  bool progressed_ = false;      // In this turn, it has stored something or seen something new.
  bool signalled_ = false;       // The running strand has called NoteSignal.
  bool asleep_ = false;

  std::array<Row, 3> thread_index_;
};

}  // namespace warpcheck::internal::model
