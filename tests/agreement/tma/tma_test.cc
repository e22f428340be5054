// The model's tensor maps and bulk copies against the GPU's record. Every bit and every count must
// be the same.

#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "agreement/recording.h"
#include "agreement/tma/cases.h"
#include "agreement/tma/observe.h"

namespace warpcheck::agreement::tma {

void PrintTo(const Group& group, std::ostream* out) { *out << group.name; }

namespace {

// The record has a heading `[name]` for each group, and under it a line for each case.
std::vector<std::string> RecordedLines(const std::string& name) {
  std::istringstream record(
      ReadRecordFile(WARPCHECK_SOURCE_DIR "/tests/agreement/records/tma.txt"));
  std::string line;
  while (std::getline(record, line) && line != "[" + name + "]") {
  }
  std::vector<std::string> lines;
  while (std::getline(record, line) && !line.starts_with('[')) lines.push_back(line);
  return lines;
}

template <class Case>
void ExpectTheRecord(const std::string& name, const std::vector<Case>& cases) {
  const std::vector<std::string> gpu = RecordedLines(name);
  ASSERT_EQ(gpu.size(), cases.size()) << "The cases have changed. Record them again on a GPU.";
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(Observe(cases[i]), gpu[i]) << Describe(cases[i]);
  }
}

TEST(TensorMaps, GetTheDriversStatusAndBytes) { ExpectTheRecord("maps", EdgeMaps()); }

class BulkCopies : public testing::TestWithParam<Group> {};

TEST_P(BulkCopies, GiveTheGpusBytesAndCounts) {
  ExpectTheRecord(GetParam().name, GetParam().copies);
}

INSTANTIATE_TEST_SUITE_P(, BulkCopies, testing::ValuesIn(AllGroups()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcheck::agreement::tma
