// The optional second argument of Measure.

#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace warpcheck {

// Some bytes of global memory that a test has given a name.
struct NamedBuffer {
  std::string name;
  const void* start = nullptr;
  std::size_t bytes = 0;
};

// Asks Measure for more than the exact metrics, which it always collects. Each setter changes the
// object and returns it, so calls can be chained:
//
//   Measure(work, Options().Counters({"bank_reads"}).WarmCache());
class Options {
 public:
  // Adds metrics that are collected on request: footprints, and hardware counters by catalogue name
  // or raw CUPTI name. A GPU reads only a few counters at a time, so the work may then run more
  // than once.
  Options& Counters(std::initializer_list<std::string> names) & {
    return Counters(std::vector<std::string>(names));
  }
  Options& Counters(const std::vector<std::string>& names) & {
    counters_.insert(counters_.end(), names.begin(), names.end());
    return *this;
  }

  // Sets a function to call before every run of the work, the first included, for work that changes
  // its own inputs. The kernels that it launches are not counted.
  Options& BeforeEachRun(std::function<void()> restore_inputs) & {
    before_each_run_ = std::move(restore_inputs);
    return *this;
  }

  // Leaves L2 as the previous run of the work left it, where it would otherwise start cold.
  Options& WarmCache() & {
    warm_cache_ = true;
    return *this;
  }

  // Names some global memory, which may be a part of an allocation, so that Profile::Buffer can
  // give the traffic on it. This also collects the footprints. Buffers must not overlap.
  Options& Buffer(std::string name, const void* start, std::size_t bytes) & {
    buffers_.push_back({std::move(name), start, bytes});
    return *this;
  }

  // Has the model simulate its caches for a GPU with so many times fewer multiprocessors, and so
  // many times less L2. A small input then overflows L2 as a large one does on the real GPU.
  Options& ShrinkMachine(int factor) & {
    shrink_factor_ = factor;
    return *this;
  }

  // The same setters for a temporary. The statement `options.WarmCache();` is useful, whereas
  // `Options().WarmCache();` has no effect, so only these warn when their result is dropped.
  [[nodiscard]] Options& Counters(std::initializer_list<std::string> names) && {
    return Counters(names);
  }
  [[nodiscard]] Options& Counters(const std::vector<std::string>& names) && {
    return Counters(names);
  }
  [[nodiscard]] Options& BeforeEachRun(std::function<void()> restore_inputs) && {
    return BeforeEachRun(std::move(restore_inputs));
  }
  [[nodiscard]] Options& WarmCache() && { return WarmCache(); }
  [[nodiscard]] Options& Buffer(std::string name, const void* start, std::size_t bytes) && {
    return Buffer(std::move(name), start, bytes);
  }
  [[nodiscard]] Options& ShrinkMachine(int factor) && { return ShrinkMachine(factor); }

  [[nodiscard]] const std::vector<std::string>& counters() const { return counters_; }
  [[nodiscard]] const std::function<void()>& before_each_run() const { return before_each_run_; }
  [[nodiscard]] bool warm_cache() const { return warm_cache_; }
  [[nodiscard]] const std::vector<NamedBuffer>& buffers() const { return buffers_; }
  [[nodiscard]] int shrink_factor() const { return shrink_factor_; }

 private:
  std::vector<std::string> counters_;
  std::function<void()> before_each_run_ = [] {};
  bool warm_cache_ = false;
  std::vector<NamedBuffer> buffers_;
  int shrink_factor_ = 1;
};

}  // namespace warpcheck
