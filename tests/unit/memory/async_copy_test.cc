// The two sides of cp.async, against what CUPTI counted for single copies on a GH100.

#include "memory/rules/rules.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "memory/stream/site_cost.h"

namespace warpcheck::internal {
namespace {

// Sectors, their ideal, lines, wavefronts and their ideal.
using Counts = std::array<U64, 5>;

// A row of gh100_async_copies.csv. Its source offsets are -1 for an inactive lane, and -2 for one
// that only fills its destination with zeros.
struct RecordedCopy {
  std::string text;
  Access access{.mechanism = Mechanism::kAsyncCopy};
  LanePattern sources;
  Destinations destinations;
  Counts counts{};
};

std::vector<RecordedCopy> RecordedCopies() {
  std::ifstream file(WARPCHECK_TESTS_DIR "/unit/memory/gh100_async_copies.csv");
  std::vector<RecordedCopy> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    RecordedCopy& row = rows.emplace_back();
    row.text = line;
    std::ranges::replace(line, ',', ' ');
    std::istringstream fields(line);
    std::string cache;
    fields >> cache >> row.access.width;
    if (cache.starts_with("cg")) row.access.cache = CachePolicy::kPastL1;
    row.access.reads_parts = cache == "cg-parts";
    for (int lane = 0; lane < kLanes; ++lane) {
      S64 offset = 0;
      fields >> offset;
      row.sources.offsets[lane] = offset;
      if (offset >= 0) row.sources.lanes |= LaneBit(lane);
      if (offset != -1) row.destinations.lanes |= LaneBit(lane);
    }
    for (U64& address : row.destinations.addresses) fields >> address;
    for (U64& count : row.counts) fields >> count;
  }
  return rows;
}

// What one instruction costs that makes each of these copies `times` times, at different lines.
Counts Meter(std::span<const RecordedCopy> rows, U64 times) {
  const RequestSite site{.access = rows.front().access};
  SiteMeter meter(site, kVoltaRules);
  for (U64 time = 0; time < times; ++time) {
    for (const RecordedCopy& row : rows) {
      Destinations destinations = row.destinations;
      for (U64& address : destinations.addresses) address += time * 384;
      LanePattern pattern = row.sources;
      pattern.destinations = &destinations;
      meter.Add({.site = &site, .pattern = &pattern, .base = time * 640});
    }
  }
  const Cost global = meter.Finish().at(0).total;
  const Cost shared = meter.Finish().at(1).total;
  EXPECT_EQ(global.requests, rows.size() * times);
  EXPECT_EQ(shared.requests, global.requests);
  EXPECT_EQ(shared.lines, global.lines);
  return {global.transactions, global.ideal_transactions, global.lines, shared.transactions,
          shared.ideal_transactions};
}

TEST(AsyncCopyRules, ReproduceEveryRecordedCopy) {
  const std::vector<RecordedCopy> rows = RecordedCopies();
  ASSERT_EQ(rows.size(), 1350U);
  for (const RecordedCopy& row : rows) EXPECT_EQ(Meter({&row, 1}, 1), row.counts) << row.text;
}

// A few shapes stay in the meter's cache, and all of them overflow it.
TEST(AsyncCopyRules, PriceRepeatsAsTheFirst) {
  std::vector<RecordedCopy> rows = RecordedCopies();
  std::erase_if(rows, [](const RecordedCopy& row) { return !row.text.starts_with("cg,"); });
  constexpr U64 kTimes = 3;
  for (const std::size_t shapes : {std::size_t{20}, rows.size()}) {
    const auto some = std::span(rows).first(shapes);
    Counts sum{};
    for (const RecordedCopy& row : some) {
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += kTimes * row.counts[i];
    }
    EXPECT_EQ(Meter(some, kTimes), sum);
  }
}

}  // namespace
}  // namespace warpcheck::internal
