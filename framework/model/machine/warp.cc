// The dispatch loop, and the order in which a warp's strands run.

#include "model/machine/warp.h"

#include <algorithm>
#include <utility>

#include "model/machine/block.h"
#include "model/machine/host_thread.h"

namespace warpcheck::internal::model {
namespace {

constexpr U64 kStepsInATurn = 1 << 16;

// A loop that stores or counts as it polls looks like work, but may be waiting all the same. After
// so many turns in it, the other lanes of its warp get to run.
constexpr U32 kMostSpinsInARow = 4096;

bool WaitsForMembers(const Op& op) {
  return op.kind() == OpKind::kCollective || op.kind() == OpKind::kWholeWarp;
}

bool MayTakeALock(const ptx::Instruction& poll) {
  return poll.name == "atom" && (poll.Has("cas") || poll.Has("exch"));
}

}  // namespace

Warp::Warp(HostThread& host_thread, Block& block, int index)
    : host_thread_(host_thread), block_(block), index_(index), root_(std::make_shared<Frame>()) {
  const Grid& grid = host_thread.grid;
  const U64 first = static_cast<U64>(index) * kLanes;
  threads_ = kAllLanes >> (kLanes - std::min<U64>(kLanes, Volume(grid.launch.block) - first));
  for (int lane = 0; lane < kLanes; ++lane) {
    const Extent thread = Coordinates(first + lane, grid.launch.block);
    for (int axis = 0; axis < 3; ++axis) thread_index_[axis][lane] = thread[axis];
  }
  rows_[0] = const_cast<Row*>(grid.kernel.code->constants.data());  // No op writes to one.
  regions_[static_cast<int>(Window::kShared)] = block.shared();
  regions_[static_cast<int>(Window::kParam)] = {
      .size = grid.parameters.size(), .host = reinterpret_cast<U64>(grid.parameters.data())};
  root_->path = &host_thread.root;
  root_->registers = std::make_unique<Row[]>(host_thread.root.function().rows);
}

void Warp::Start() {
  const FunctionCode& kernel = host_thread_.root.function();
  live_ = threads_;
  polls_ = {};
  spins_ = 0;
  passed_barrier_ = false;
  Enter(root_);
  ResizeFrame(kernel.ops[0], kernel.frame_bytes);
  strands_.push_back({kernel.ops.data(), live_, root_});
}

void Warp::Enter(std::shared_ptr<Frame> frame) {
  frame_ = std::move(frame);
  rows_[1] = frame_->registers.get();
  access_units_ = frame_->path->accesses().data();
  regions_[static_cast<int>(Window::kLocal)].size = frame_->local_end;
}

Warp::Turn Warp::Run(bool overtake) {
  host_thread_.requests.SetWarp(block_.number(), index());
  turn_end_ = host_thread_.steps + kStepsInATurn;
  progressed_ = false;
  const Turn turn = RunStrands(overtake);
  if (!block_.is_waiting() || turn == Turn::kBlocked) return turn;
  // The whole block is waiting in a loop with a barrier. To reach that once more is no progress.
  if (!progressed_ && !done() && host_thread_.steps < turn_end_) return Turn::kWaited;
  block_.set_waiting(false);
  return turn;
}

Warp::Turn Warp::RunStrands(bool overtake) {
  for (Strand& strand : strands_) strand.spinning = strand.sleeping = false;

  Turn turn = Turn::kBlocked;
  while (!asleep_) {
    Strand* chosen = Choose();
    if (chosen == nullptr && WakeSleepers()) chosen = Choose();
    if (chosen == nullptr) break;
    const Op* op = chosen->op;
    const Mask lanes = chosen->lanes;
    Enter(std::move(chosen->frame));
    if (chosen != &strands_.back()) *chosen = std::move(strands_.back());
    strands_.pop_back();
    if (lanes == live_) spins_ = 0;

    const Stop stop = RunStrand(op, lanes);
    const bool spun = stop == Stop::kSpun || stop == Stop::kYielded;
    turn = Turn::kProgressed;
    if (stop == Stop::kSpun && !progressed_) turn = waited_ ? Turn::kWaited : Turn::kSpun;
    const bool passed_over = overtake && stop == Stop::kSpun;
    if (spun && !passed_over && ++spins_ < kMostSpinsInARow) return turn;
    if (stop == Stop::kOutOfTime) break;
    if (std::exchange(signalled_, false) && host_thread_.steps < turn_end_) {
      for (Strand& strand : strands_) strand.spinning &= spun;
    }
  }
  spins_ = 0;
  if (done()) block_.Retire(*this);
  return turn;
}

// Finds the strand that is furthest behind among those that can run, or null. Also notes how far it
// may run before another is further behind.
Warp::Strand* Warp::Choose() {
  Strand* best = nullptr;
  U64 best_order = ~U64{0};
  next_order_ = best_order;
  for (Strand& strand : strands_) {
    if (strand.meeting) continue;
    const U64 order = Order(*strand.op, *strand.frame);
    if (!strand.spinning && !strand.sleeping &&
        (order < best_order || best == nullptr || (order == best_order && strand.op < best->op))) {
      next_order_ = std::min(next_order_, best_order);
      best = &strand;
      best_order = order;
    } else {
      next_order_ = std::min(next_order_, order);
    }
  }
  return best;
}

bool Warp::WakeSleepers() {
  bool any = false;
  for (Strand& strand : strands_) any |= std::exchange(strand.sleeping, false);
  return any;
}

// Puts a strand among those that are not running. It merges with one at the same op if that op
// joins, or if `merge` is set.
void Warp::Park(Strand strand, bool merge) {
  if (strand.lanes == 0) return;
  if (merge || strand.op->joins) {
    for (Strand& other : strands_) {
      if (other.op == strand.op && other.frame == strand.frame && other.meeting == strand.meeting) {
        other.lanes |= strand.lanes;
        other.spinning = strand.spinning;
        return;
      }
    }
  }
  strands_.push_back(std::move(strand));
}

// The dispatch loop. Runs ops for one strand until it has to stop, and parks whatever is left of
// it.
Warp::Stop Warp::RunStrand(const Op* op, const Mask lanes) {
  const bool alone = next_order_ == ~U64{0};
  U64 steps = host_thread_.steps;
  Stop stop = Stop::kParked;
  while (true) {
    // Most ops need none of the tests below.
    for (; alone && op->kind() == OpKind::kPlain && op->guard == Slot(); ++op) {
      steps += op->steps;
      op->Run(*this, lanes);
    }

    steps += op->steps;
    Mask on = lanes;
    if (op->guard != Slot()) on &= TrueLanes(row(op->guard)) ^ op->guard_flip;

    if (on == 0) {
      ++op;
    } else if (op->kind() == OpKind::kPlain) [[likely]] {
      op->Run(*this, on);
      ++op;
    } else if (op->kind() == OpKind::kBranch && on == lanes) {
      // Every loop closes with an unguarded branch that joins.
      const Op& branch = *op;
      op += branch.As<Branch>().jump;
      if (branch.joins && (!polls_.empty() || steps >= turn_end_)) {
        const std::optional<Stop> spun = JudgeIteration(branch, lanes);
        if (spun || steps >= turn_end_) {
          stop = spun.value_or(Stop::kOutOfTime);
          Park({.op = op, .lanes = lanes, .frame = frame_, .spinning = spun.has_value()});
          break;
        }
      }
    } else if (WaitsForMembers(*op) && AllMembersPresent(*op, on)) {
      op->Run(*this, on);
      ++op;
      if (asleep_) {
        Park({op, lanes, frame_});
        break;
      }
    } else {
      Park({op + 1, lanes & ~on, frame_});
      Transfer(*op, on);
      if (op->kind() == OpKind::kCall && steps >= turn_end_) stop = Stop::kOutOfTime;
      break;
    }

    if (!alone && op->joins && Order(*op, *frame_) >= next_order_) {
      Park({op, lanes, frame_});
      break;
    }
  }
  host_thread_.steps = steps;
  return stop;
}

void Warp::NotePoll(const Op& op, U64 digest) {
  polls_.Add(Digest(digest, reinterpret_cast<U64>(&op)));
  last_poll_ = &frame_->path->function().body->instructions[op.instruction];
}

// Called at a loop's latch. Says why the strand should stop, or is unset if its lanes are at work.
// A loop that cannot be waiting leaves its polls to be judged by the loop around it.
std::optional<Warp::Stop> Warp::JudgeIteration(const Op& latch, Mask lanes) {
  if (latch.As<Branch>().loop == nullptr || polls_.empty()) return std::nullopt;
  const auto [activity, saw_news] = polls_.EndIteration(DigestOfLoops(latch, lanes));
  progressed_ |= saw_news;
  waited_ = activity == PollLog::LoopActivity::kWaiting;
  if (std::exchange(passed_barrier_, false)) block_.set_waiting(waited_);
  if (activity == PollLog::LoopActivity::kWorking) return std::nullopt;
  if (lanes == live_) return Stop::kSpun;

  Cluster& cluster = block_.cluster();
  if (MayTakeALock(*last_poll_)) {
    if (!last_poll_->NamesSharedMemory()) {
      cluster.NoteGlobalLock();
    } else if (waited_) {
      // No other cluster can release this lock, so there is nothing to be patient for.
      cluster.patience().rounds_before_overtaking = 1;
    }
  }
  if (waited_) return Stop::kSpun;
  std::set<const Op*>& presumed_waits = cluster.patience().presumed_waits;
  if (spins_ + 1 >= kMostSpinsInARow) presumed_waits.insert(&latch);
  return presumed_waits.contains(&latch) ? Stop::kSpun : Stop::kYielded;
}

// A digest of the state of this loop, and of the loops around the calls that led to it. One lane
// stands for all, since each must move on if the loop is to end.
U64 Warp::DigestOfLoops(const Op& latch, Mask lanes) const {
  U64 digest = lanes;
  const auto add = [&](const Op& op, const LoopState* state, const Frame& frame) {
    digest = Digest(digest, reinterpret_cast<U64>(&op));
    if (state == nullptr) return;
    for (const Slot slot : *state)
      digest = Digest(digest, frame.registers[slot.row()][FirstLane(lanes)]);
  };
  add(latch, latch.As<Branch>().loop, *frame_);
  for (const Frame* frame = frame_.get(); frame->caller; frame = frame->caller.get()) {
    add(*frame->call, frame->call->As<Call>().loop, *frame->caller);
  }
  return digest;
}

// Parks the lanes wherever the op sends them.
void Warp::Transfer(const Op& op, Mask lanes) {
  switch (op.kind()) {
    case OpKind::kBranch:
      return Park({&op + op.As<Branch>().jump, lanes, frame_});
    case OpKind::kBranchTable:
      for (const int lane : Lanes(lanes)) {
        const auto& table = op.As<BranchTable>();
        const U32 index = row(table.index)[lane];
        if (index >= table.jumps.size()) {
          Fail(op, lane, FaultKind::kIllegalInstruction, "The index is outside the branch table.");
        }
        Park({&op + table.jumps[index], kLaneBits[lane], frame_}, true);
      }
      return;
    case OpKind::kCall:
      return CallEach(op, lanes);
    case OpKind::kReturn:
      return ReturnToCaller(lanes);
    case OpKind::kSleep:
      op.Run(*this, lanes);
      return Park({.op = &op + 1, .lanes = lanes, .frame = frame_, .sleeping = true});
    case OpKind::kExit:
      live_ &= ~lanes;
      return HoldMeetings();
    default:
      Park({.op = &op, .lanes = lanes, .frame = frame_, .meeting = true}, true);
      return HoldMeetings();
  }
}

}  // namespace warpcheck::internal::model
