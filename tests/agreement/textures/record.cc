#include "agreement/textures/record.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <warpcheck/kernel_test.h>

#include "agreement/scramble.h"

namespace warpcheck::agreement::textures {
namespace {

constexpr std::string_view kSeparator = " -> ";

std::map<std::string, std::string> ReadRecord() {
  std::map<std::string, std::string> results;
  std::ifstream file(WARPCHECK_SOURCE_DIR "/tests/agreement/records/textures.txt");
  for (std::string line; std::getline(file, line);) {
    const std::size_t end = line.find(kSeparator);
    if (end != std::string::npos)
      results[line.substr(0, end)] = line.substr(end + kSeparator.size());
  }
  return results;
}

std::ofstream StartRecord(const char* path) {
  cudaDeviceProp device{};
  cudaGetDeviceProperties(&device, 0);
  const bool is_new = !std::filesystem::exists(path);
  std::ofstream file(path, std::ios::app);
  if (!is_new) return file;
  file << fmt::format("# Recorded on an {}, from code built by nvcc {}.\n", device.name,
                      WARPCHECK_NVCC_VERSION);
  return file;
}

}  // namespace

bool PrintsTexels() { return std::getenv("WARPCHECK_PRINT_TEXELS") != nullptr; }

void ExpectRecorded(const std::string& name, const std::string& result) {
  if (PrintsTexels()) fmt::print("{}{}{}\n", name, kSeparator, result);
  if (const char* path = std::getenv("WARPCHECK_RECORD_TEXTURES")) {
    ASSERT_FALSE(internal::RunsOnModel()) << "Only a GPU may write the record.";
    static std::ofstream file = StartRecord(path);
    ASSERT_TRUE(file << name << kSeparator << result << '\n' << std::flush) << path;
    return;
  }
  static const std::map<std::string, std::string> recorded = ReadRecord();
  const auto found = recorded.find(name);
  ASSERT_NE(found, recorded.end()) << "There is no record of " << name;
  EXPECT_EQ(result, found->second) << name;
}

std::string Digest(std::span<const std::uint32_t> words) {
  std::uint64_t digest = 0;
  for (const std::uint32_t word : words) digest = Scramble(digest ^ word);
  return fmt::format("{:016x}", digest);
}

}  // namespace warpcheck::agreement::textures
