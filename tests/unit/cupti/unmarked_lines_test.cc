// The lines that the GPU backend gives to the instructions of unmarked_kernels.cu.

#include "gpu/driver/unmarked_lines.h"

#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "binary/fat_binary.h"
#include "binary/registry.h"
#include "gpu/driver/stack_finder.h"
#include "source/source_files.h"

namespace warpcheck::internal::gpu {
namespace {

using ::testing::_;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

Bytes CubinOfKernels() {
  for (const auto& binary : Registry::Process().Binaries()) {
    const auto files = ParseWrapper(binary.wrapper);
    for (const FatBinaryEntry& image : files.front()) {
      if (image.kind == EntryKind::kCubin && Cubin(image.payload).Kernels().contains("products")) {
        return image.payload;
      }
    }
  }
  return {};
}

// How many such instructions of the kernel have each tag on their line in it, or are uncertain.
std::map<std::string, int> Placed(const std::string& kernel, Unmarked kind) {
  const Cubin cubin(CubinOfKernels());
  StackFinder finder(cubin);
  const FunctionText text(cubin, kernel);
  std::map<std::string, int> placed;
  for (std::uint64_t offset = 0; const auto code = text.At(offset);
       offset += MachineInstruction::kBytes) {
    if (UnmarkedKindOf(*code) != kind) continue;
    const Stack stack = finder.Find(kernel, offset);
    const std::string line(SourceText(stack.front()).value());
    ++placed[stack.alternatives().empty() ? std::string(Tags(line).at(0)) : "uncertain"];
  }
  return placed;
}

TEST(UnmarkedLines, OfTexturesAndSurfaces) {
  EXPECT_THAT(Placed("branches", Unmarked::kTexture),
              UnorderedElementsAre(Pair("always", 1), Pair("twice", 2), Pair("sometimes", _)));
  EXPECT_THAT(Placed("branches", Unmarked::kSurface),
              UnorderedElementsAre(Pair("write", _), Pair("read", 1)));
  EXPECT_THAT(Placed("unrolled", Unmarked::kTexture), ElementsAre(Pair("loop", Gt(1))));
}

TEST(UnmarkedLines, OfWgmma) {
  EXPECT_THAT(Placed("products", Unmarked::kWgmma),
              ElementsAre(Pair("first", 1), Pair("second", 1)));
}

TEST(UnmarkedLines, OfAnInstructionThatThePtxLacksAreUncertain) {
  EXPECT_THAT(Placed("no_product", Unmarked::kWgmma), ElementsAre(Pair("uncertain", 1)));
}

// Lines 2 and 3 are one block, and lines 5 and 6 another.
std::map<std::size_t, std::vector<int>> LinesOf(const std::vector<int>& marks) {
  using std::string_view_literals::operator""sv;
  constexpr auto kPtx = ".entry k()\0add.s32\0tex.1d\0$L1:\0add.s32\0@%p tex.2d\0"sv;
  std::vector<PtxOrigin> code;
  code.reserve(marks.size());
  for (const int mark : marks) {
    code.push_back(mark == 0 ? PtxOrigin{.unmarked = Unmarked::kTexture}
                             : PtxOrigin{.ptx_line = mark});
  }
  return PtxLinesOf(Unmarked::kTexture, code, kPtx);
}

TEST(UnmarkedLines, FollowBlocksThatWereMovedOrRepeated) {
  EXPECT_THAT(LinesOf({5, 0, 5, 2, 0, 2}),
              ElementsAre(Pair(1, ElementsAre(6)), Pair(4, ElementsAre(3))));
  EXPECT_THAT(
      LinesOf({2, 0, 2, 5, 0, 0}),
      ElementsAre(Pair(1, ElementsAre(3)), Pair(4, ElementsAre(6)), Pair(5, ElementsAre(6))));
}

TEST(UnmarkedLines, AreUncertainBetweenBlocksUnlessTheOrderSettlesIt) {
  EXPECT_THAT(LinesOf({2, 0, 5, 0}), ElementsAre(Pair(1, ElementsAre(3)), Pair(3, ElementsAre(6))));
  EXPECT_THAT(LinesOf({2, 0, 5, 0, 0}), Contains(Pair(1, ElementsAre(3, 6))));
}

}  // namespace
}  // namespace warpcheck::internal::gpu
