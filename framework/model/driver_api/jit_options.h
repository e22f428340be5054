// The options that a program gives the driver's compiler, and the logs that it gets back.

#pragma once

#include <string>
#include <string_view>

#include <cuda.h>

#include "model/loader/run_ptxas.h"

namespace warpcheck::internal::model {

// A view of the caller's array of values, through which some options are answered. That array must
// outlive it, as it must a CUlinkState.
class JitOptions {
 public:
  JitOptions() = default;
  JitOptions(unsigned count, const CUjit_option* options, void** values);

  // The options that change the machine code, as ptxas spells them.
  const std::string& for_ptxas() const { return for_ptxas_; }

  // Adds what a tool has printed to the logs. If the tool has rejected the code, refuses the
  // current call with the driver's status.
  void Check(const ToolResult& result, int capability);

 private:
  // A buffer of the caller's. The value that gave its size is overwritten with the length of the
  // text.
  struct Log {
    void Append(std::string_view more);

    char* buffer = nullptr;
    std::size_t room = 0;
    void** length = nullptr;
    std::string text;
  };

  std::string for_ptxas_;
  Log errors_;
  Log information_;
};

}  // namespace warpcheck::internal::model
