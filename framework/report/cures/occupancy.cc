#include "report/cures/occupancy.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "chips/occupancy.h"
#include "core/text.h"
#include "memory/rules/lanes.h"

namespace warpcheck::internal {
namespace {

constexpr U64 kMostRegisters = 255;
constexpr double kOccupancyRounding = 0.01;  // A baseline may hold a rounded percentage.

// What one block takes of a multiprocessor.
struct BlockNeeds {
  int threads = 0;
  int registers = 0;  // For each thread.
  int shared_bytes = 0;
};

int BlocksOf(const Chip& chip, const BlockNeeds& needs) {
  cudaFuncAttributes kernel{};
  kernel.maxThreadsPerBlock = kMaxThreadsPerBlock;
  kernel.numRegs = needs.registers;
  kernel.maxDynamicSharedSizeBytes = chip.max_shared_bytes_per_block();
  return BlocksThatFit(chip, kernel, needs.threads, needs.shared_bytes).value_or(0);
}

double OccupancyWith(const Chip& chip, const BlockNeeds& needs) {
  return OccupancyOfBlocks(chip, BlocksOf(chip, needs), needs.threads);
}

// Unset if the kernel's needs are not known, or are not all that limits it. A preferred carveout of
// shared memory can do that too.
std::optional<BlockNeeds> NeedsOf(const KernelInfo& kernel, const Chip& chip) {
  if (!kernel.theoretical_occupancy || !kernel.threads_per_block || !kernel.registers_per_thread ||
      !kernel.shared_bytes_per_block || *kernel.threads_per_block > kMaxThreadsPerBlock ||
      *kernel.registers_per_thread > kMostRegisters ||
      *kernel.shared_bytes_per_block > static_cast<U64>(chip.max_shared_bytes_per_block())) {
    return std::nullopt;
  }
  const BlockNeeds needs{.threads = static_cast<int>(*kernel.threads_per_block),
                         .registers = static_cast<int>(*kernel.registers_per_thread),
                         .shared_bytes = static_cast<int>(*kernel.shared_bytes_per_block)};
  const double error = OccupancyWith(chip, needs) - *kernel.theoretical_occupancy;
  return std::abs(error) < kOccupancyRounding ? std::optional(needs) : std::nullopt;
}

// The most of one resource, up to what the block has, with which it alone allows that occupancy.
int MostThatAllows(double wanted, const Chip& chip, const BlockNeeds& needs,
                   int BlockNeeds::* resource) {
  BlockNeeds trial{.threads = needs.threads};
  int enough = 0;
  int too_much = needs.*resource + 1;
  while (too_much - enough > 1) {
    trial.*resource = (enough + too_much) / 2;
    (OccupancyWith(chip, trial) >= wanted ? enough : too_much) = trial.*resource;
  }
  return enough;
}

std::string DescribeGain(const Chip& chip, const BlockNeeds& now, const BlockNeeds& cured) {
  const auto percent = [&](const BlockNeeds& needs) {
    return FormatNumber(std::round(OccupancyWith(chip, needs) * 10) / 10);
  };
  return fmt::format("{}% → {}%", percent(now), percent(cured));
}

// For blocks that could not reach the occupancy even if they needed nothing.
std::string CureBySize(const Chip& chip, const BlockNeeds& needs, double wanted) {
  std::optional<BlockNeeds> nearest;
  for (BlockNeeds trial{kLanes, needs.registers, needs.shared_bytes};
       trial.threads <= kMaxThreadsPerBlock; trial.threads += kLanes) {
    if (OccupancyWith(chip, trial) < wanted) continue;
    nearest = trial;
    if (trial.threads > needs.threads) break;
  }
  if (!nearest) return {};
  return fmt::format("limited by blocks of {}: launch blocks of {}: {}",
                     FormatCount(needs.threads, "thread"), nearest->threads,
                     DescribeGain(chip, needs, *nearest));
}

std::string CureByResources(const Chip& chip, const BlockNeeds& needs, double wanted) {
  const BlockNeeds cured{
      .threads = needs.threads,
      .registers = MostThatAllows(wanted, chip, needs, &BlockNeeds::registers),
      .shared_bytes = MostThatAllows(wanted, chip, needs, &BlockNeeds::shared_bytes)};
  std::string limits;
  std::string changes;
  if (cured.registers < needs.registers) {
    limits = fmt::format("{} registers for each thread", needs.registers);
    changes = fmt::format(
        "use at most {}, by keeping fewer values live or with __launch_bounds__({}, {}), which may "
        "spill",
        cured.registers, needs.threads, BlocksOf(chip, cured));
  }
  if (cured.shared_bytes < needs.shared_bytes) {
    limits += fmt::format("{}{} bytes of shared memory for each block",
                          limits.empty() ? "" : " and ", FormatNumber(needs.shared_bytes));
    changes += fmt::format("{}use at most {} bytes", changes.empty() ? "" : ", and ",
                           FormatNumber(cured.shared_bytes));
  }
  return fmt::format("limited by {}: {}: {}", limits, changes, DescribeGain(chip, needs, cured));
}

}  // namespace

std::string CureForOccupancy(const KernelInfo& kernel, const Origin& origin, double wanted) {
  const Architecture* architecture = FindArchitecture(origin.arch);
  if (architecture == nullptr || architecture->is_old()) return {};
  const Chip& chip = architecture->chip;
  const std::optional<BlockNeeds> needs = NeedsOf(kernel, chip);
  if (!needs) return {};
  wanted = std::max(wanted - kOccupancyRounding, OccupancyWith(chip, *needs) + kOccupancyRounding);
  const bool size_allows_it = OccupancyWith(chip, {.threads = needs->threads}) >= wanted;
  return (size_allows_it ? CureByResources : CureBySize)(chip, *needs, wanted);
}

}  // namespace warpcheck::internal
