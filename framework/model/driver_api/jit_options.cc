#include "model/driver_api/jit_options.h"

#include <cstdint>
#include <cstdio>

#include <fmt/core.h>

#include "model/api/contexts.h"

namespace warpcheck::internal::model {

JitOptions::JitOptions(unsigned count, const CUjit_option* options, void** values) {
  Require(count == 0 || (options != nullptr && values != nullptr));
  for (unsigned i = 0; i < count; ++i) {
    // A number is passed in the place of a pointer, whose upper half may hold anything.
    const auto number = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(values[i]));
    const bool is_of_errors =
        options[i] == CU_JIT_ERROR_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
    Log& log = is_of_errors ? errors_ : information_;
    switch (options[i]) {
      case CU_JIT_ERROR_LOG_BUFFER:
      case CU_JIT_INFO_LOG_BUFFER:
        log.buffer = static_cast<char*>(values[i]);
        break;
      case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
      case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
        log.room = number;
        log.length = &values[i];
        break;
      case CU_JIT_MAX_REGISTERS:
        if (number != 0) for_ptxas_ += fmt::format(" --maxrregcount={}", number);
        break;
      case CU_JIT_OPTIMIZATION_LEVEL:
        for_ptxas_ += fmt::format(" --opt-level={}", number);
        break;
      case CU_JIT_LOG_VERBOSE:
        if (number != 0) for_ptxas_ += " --verbose";
        break;
      case CU_JIT_WALL_TIME:
        values[i] = nullptr;  // A float, in place: the model does not time its compiler.
        break;
      default:
        Require(options[i] < CU_JIT_NUM_OPTIONS);
    }
  }
  errors_.Append("");
  information_.Append("");
}

void JitOptions::Log::Append(std::string_view more) {
  if (buffer == nullptr || room == 0) return;
  text += more;
  const std::size_t written = text.copy(buffer, room - 1);
  buffer[written] = '\0';
  *length = reinterpret_cast<void*>(written);
}

void JitOptions::Check(const ToolResult& result, int capability) {
  if (!result.is_rejected) return information_.Append(result.log);
  errors_.Append(result.log);
  // The status alone would not say that the modelled architecture may be the cause.
  if (errors_.buffer == nullptr) {
    std::fprintf(stderr, "warpcheck: The PTX cannot be loaded on the model's sm_%d:\n%s",
                 capability, result.log.c_str());
  }
  const auto says = [&](std::string_view words) {
    return result.log.find(words) != std::string::npos;
  };
  Require(!says("Unsupported .version"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  Require(!says("Missing .version"), CUDA_ERROR_INVALID_IMAGE);
  Require(false, CUDA_ERROR_INVALID_PTX);
}

}  // namespace warpcheck::internal::model
