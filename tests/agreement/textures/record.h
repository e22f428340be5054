// What a GPU gave for each case of these tests. records/textures.txt has a line for each, with the
// case's name and its result.
//
// To record, delete it, and run textures_test on a GPU with WARPCHECK_RECORD_TEXTURES set to its
// path. The cases then append their results there, and compare nothing. To see where a digest
// differs, run its test on both backends with WARPCHECK_PRINT_TEXELS=1, which prints every lookup.

#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace warpcheck::agreement::textures {

// Fails the test unless the GPU gave this result for the case of that name.
void ExpectRecorded(const std::string& name, const std::string& result);

// Whether WARPCHECK_PRINT_TEXELS is set.
bool PrintsTexels();

// Stands for many words in a record. It changes if any bit of them does.
std::string Digest(std::span<const std::uint32_t> words);

}  // namespace warpcheck::agreement::textures

// Makes a CUDA call, and compares its status. The call's text is the name of the case.
#define EXPECT_RECORDED_STATUS(...) \
  ::warpcheck::agreement::textures::ExpectRecorded(#__VA_ARGS__, std::to_string(int{__VA_ARGS__}))
