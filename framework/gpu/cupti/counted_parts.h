// Counts the parts of a whole test or program with the instruction counters.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "gpu/cupti/instruction_runs.h"
#include "gpu/watch/open_run.h"

namespace warpcheck::internal::gpu::cupti {

class CountedParts final : public PartCounter {
 public:
  struct Context {
    CUcontext handle = nullptr;
    Origin origin;
    const InstructionCounter* counter = nullptr;
  };

  // What it asks of the backend.
  struct Sources {
    std::function<CUcontext()> current_context;
    std::function<Context()> open_context;  // Readies the current one for counting.
    std::function<CubinsByChecksum()> cubins;
  };

  CountedParts(InstructionRuns& runs, Sources sources)
      : runs_(runs), sources_(std::move(sources)) {}

  bool NeedsRestart(const Launches& next) override;
  Origin Restart() override;
  void NoteLaunch(const Launches& next) override { runs_.NotePatched(next); }
  void SwitchOff() noexcept override { runs_.SwitchOff(); }
  void ReadInto(const std::string& part, Launches launches) override;
  Measurement Result(const std::string& part, const Origin& origin) override;

  // Adds segments that have just been read.
  void Add(const std::string& part, std::span<const Segment> segments);

 private:
  // The sum of the segments that ran one set of kernels. A training loop has thousands of those.
  // Segments of other kernels stay apart, since that is what tells who called a shared function.
  struct SegmentSum {
    using Counter = std::tuple<std::uint32_t, std::string, std::uint32_t, std::string>;

    void Add(const Segment& segment);
    Segment Total() const;

    Launches launches;
    std::map<Counter, std::uint64_t> values;  // By a SassRecord's other members.
  };
  using SumsByKernels = std::map<std::vector<std::string>, SegmentSum>;

  InstructionRuns& runs_;
  const Sources sources_;
  std::map<std::string, SumsByKernels> parts_;
  CubinsByChecksum cubins_;  // All that were loaded at any reading.
};

}  // namespace warpcheck::internal::gpu::cupti
