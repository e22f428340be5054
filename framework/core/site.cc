#include <warpcheck/site.h>

#include <mutex>
#include <numeric>
#include <utility>

namespace warpcheck {

std::string_view Name(Space space) {
  constexpr std::string_view kNames[] = {"global", "shared", "local"};
  return kNames[static_cast<int>(space)];
}

std::string_view Name(Kind kind) {
  constexpr std::string_view kNames[] = {"load", "store", "atomic"};
  return kNames[static_cast<int>(kind)];
}

std::string_view Name(Mechanism mechanism) {
  constexpr std::string_view kNames[] = {"plain",   "cp.async", "TMA",    "wgmma",
                                         "texture", "surface",  "remote", "constant"};
  return kNames[static_cast<int>(mechanism)];
}

std::uint64_t SizedTraffic::bytes_moved() const {
  return std::inner_product(transactions.begin(), transactions.end(), kSizes.begin(),
                            std::uint64_t{0});
}

std::uint64_t Site::ideal_bytes() const {
  return sized ? sized->bytes_requested : ideal_transactions * kSectorBytes;
}

std::uint64_t Site::bytes_moved() const {
  return sized ? sized->bytes_moved() : transactions * kSectorBytes;
}

// The copies of a Stack share this, so that its lines are looked up once, when first asked for.
struct Stack::State {
  std::mutex mutex;
  std::function<Stack()> resolve;
  std::vector<SourceLocation> frames;
  std::vector<std::vector<SourceLocation>> alternatives;
};

Stack::Stack(std::initializer_list<SourceLocation> frames)
    : Stack(std::vector<SourceLocation>(frames)) {}

Stack::Stack(std::vector<SourceLocation> frames) : Stack(std::move(frames), {}) {}

Stack::Stack(std::vector<SourceLocation> frames,
             std::vector<std::vector<SourceLocation>> alternatives)
    : state_(std::make_shared<State>()) {
  state_->frames = std::move(frames);
  state_->alternatives = std::move(alternatives);
}

Stack::Stack(std::function<std::vector<SourceLocation>()> resolve)
    : Stack([resolve = std::move(resolve)] { return resolve ? Stack(resolve()) : Stack(); }) {}

Stack::Stack(std::function<Stack()> resolve) : state_(std::make_shared<State>()) {
  state_->resolve = std::move(resolve);
}

const Stack::State& Stack::Resolved() const {
  static const State kNone;
  if (!state_) return kNone;
  const std::lock_guard lock(state_->mutex);
  if (state_->resolve) {
    const Stack resolved = state_->resolve();
    state_->frames = resolved.frames();
    state_->alternatives = resolved.alternatives();
    state_->resolve = nullptr;
  }
  return *state_;
}

const std::vector<SourceLocation>& Stack::frames() const { return Resolved().frames; }

const std::vector<std::vector<SourceLocation>>& Stack::alternatives() const {
  return Resolved().alternatives;
}

}  // namespace warpcheck
