#include "memory/rules/rules.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace warpcheck::internal::model {
namespace {

// Each lane's byte offset, or -1.
using Offsets = std::array<std::int64_t, 32>;
using BySize = std::array<std::uint64_t, 3>;

Cost CostOf(const MemoryRules& rules, const Access& access, const Offsets& offsets,
            std::uint64_t base = 1 << 20) {
  std::array<std::uint64_t, 32> addresses;
  std::uint32_t active = 0;
  for (int lane = 0; lane < 32; ++lane) {
    addresses[lane] = base + offsets[lane];
    if (offsets[lane] >= 0) active |= 1U << lane;
  }
  return rules.CostOf(access, {addresses, active});
}

Offsets Strided(int stride, int first = 0, int lanes = 32) {
  Offsets offsets;
  for (int lane = 0; lane < 32; ++lane) offsets[lane] = lane < lanes ? first + lane * stride : -1;
  return offsets;
}

Access Load(Space space, int width, CachePolicy cache = CachePolicy::kDefault) {
  return {space, Kind::kLoad, width, cache};
}

// A row of gh100_warp_accesses.csv.
struct Recorded {
  std::string text;
  Access access;
  Offsets offsets;
  std::int64_t bank_reads;
  std::uint64_t instrumented, ideal, lines;
};

std::vector<Recorded> RecordedAccesses() {
  std::ifstream file(WARPCHECK_TESTS_DIR "/unit/memory/gh100_warp_accesses.csv");
  std::vector<Recorded> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    Recorded& row = rows.emplace_back();
    row.text = line;
    std::ranges::replace(line, ',', ' ');
    std::istringstream fields(line);
    std::string space, op, unused;
    fields >> space >> op >> row.access.width;
    row.access.space = space == "global" ? Space::kGlobal : Space::kShared;
    row.access.kind = op == "ld" ? Kind::kLoad : Kind::kStore;
    for (std::int64_t& offset : row.offsets) fields >> offset;
    fields >> unused >> unused >> unused >> row.bank_reads >> unused >> unused;
    fields >> row.instrumented >> row.ideal >> row.lines;
  }
  return rows;
}

TEST(VoltaRules, ReproduceTheRecordedAccesses) {
  const std::vector<Recorded> rows = RecordedAccesses();
  ASSERT_EQ(rows.size(), 1380U);
  std::vector<std::string> different;
  for (const Recorded& row : rows) {
    const Cost cost = CostOf(kVoltaRules, row.access, row.offsets);
    if (cost.transactions == row.instrumented && cost.ideal_transactions == row.ideal &&
        cost.lines == row.lines) {
      continue;
    }
    different.push_back(row.text);
    // No rule is known for these: 16-byte shared loads with scattered inactive lanes.
    EXPECT_TRUE(row.text.starts_with("shared,ld,16,") && row.text.find("-1") != std::string::npos)
        << row.text;
    EXPECT_NEAR(cost.transactions, row.instrumented, 1) << row.text;
  }
  EXPECT_LE(different.size(), 2U) << testing::PrintToString(different);
}

// The counter advances in steps of two, so a recorded value is itself only good to within one.
TEST(VoltaRules, ReproduceTheRecordedBankReads) {
  for (const Recorded& row : RecordedAccesses()) {
    EXPECT_NEAR(CostOf(kVoltaRules, row.access, row.offsets).bank_reads, row.bank_reads, 1)
        << row.text;
  }
}

TEST(VoltaRules, TellApartLanesThatAreGigabytesApart) {
  for (const int shift : {26, 27, 31, 32, 34}) {
    Offsets offsets;
    for (int lane = 0; lane < 32; ++lane) offsets[lane] = std::int64_t{lane ^ 16} << shift;
    const Cost cost = CostOf(kVoltaRules, Load(Space::kGlobal, 4), offsets);
    EXPECT_EQ(cost.transactions, 32U) << shift;
    EXPECT_EQ(cost.lines, 32U) << shift;
  }
}

TEST(VoltaRules, InterleaveLocalMemoryByWord) {
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kLocal, 4), Strided(0)).transactions, 4U);
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kLocal, 1), Strided(0, 3)).transactions, 4U);
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kLocal, 16), Strided(0)).transactions, 16U);
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kLocal, 4), Strided(0, 0, 9)).transactions, 2U);
  const Cost indexed = CostOf(kVoltaRules, Load(Space::kLocal, 4), Strided(4));
  EXPECT_EQ(indexed.transactions, 32U);
  EXPECT_EQ(indexed.ideal_transactions, 32U);
  EXPECT_EQ(indexed.requests, 1U);
}

// As an H200 gave for each of 4,419 sets of active lanes.
TEST(VoltaRules, BroadcastSixteenBytesToAnySixteenLanesAtOnce) {
  Offsets offsets;
  for (int lane = 0; lane < 32; ++lane) offsets[lane] = lane % 2 == 0 ? 48 : -1;
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kShared, 16), offsets).transactions, 1U);
  offsets[1] = 48;
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kShared, 16), offsets).transactions, 2U);
}

// As an H200 gave for each of 4,278 patterns of addresses.
TEST(VoltaRules, ServeALoneLowHalfAtOnceUnlessItConflicts) {
  Offsets offsets;
  for (int lane = 0; lane < 32; ++lane) offsets[lane] = lane < 16 ? lane % 3 * 16 : -1;
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kShared, 16), offsets).transactions, 1U);
  offsets[15] = 128;
  EXPECT_EQ(CostOf(kVoltaRules, Load(Space::kShared, 16), offsets).transactions, 3U);
}

TEST(VoltaRules, ServeEachMatrixApart) {
  const auto matrices = [](int count, int row_stride) {
    Access access = Load(Space::kShared, 16);
    access.matrices = count;
    return CostOf(kVoltaRules, access, Strided(row_stride));
  };
  EXPECT_EQ(matrices(4, 16).transactions, 4U);
  EXPECT_EQ(matrices(4, 16).bank_reads, 128U);
  EXPECT_EQ(matrices(1, 144).transactions, 1U);
  EXPECT_EQ(matrices(2, 128).transactions, 16U);
  EXPECT_EQ(matrices(2, 128).ideal_transactions, 2U);
}

TEST(VoltaRules, SerialiseSharedAtomicsOnOneAddress) {
  Offsets fours;
  for (int lane = 0; lane < 32; ++lane) fours[lane] = lane / 4 * 4;
  const auto cost = [](AtomicForm form, int width, const Offsets& offsets) {
    const Access access{
        .space = Space::kShared, .kind = Kind::kAtomic, .width = width, .atomic = form};
    const Cost each = CostOf(kVoltaRules, access, offsets);
    return std::pair<int, int>(each.transactions, each.ideal_transactions);
  };
  EXPECT_EQ(cost(AtomicForm::kSerial, 4, fours), std::pair(4, 1));
  EXPECT_EQ(cost(AtomicForm::kSerial, 4, Strided(128)), std::pair(32, 1));
  EXPECT_EQ(cost(AtomicForm::kCounted, 4, fours), std::pair(1, 1));
  EXPECT_EQ(cost(AtomicForm::kCompareAndSwap, 4, fours), std::pair(8, 2));
  EXPECT_EQ(cost(AtomicForm::kCompareAndSwap, 8, Strided(8)), std::pair(4, 4));
}

TEST(OldRules, SizeGlobalTransactionsAsDocumented) {
  const struct {
    const char* what;
    const MemoryRules& rules;
    Access access;
    Offsets offsets;
    BySize by_size;
    std::uint64_t ideal, bytes_requested;
  } cases[] = {
      {"Fermi, aligned", kFermiRules, Load(Space::kGlobal, 4), Strided(4), {0, 0, 1}, 1, 128},
      {"Fermi, shifted", kFermiRules, Load(Space::kGlobal, 4), Strided(4, 4), {0, 0, 2}, 1, 128},
      {"Fermi, no L1", kFermiNoL1Rules, Load(Space::kGlobal, 4), Strided(4), {4, 0, 0}, 4, 128},
      {"Fermi, ld.cg",
       kFermiRules,
       Load(Space::kGlobal, 4, CachePolicy::kPastL1),
       Strided(4, 4),
       {5, 0, 0},
       4,
       128},
      {"Fermi, store",
       kFermiRules,
       {Space::kGlobal, Kind::kStore, 4},
       Strided(4),
       {4, 0, 0},
       4,
       128},
      {"Fermi, wide broadcast",
       kFermiRules,
       Load(Space::kGlobal, 16),
       Strided(0),
       {0, 0, 4},
       4,
       512},
      {"Kepler, broadcast", kKeplerRules, Load(Space::kGlobal, 4), Strided(0), {1, 0, 0}, 1, 32},
      {"Kepler, ld.ca",
       kKeplerRules,
       Load(Space::kGlobal, 4, CachePolicy::kThroughL1),
       Strided(4),
       {0, 0, 1},
       1,
       128},
      {"Kepler, local", kKeplerRules, Load(Space::kLocal, 8), Strided(0), {0, 0, 2}, 2, 256},
      {"Kepler, L1", kKeplerL1Rules, Load(Space::kGlobal, 8), Strided(8), {0, 0, 2}, 2, 256},
      {"GT200, aligned", kGt200Rules, Load(Space::kGlobal, 4), Strided(4), {0, 2, 0}, 2, 128},
      {"GT200, shifted", kGt200Rules, Load(Space::kGlobal, 4), Strided(4, 4), {1, 1, 1}, 2, 128},
      {"GT200, bytes", kGt200Rules, Load(Space::kGlobal, 1), Strided(4), {4, 0, 0}, 2, 32},
      {"GT200, scattered", kGt200Rules, Load(Space::kGlobal, 16), Strided(256), {32, 0, 0}, 4, 512},
  };
  for (const auto& each : cases) {
    const Cost cost = CostOf(each.rules, each.access, each.offsets);
    EXPECT_EQ(cost.sized.transactions, each.by_size) << each.what;
    EXPECT_EQ(cost.ideal_transactions, each.ideal) << each.what;
    EXPECT_EQ(cost.sized.bytes_requested, each.bytes_requested) << each.what;
  }
}

TEST(OldRules, CountSharedPassesAsDocumented) {
  const struct {
    const char* what;
    const MemoryRules& rules;
    int width, stride;
    std::uint64_t passes, ideal;
  } cases[] = {
      {"GT200, words", kGt200Rules, 4, 4, 2, 2},
      {"GT200, broadcast", kGt200Rules, 4, 0, 2, 2},
      {"GT200, one bank", kGt200Rules, 4, 64, 32, 2},
      {"GT200, bytes", kGt200Rules, 1, 1, 8, 2},
      {"GT200, doubles", kGt200Rules, 8, 8, 8, 4},
      {"Fermi, bytes", kFermiRules, 1, 1, 1, 1},
      {"Fermi, stride 2", kFermiRules, 4, 8, 2, 1},
      {"Fermi, doubles", kFermiRules, 8, 8, 2, 2},
      {"Fermi, int4", kFermiRules, 16, 16, 4, 4},
      {"Fermi, int4, stride 2", kFermiRules, 16, 32, 6, 4},
      {"Kepler, stride 2", kKeplerRules, 4, 8, 1, 1},
      {"Kepler, stride 32", kKeplerRules, 4, 128, 16, 1},
      {"Kepler, doubles", kKeplerRules, 8, 8, 1, 1},
      {"Kepler, int4", kKeplerRules, 16, 16, 2, 2},
  };
  for (const auto& each : cases) {
    const Cost cost = CostOf(each.rules, Load(Space::kShared, each.width), Strided(each.stride));
    EXPECT_EQ(cost.transactions, each.passes) << each.what;
    EXPECT_EQ(cost.ideal_transactions, each.ideal) << each.what;
  }
}

// The slow and obvious forms of the rules, byte by byte.

std::set<std::int64_t> Blocks(const Offsets& offsets, int first, int lanes, int width, int size) {
  std::set<std::int64_t> blocks;
  for (int lane = first; lane < first + lanes; ++lane) {
    for (int byte = 0; byte < width && offsets[lane] >= 0; ++byte) {
      blocks.insert((offsets[lane] + byte) / size);
    }
  }
  return blocks;
}

std::uint64_t SumOverGroups(int group, const std::function<std::uint64_t(int)>& count) {
  std::uint64_t sum = 0;
  for (int first = 0; first < 32; first += group) sum += count(first);
  return sum;
}

std::uint64_t Degree(const std::set<std::int64_t>& words, int words_in_row) {
  std::map<std::int64_t, std::set<std::int64_t>> rows_of_bank;
  std::uint64_t degree = 0;
  for (const std::int64_t word : words) {
    rows_of_bank[word % 32].insert(word / words_in_row);
    degree = std::max<std::uint64_t>(degree, rows_of_bank[word % 32].size());
  }
  return degree;
}

BySize Gt200Transactions(Offsets waiting, int width) {
  BySize by_size{};
  for (int lowest = 0; lowest < 32; ++lowest) {
    if (waiting[lowest] < 0) continue;
    int size = width == 1 ? 32 : width == 2 ? 64 : 128;
    const std::int64_t segment = waiting[lowest] / size;
    std::int64_t low = waiting[lowest];
    std::int64_t high = low;
    for (int lane = lowest; lane < (lowest / 16 + 1) * 16; ++lane) {
      if (waiting[lane] < 0 || waiting[lane] / size != segment) continue;
      low = std::min(low, waiting[lane]);
      high = std::max(high, waiting[lane]);
      waiting[lane] = -1;
    }
    while (size > 32 && low / (size / 2) == high / (size / 2)) size /= 2;
    ++by_size[size / 64];
  }
  return by_size;
}

class RandomRequests : public testing::Test {
 protected:
  static constexpr int kTrials = 1500;

  void Draw() {
    width = 1 << random() % 5;
    const std::uint64_t elements = std::uint64_t{2} << random() % 11;
    const std::uint64_t inactive_in_four = random() % 4;
    for (std::int64_t& offset : offsets) {
      offset = random() % 4 < inactive_in_four ? -1 : random() % elements * width;
    }
    offsets[random() % 32] = random() % elements * width;
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure has to repeat.
  std::mt19937_64 random{2024};
  int width = 0;
  Offsets offsets{};
};

TEST_F(RandomRequests, CostWhatTheObviousRulesSay) {
  for (int trial = 0; trial < kTrials && !HasFailure(); ++trial) {
    Draw();
    SCOPED_TRACE(testing::PrintToString(offsets) + ", width " + std::to_string(width));
    const int group = 128 / std::max(width, 4);
    const Access load = Load(Space::kGlobal, width);
    const Access store{Space::kShared, Kind::kStore, width};
    const auto blocks_by_group = [&](int size) {
      return SumOverGroups(group,
                           [&](int at) { return Blocks(offsets, at, group, width, size).size(); });
    };

    const Cost volta = CostOf(kVoltaRules, load, offsets);
    EXPECT_EQ(volta.transactions, Blocks(offsets, 0, 32, width, 32).size());
    EXPECT_EQ(volta.lines, Blocks(offsets, 0, 32, width, 128).size());
    EXPECT_EQ(volta.bank_reads, blocks_by_group(4));
    EXPECT_EQ(CostOf(kVoltaRules, store, offsets).transactions, SumOverGroups(group, [&](int at) {
                return Degree(Blocks(offsets, at, group, width, 4), 32);
              }));
    EXPECT_EQ(CostOf(kFermiRules, load, offsets).transactions, blocks_by_group(128));
    EXPECT_EQ(CostOf(kKeplerRules, load, offsets).transactions, blocks_by_group(32));
    EXPECT_EQ(CostOf(kKeplerRules, store, offsets).transactions,
              Degree(Blocks(offsets, 0, 32, width, 4), 64));
    EXPECT_EQ(CostOf(kGt200Rules, load, offsets).sized.transactions,
              Gt200Transactions(offsets, width));
  }
}

TEST_F(RandomRequests, CostTheSameOnePeriodOnAndNeverBeatTheIdeal) {
  const auto fields = [](const Cost& cost) {
    return std::tuple(cost.transactions, cost.ideal_transactions, cost.lines, cost.bank_reads,
                      cost.sized.transactions, cost.sized.bytes_requested);
  };
  for (int trial = 0; trial < kTrials && !HasFailure(); ++trial) {
    Draw();
    const Access access{static_cast<Space>(trial % 3), static_cast<Kind>(trial / 3 % 3), width};
    for (const MemoryRules* rules : {&kVoltaRules, &kKeplerRules, &kFermiRules, &kGt200Rules}) {
      const std::uint64_t period = std::max<std::uint64_t>(rules->Period(access.space), width);
      const Cost cost = CostOf(*rules, access, offsets, 0);
      EXPECT_EQ(fields(cost), fields(CostOf(*rules, access, offsets, random() % 999 * period)));
      EXPECT_GE(cost.ideal_transactions, 1U);
      EXPECT_LE(cost.ideal_transactions, cost.transactions);
      EXPECT_LE(cost.sized.bytes_requested, cost.sized.bytes_moved());
    }
  }
}

TEST(AddTo, KeepsSizesOnlyForOldGpus) {
  Site volta;
  AddTo(volta, CostOf(kVoltaRules, Load(Space::kGlobal, 4), Strided(8)));
  EXPECT_FALSE(volta.sized.has_value());
  EXPECT_EQ(volta.ideal_bytes(), 128U);
  EXPECT_EQ(volta.bytes_moved(), 256U);

  Site fermi;
  for (int i = 0; i < 3; ++i)
    AddTo(fermi, CostOf(kFermiRules, Load(Space::kGlobal, 1), Strided(1)));
  EXPECT_EQ(fermi.requests, 3U);
  EXPECT_EQ(fermi.ideal_bytes(), 96U);
  EXPECT_EQ(fermi.bytes_moved(), 384U);
}

}  // namespace
}  // namespace warpcheck::internal::model
