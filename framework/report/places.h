// Chooses the source lines by which a report names an access. Its stack may have a dozen frames, of
// which the first are the same for the whole kernel and the last are the inside of a library.

#pragma once

#include <map>
#include <string>
#include <vector>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

// The frames of a stack that are worth showing.
struct Place {
  // The frame that tells the access from the kernel's others, and then the user's functions that it
  // inlines. It is empty if there is no line information, or none outside the toolkit.
  std::vector<SourceLocation> frames;
  std::vector<SourceLocation> callers;  // The user's lines that lead there, the kernel's first.
  std::string doubt;                    // As DescribeCallers gives it.
  std::string name;  // "gemm.cu:17", with any doubt, or else why there is no line.

  bool operator==(const Place&) const = default;

  // The user's line that is nearest to the leading frame, or else that frame. Empty if neither.
  SourceLocation NearestOwnLine() const;
};

// Finds the places of a measurement's sites and gaps, which it must not outlive.
//
// The leading frame is the user's if the user's frames differ among the kernel's accesses: it is
// the first at which they part. Where they are all the same, as in a kernel of CUTLASS or a wrapper
// round one, it is the library's frame at which the access parts from the last of the others, or
// else the user's innermost frame.
class PlaceFinder {
 public:
  explicit PlaceFinder(const Measurement& measurement) : measurement_(measurement) {}

  // This resolves the stacks of all the kernel's accesses.
  Place Of(const std::string& kernel, const Stack& stack);

 private:
  using Chain = std::vector<SourceLocation>;

  // The distinct chains of one kernel's accesses.
  struct KernelChains {
    std::vector<Chain> whole;
    std::vector<Chain> own;  // Without the frames of libraries.
  };

  const KernelChains& ChainsOf(const std::string& kernel);

  const Measurement& measurement_;
  std::map<std::string, KernelChains> kernels_;
};

// The place of an access whose kernel's other accesses are not at hand.
Place PlaceAlone(const Stack& stack);

}  // namespace warpcheck::internal
