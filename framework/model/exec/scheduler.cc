// Spreads a grid over host threads. Each takes clusters in order, as a GPU starts them, and runs
// one at a time. Only when nothing moves does it let lanes overtake, or take on more clusters.

#include "model/exec/scheduler.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "core/settings.h"
#include "core/text.h"
#include "model/exec/block.h"
#include "model/exec/progress.h"

namespace warpcheck::model::exec {
namespace {

constexpr U64 kDefaultLoopLimit = 2'000'000'000;
constexpr U64 kStepsBeforeThreads = 50'000;  // A shorter launch is over before a thread starts.
constexpr U64 kStepsBetweenReports = 1 << 20;
constexpr U64 kRoundsBeforeOvertaking = 64;
constexpr U64 kRoundsBeforeSleeping = 256;
constexpr U64 kSpinningStepsBeforeMore = 1 << 24;
constexpr U64 kStepsOfAStalledRound = 256;

// Kernels round to nearest and keep subnormals, whatever the host program has chosen.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

class Scheduler {
 public:
  Scheduler(const Grid& grid, Totals* totals)
      : grid_(grid),
        totals_(totals),
        clusters_(Volume(ClusterCounts(grid))),
        progress_(stderr, grid.kernel.symbol, Volume(grid.launch.grid)) {
    const Launch& launch = grid.launch;
    const Settings& settings = Settings::Process();
    const U64 threads =
        launch.host_threads ? *launch.host_threads : settings.Count("threads").value_or(0);
    static const unsigned kCores = std::max(1U, std::thread::hardware_concurrency());
    threads_ = std::min<U64>(threads != 0 ? threads : kCores, clusters_);
    limit_ = launch.loop_limit ? *launch.loop_limit
                               : settings.Count("loop_limit").value_or(kDefaultLoopLimit);
    const U64 per_sm =
        std::min<U64>(launch.threads_per_sm / Volume(launch.block), launch.blocks_per_sm);
    most_resident_ = launch.cooperative
                         ? clusters_
                         : std::max(threads_, per_sm * launch.sm_count / Volume(grid.cluster));
  }

  void Run() {
    Work(/*leads=*/true);
    for (std::thread& helper : helpers_) helper.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  class Worker;

  void Work(bool leads);

  void StartHelpers() {
    try {
      while (helpers_.size() + 1 < threads_ && next_ < clusters_) {
        helpers_.emplace_back([this] { Work(/*leads=*/false); });
      }
    } catch (const std::system_error&) {
      threads_ = helpers_.size() + 1;  // The system has no more threads to give.
    }
  }

  const Grid& grid_;
  Totals* totals_;
  const U64 clusters_;
  U64 threads_ = 1;
  U64 limit_ = 0;
  U64 most_resident_ = 0;
  Progress progress_;
  std::vector<std::thread> helpers_;

  std::atomic<U64> next_ = 0;
  std::atomic<U64> finished_ = 0;
  std::atomic<int> moving_ = 0;  // Workers whose last round got somewhere.
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;  // For the totals and the failure.
  std::exception_ptr failure_;
};

class Scheduler::Worker {
 public:
  Worker(Scheduler& scheduler, bool leads)
      : scheduler_(scheduler), core_(scheduler.grid_), leads_(leads) {}
  ~Worker() { SetMoving(false); }

  void Run() {
    SetMoving(true);
    while (!scheduler_.failed_ && (!resident_.empty() || Admit())) {
      const U64 before = core_.steps;
      if (RunRound()) {
        stalled_rounds_ = 0;
        SetMoving(true);
        Charge(core_.steps - before);
      } else {
        Stall(core_.steps - before);
      }
      if (leads_) Lead();
    }
  }

  Core& core() { return core_; }

 private:
  // Takes the next cluster, if there is one and the device has room for it.
  bool Admit() {
    U64 number = scheduler_.next_;
    do {
      const U64 room_ends = scheduler_.finished_ + scheduler_.most_resident_;
      if (number >= std::min(scheduler_.clusters_, room_ends)) return false;
    } while (!scheduler_.next_.compare_exchange_weak(number, number + 1));
    resident_.push_back(spare_ ? std::move(spare_) : std::make_unique<Cluster>(core_));
    resident_.back()->Start(number);
    return true;
  }

  // The blocks may be waiting for some that have not started, as they may on a GPU if all fit.
  void AdmitMore() {
    spinning_steps_ = 0;
    for (std::size_t more = resident_.size(); more > 0; --more) {
      if (!Admit()) return;
      stalled_rounds_ = 0;
    }
  }

  // Gives each warp a turn, and says whether any got somewhere.
  bool RunRound() {
    const bool overtake = stalled_rounds_ >= rounds_before_overtaking_;
    bool progressed = false;
    spinner_ = nullptr;
    for (std::unique_ptr<Cluster>& cluster : resident_) {
      bool ran = false;
      for (Block& block : cluster->blocks()) {
        for (Warp& warp : block.warps()) {
          if (warp.done()) continue;
          const bool could_overtake = overtake && !warp.converged();
          const Warp::Turn turn = warp.Run(overtake);
          ran |= turn != Warp::Turn::kBlocked;
          progressed |= turn == Warp::Turn::kProgressed;
          if (turn == Warp::Turn::kSpun && spinner_ == nullptr) spinner_ = &warp;
          if (turn == Warp::Turn::kProgressed && could_overtake) rounds_before_overtaking_ = 1;
        }
      }
      if (!ran) cluster->FailAsDeadlocked();
      if (!cluster->done()) continue;
      spare_ = std::move(cluster);
      ++scheduler_.finished_;
      unfinished_steps_ = spinning_steps_ = 0;
    }
    std::erase(resident_, nullptr);
    return progressed;
  }

  void Stall(U64 steps) {
    SetMoving(false);
    if (++stalled_rounds_ <= rounds_before_overtaking_) return Charge(steps);
    if (scheduler_.moving_ == 0 || scheduler_.grid_.launch.cooperative) AdmitMore();
    if (scheduler_.moving_ == 0) return Charge(4 * steps + kStepsOfAStalledRound);
    // To wait for another thread's work is not to loop without end.
    if (stalled_rounds_ < kRoundsBeforeSleeping) return std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }

  void Charge(U64 steps) {
    if (resident_.empty()) return;
    unfinished_steps_ += steps;
    // The blocks of a cooperative launch may wait for each other in ways that show no poll.
    if (spinner_ != nullptr || scheduler_.grid_.launch.cooperative) spinning_steps_ += steps;
    if (spinning_steps_ > kSpinningStepsBeforeMore) AdmitMore();
    if (scheduler_.limit_ == 0 || unfinished_steps_ <= scheduler_.limit_) return;
    Culprit().FailInPlace(
        FaultKind::kEndless,
        fmt::format(
            "{} Its block has not finished within the limit of {} steps. If it is only slow, "
            "raise WARPCHECK_LOOP_LIMIT, or set that to 0 for no limit.",
            spinner_ != nullptr ? "Endless loop: it waits for a value that never comes."
                                : "Endless loop.",
            FormatNumber(scheduler_.limit_)));
  }

  Warp& Culprit() {
    Warp* culprit = spinner_;
    for (const auto& cluster : resident_) {
      for (Block& block : cluster->blocks()) {
        for (Warp& warp : block.warps()) {
          if (warp.done()) continue;
          if (culprit == nullptr || (culprit->asleep() && !warp.asleep())) culprit = &warp;
        }
      }
    }
    return *culprit;
  }

  void Lead() {
    if (core_.steps < next_report_ && stalled_rounds_ == 0) return;
    next_report_ = core_.steps + kStepsBetweenReports;
    scheduler_.StartHelpers();
    scheduler_.progress_.Update(scheduler_.finished_ * Volume(core_.grid.cluster));
  }

  void SetMoving(bool moving) {
    if (std::exchange(moving_, moving) != moving) scheduler_.moving_ += moving ? 1 : -1;
  }

  Scheduler& scheduler_;
  Core core_;
  const bool leads_;
  std::vector<std::unique_ptr<Cluster>> resident_;
  std::unique_ptr<Cluster> spare_;
  Warp* spinner_ = nullptr;  // A warp that polled in vain in the last round.
  bool moving_ = false;
  U64 stalled_rounds_ = 0;
  U64 rounds_before_overtaking_ = kRoundsBeforeOvertaking;  // Fewer, once it has helped.
  U64 unfinished_steps_ = 0;                                // Since a cluster last finished.
  U64 spinning_steps_ = 0;
  U64 next_report_ = kStepsBeforeThreads;
};

void Scheduler::Work(bool leads) {
  try {
    const DefaultFloatingPoint floating_point;
    Worker worker(*this, leads);
    worker.Run();
    const std::lock_guard lock(mutex_);
    if (totals_ != nullptr) totals_->Add(worker.core());
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
}

}  // namespace

void RunGrid(const Grid& grid, Totals* totals) { Scheduler(grid, totals).Run(); }

}  // namespace warpcheck::model::exec
