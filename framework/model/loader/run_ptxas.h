// Asks the toolkit's assembler what PTX does not show: a kernel's registers and spills. For PTX
// that is loaded at run time, the assembler and the linker also stand in for the driver's compiler.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpcheck::internal::model {

// The stack of one function, without those of the functions that it calls.
struct FrameUse {
  std::uint64_t frame_bytes = 0;
  std::uint64_t spilled_bytes = 0;
};

// What `ptxas -v` says of one kernel.
struct AssemblerReport {
  std::uint32_t registers = 0;
  std::uint64_t shared_bytes = 0;  // Static, with any spills to it.
  FrameUse own;
  // The functions that the kernel calls or, with -G or -rdc, all of the file's.
  std::map<std::string, FrameUse> functions;
};

// Reads the output of `ptxas -v`. Returns nothing unless it reports on the kernel.
std::optional<AssemblerReport> ParseAssemblerLog(std::string_view log, std::string_view symbol);

// Assembles one kernel, with the options of its build. Returns nothing if no ptxas can be found
// that is able to.
std::optional<AssemblerReport> Assemble(std::string_view ptx, std::string_view options,
                                        int capability, const std::string& symbol);

// One file's PTX, and the options that ptxas is given for it.
struct PtxFile {
  std::string text;
  std::string options;
};

// What ptxas or nvlink made of its input. If there is no such program, there is no cubin either,
// and the input is not rejected.
struct ToolResult {
  std::string cubin;
  std::string log;
  bool is_rejected = false;
};

ToolResult AssembleFile(const PtxFile& ptx, int capability);

// `objects` are what AssembleFile made of the files, with the option --compile-only.
ToolResult LinkObjects(const std::vector<PtxFile>& files, const std::vector<std::string>& objects,
                       int capability);

}  // namespace warpcheck::internal::model
