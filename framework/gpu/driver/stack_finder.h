// Gives the source lines of a cubin's instructions, with the calls that they were inlined through.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <warpcheck/site.h>

#include "binary/cubin.h"
#include "binary/line_table.h"
#include "gpu/driver/unmarked_lines.h"

namespace warpcheck::internal::gpu {

class EmbeddedPtx;

// Looks up the Stack of an instruction of one cubin. It caches what it reads, and is not
// thread-safe.
//
// The cubin's line table is right about an instruction's own line, and about a call in the kernel
// itself. For calls within calls ptxas guesses, since PTX leaves them open (model/ptx/locations.h).
// So for those this goes back to the PTX, and reads it as the model does. If the program has no PTX
// for the cubin, the guess is checked, and the stack has alternatives unless it holds up.
//
// A few kinds of instruction are not in the line table at all (unmarked_lines.h).
class StackFinder {
 public:
  // The cubin must outlive this. Throws an Error if its tables are malformed.
  explicit StackFinder(const Cubin& cubin);
  ~StackFinder();

  // Returns an empty Stack if the instruction has no line information.
  Stack Find(std::string_view function, std::uint64_t offset);

 private:
  struct LocatedInstruction {
    std::vector<SourceLocation> frames;
    int ptx_line = 0;
    unsigned opcode = 0;
    std::optional<Unmarked> unmarked;
  };

  // A linked cubin has a section of PTX for each file. These take its name from the line table.
  std::string_view CopyOfPtx(const std::string& section) const;
  EmbeddedPtx* PtxOf(const std::string& section);  // Null if the program does not have it.

  Stack FindUnmarked(std::string_view function, std::uint64_t offset, Unmarked kind);
  std::vector<std::vector<SourceLocation>> FramesOfPtxLine(std::string_view function,
                                                           const std::string& section,
                                                           int ptx_line);
  const std::vector<LocatedInstruction>& InstructionsOf(std::string_view function);
  Stack CheckGuess(std::string_view function, const LocatedInstruction& instruction);

  const Cubin& cubin_;
  const LineTable source_lines_;
  // These are made when they are first needed.
  std::optional<LineTable> ptx_lines_;
  std::map<std::string, std::unique_ptr<EmbeddedPtx>> ptx_;  // By section.
  std::map<std::string, std::vector<LocatedInstruction>, std::less<>> instructions_;
  std::map<std::pair<std::string, Unmarked>, std::map<std::size_t, std::vector<int>>> unmarked_;
};

}  // namespace warpcheck::internal::gpu
