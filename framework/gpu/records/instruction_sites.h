// Says what one machine instruction did, from CUPTI's counts of it and from its own bits.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <warpcheck/measurement.h>

#include "binary/machine_code.h"
#include "gpu/driver/loaded_cubin.h"
#include "gpu/records/sass_metrics.h"

namespace warpcheck::internal::gpu::cupti {

// An instruction as the cubin has it.
struct InstructionCode {
  std::optional<MachineInstruction> bits;  // Unset if the cubin could not be read.
  bool is_debug_build = false;

  // Returns its load from constant memory, if that makes a site.
  std::optional<ConstantLoad> CountedConstantLoad() const;

  // Whether it makes a site although CUPTI has no class for it. Its count of executions then stands
  // for its requests.
  bool IsKnownByBitsAlone() const;
};

// The machine code of a function that records name.
struct RecordedFunction {
  std::shared_ptr<const LoadedCubin> cubin;  // Null if the driver never gave it.
  FunctionText text;

  InstructionCode At(std::uint32_t offset) const {
    return {.bits = text.At(offset), .is_debug_build = cubin && cubin->is_debug_build()};
  }
};

// Finds each function's code once. It keeps views of the names that it is given.
class RecordedFunctions {
 public:
  explicit RecordedFunctions(const CubinsByChecksum& cubins) : cubins_(cubins) {}

  const RecordedFunction& Of(std::uint32_t cubin_crc, std::string_view symbol) {
    const auto [function, is_new] = functions_.try_emplace({cubin_crc, symbol});
    if (const auto cubin = is_new ? cubins_.find(cubin_crc) : cubins_.end();
        cubin != cubins_.end()) {
      function->second = {cubin->second, FunctionText(cubin->second->tables(), symbol)};
    }
    return function->second;
  }

 private:
  const CubinsByChecksum& cubins_;
  std::map<std::pair<std::uint32_t, std::string_view>, RecordedFunction> functions_;
};

// The traffic of one instruction, without its kernel and its stack.
struct InstructionTraffic {
  std::vector<Site> sites;
  std::vector<Gap> gaps;
  std::string_view lacking;  // "cost" or "class", if CUPTI has lost some of its records.
};

InstructionTraffic TrafficOf(const InstructionCode& code, const ColumnValues& counts);

// The gaps of a function whose machine code could not be read, without their kernel.
std::vector<Gap> GapsOfUnreadCode();

}  // namespace warpcheck::internal::gpu::cupti
