#include "chips/architectures.h"

#include <algorithm>

namespace warpcheck::internal {
namespace {

// Each row is a name, its rules and its chip. They are in order, oldest first.
// clang-format off
constexpr Architecture kArchitectures[] = {
    {"sm_13", &kGt200Rules, {.sm_count = 30}},
    {"sm_20", &kFermiRules, {.sm_count = 16}},
    {"sm_20_nol1", &kFermiNoL1Rules, {.sm_count = 16}},
    {"sm_35", &kKeplerRules, {.sm_count = 15}},
    {"sm_35_l1", &kKeplerL1Rules, {.sm_count = 15}},
    {"sm_70", &kVoltaRules, {.capability = 70, .sm_count = 80, .threads_per_sm = 2048,
      .blocks_per_sm = 32, .shared_kib_per_sm = 96, .l1_kib = 128, .l2_mib = 6, .memory_gib = 16}},
    {"sm_75", &kVoltaRules, {.capability = 75, .sm_count = 40, .threads_per_sm = 1024,
      .blocks_per_sm = 16, .shared_kib_per_sm = 64, .l1_kib = 96, .l2_mib = 4, .memory_gib = 16}},
    {"sm_80", &kVoltaRules, {.capability = 80, .sm_count = 108, .threads_per_sm = 2048,
      .blocks_per_sm = 32, .shared_kib_per_sm = 164, .l1_kib = 192, .l2_mib = 40, .memory_gib = 40}},
    {"sm_86", &kVoltaRules, {.capability = 86, .sm_count = 82, .threads_per_sm = 1536,
      .blocks_per_sm = 16, .shared_kib_per_sm = 100, .l1_kib = 128, .l2_mib = 6, .memory_gib = 24}},
    {"sm_87", &kVoltaRules, {.capability = 87, .sm_count = 16, .threads_per_sm = 1536,
      .blocks_per_sm = 16, .shared_kib_per_sm = 164, .l1_kib = 192, .l2_mib = 4, .memory_gib = 32}},
    {"sm_88", &kVoltaRules, {.capability = 88, .sm_count = 12, .threads_per_sm = 1536,
      .blocks_per_sm = 16, .shared_kib_per_sm = 100, .l1_kib = 128, .l2_mib = 4, .memory_gib = 12}},
    {"sm_89", &kVoltaRules, {.capability = 89, .sm_count = 128, .threads_per_sm = 1536,
      .blocks_per_sm = 24, .shared_kib_per_sm = 100, .l1_kib = 128, .l2_mib = 72, .memory_gib = 24}},
    {"sm_90", &kVoltaRules, {.capability = 90, .sm_count = 132, .threads_per_sm = 2048,
      .blocks_per_sm = 32, .shared_kib_per_sm = 228, .l1_kib = 256, .l2_mib = 50, .memory_gib = 80}},
    {"sm_100", &kVoltaRules, {.capability = 100, .sm_count = 148, .threads_per_sm = 2048,
      .blocks_per_sm = 32, .shared_kib_per_sm = 228, .l1_kib = 256, .l2_mib = 126, .memory_gib = 180}},
    {"sm_103", &kVoltaRules, {.capability = 103, .sm_count = 148, .threads_per_sm = 2048,
      .blocks_per_sm = 32, .shared_kib_per_sm = 228, .l1_kib = 256, .l2_mib = 126, .memory_gib = 180}},
    {"sm_107", &kVoltaRules, {.capability = 107, .sm_count = 148, .threads_per_sm = 1024,
      .blocks_per_sm = 16, .shared_kib_per_sm = 228, .l1_kib = 256, .l2_mib = 126, .memory_gib = 180}},
    {"sm_110", &kVoltaRules, {.capability = 110, .sm_count = 20, .threads_per_sm = 1536,
      .blocks_per_sm = 24, .shared_kib_per_sm = 228, .l1_kib = 256, .l2_mib = 32, .memory_gib = 128}},
    {"sm_120", &kVoltaRules, {.capability = 120, .sm_count = 170, .threads_per_sm = 1536,
      .blocks_per_sm = 24, .shared_kib_per_sm = 100, .l1_kib = 128, .l2_mib = 96, .memory_gib = 32}},
    {"sm_121", &kVoltaRules, {.capability = 121, .sm_count = 48, .threads_per_sm = 1536,
      .blocks_per_sm = 24, .shared_kib_per_sm = 100, .l1_kib = 128, .l2_mib = 24, .memory_gib = 128}},
};
// clang-format on

}  // namespace

std::span<const Architecture> Architectures() { return kArchitectures; }

const Architecture* FindArchitecture(std::string_view name) {
  const auto* found = std::ranges::find(kArchitectures, name, &Architecture::name);
  return found == std::end(kArchitectures) ? nullptr : found;
}

}  // namespace warpcheck::internal
