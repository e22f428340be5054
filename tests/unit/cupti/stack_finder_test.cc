// The callers that the GPU backend gives to machine code, on the kernels of
// programs/inlined_kernels.cu.

#include "gpu/driver/stack_finder.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "binary/machine_code.h"
#include "binary/registry.h"
#include "model/loader/loaded_binary.h"
#include "programs/inlined_kernels.h"
#include "source/source_files.h"
#include "source/stacks.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

using ::testing::_;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Pair;

class Callers : public testing::Test {
 protected:
  // Takes the kernels' cubin for the newest architecture out of this program.
  void SetUp() override {
    for (const auto& binary : Registry::Process().Binaries()) {
      const auto files = ParseWrapper(binary.wrapper);
      for (const FatBinaryEntry& image : files.front()) {
        const std::string each(reinterpret_cast<const char*>(image.payload.data()),
                               image.payload.size());
        if (image.kind == EntryKind::kCubin && each.find("two_offsets") != std::string::npos) {
          bytes = each;
        }
      }
    }
    if (bytes.empty()) GTEST_SKIP() << "The build has no machine code.";
  }

  // Makes the cubin's copy of its PTX differ from any that the program has.
  void LosePtx() {
    const std::string_view copy = Cubin(bytes).Section(".nv_debug_ptx_txt");
    bytes.at(copy.data() - bytes.data() + copy.find(".target")) = '_';
  }

  // How many of a kernel's loads have each tag on their line in the kernel, or are uncertain.
  std::map<std::string, int> Loads(const std::string& name) const {
    constexpr unsigned kGlobalLoad = 0x181;
    const Cubin cubin(bytes);
    const auto kernels = cubin.Kernels();
    const std::string kernel = *std::ranges::find_if(
        kernels, [&](const std::string& each) { return each.find(name) != std::string::npos; });
    StackFinder finder(cubin);
    std::map<std::string, int> loads;
    const FunctionText text(cubin, kernel);
    for (std::uint64_t offset = 0; const auto code = text.At(offset);
         offset += MachineInstruction::kBytes) {
      if (code->opcode() != kGlobalLoad) continue;
      const Stack stack = finder.Find(kernel, offset);
      const std::string tag(Tags(SourceText(stack.front()).value()).at(0));
      ++loads[DescribeCallers(stack).empty() ? tag : "uncertain"];
    }
    return loads;
  }

  std::string bytes;
};

TEST_F(Callers, AreReadFromThePtx) {
  const auto apart = ElementsAre(Pair("coalesced", ::warpcheck::test::kInlinedRounds),
                                 Pair("strided", ::warpcheck::test::kInlinedRounds));
  EXPECT_THAT(Loads("two_functions"), apart);
  EXPECT_THAT(Loads("one_function"), apart);
  EXPECT_THAT(Loads("two_offsets"), Contains(Pair("uncertain", _)));
}

TEST_F(Callers, WithoutPtxAreUncertainInAnUnrolledLoopAlone) {
  LosePtx();
  for (const char* kernel : {"two_functions", "one_function", "two_offsets"}) {
    EXPECT_THAT(Loads(kernel),
                ElementsAre(Pair("uncertain", 2 * ::warpcheck::test::kInlinedRounds)))
        << kernel;
  }
  EXPECT_THAT(Loads("rolled"), ElementsAre(Pair("coalesced", 1), Pair("strided", 1)));
}

}  // namespace
}  // namespace warpcheck::internal::gpu::cupti
