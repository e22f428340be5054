// What the trace backend must read from a kernel's machine code, since the Sanitizer API does not
// tell it: the forms of some instructions, and the instructions that the API cannot patch.

#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/measurement.h>

#include "gpu/driver/loaded_cubin.h"
#include "gpu/trace/patches/tables.h"

namespace warpcheck::internal::gpu::trace {

// The remedy of a Gap that only this backend has.
inline constexpr std::string_view kHowToCountUnseen =
    "Count it with WARPCHECK_BACKEND=model, or with WARPCHECK_BACKEND=gpu if you need no "
    "footprint.";

struct InstructionForm {
  U64 offset = 0;
  Form form = Form::kUsual;
};

// Returns those of a function's instructions that are not kUsual.
std::vector<InstructionForm> FormsOf(const Cubin& cubin, std::string_view function);

// A kernel, with every function that it may call. Whether one of its instructions ran is not known
// here, so all of them count.
struct KernelCode {
  KernelCode(std::shared_ptr<const LoadedCubin> loaded, std::string kernel);

  std::shared_ptr<const LoadedCubin> cubin;
  std::string symbol;
  U64 hash = 0;                             // Of the instructions of all its functions.
  std::set<std::string> functions;          // Its own symbol is one of them.
  std::set<std::string> outside_functions;  // Those that they call, and that the driver supplies.

  // A Gap, without its kernel, for each instruction that the API cannot patch. Spills are apart.
  std::vector<Gap> unseen;
  U64 spilled_bytes = 0;  // What the stores of registers to local memory add up to.
  bool reads_constants = false;
};

}  // namespace warpcheck::internal::gpu::trace
