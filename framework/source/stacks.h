// What filters and messages need to know of a Stack: which of its lines are the user's, and how
// sure they are. Where line information cannot tell which of several calls an inlined instruction
// came from, a Stack has a best guess and alternatives.

#pragma once

#include <string>
#include <vector>

#include <warpcheck/site.h>

#include "source/source_files.h"

namespace warpcheck::internal {

// Picks out source files by their paths: IsToolkitHeader, or IsLibraryFile.
using FileTest = bool (*)(const std::string& file);

std::vector<SourceLocation> FramesWithout(FileTest is_left_out, std::vector<SourceLocation> frames);

// Returns the frames that are not the toolkit's, outermost first. Any of them may have a tag.
std::vector<SourceLocation> UserFrames(const Stack& stack);

// Returns UserFrames(stack), followed by the user's frames of each alternative that differs in
// them.
std::vector<std::vector<SourceLocation>> PossibleUserFrames(const Stack& stack,
                                                            FileTest is_left_out = IsToolkitHeader);

// Whether the stack has more alternatives than it lists.
bool HasUnlistedCallers(const Stack& stack);

// Names the user's calls that the instruction may have come from: "gemm.cu:17 or gemm.cu:18".
// Returns an empty string if there is only one.
std::string DescribeCallers(const Stack& stack, FileTest is_left_out = IsToolkitHeader);

// Returns the stack of an instruction in a function that was not inlined, given the stack of the
// call and the instruction's own stack within the function.
Stack JoinStacks(const Stack& call, const Stack& within);

// Gives a location without its folder: "transpose.cu:20".
std::string ShortLocation(const SourceLocation& location);

}  // namespace warpcheck::internal
