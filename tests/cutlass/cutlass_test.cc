// CUTLASS and CuTe as users call them: their counts, their names and their lines.

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "kernels.h"
#include "sm80_test.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

std::string TextOf(const SourceLocation& location) {
  std::ifstream file(location.file);
  std::string text;
  for (int line = 0; line < location.line; ++line) std::getline(file, text);
  return text;
}

class Cutlass : public Sm80Test {
 protected:
  // Multiplies matrices of ones, and checks the product.
  static Profile MeasureGemm(int m, int n, int k, Options options = {}) {
    const auto ones = [](int count) { return DeviceArray(std::vector<__half>(count, 1.0F)); };
    const auto a = ones(m * k);
    const auto b = ones(k * n);
    const auto c = ones(m * n);
    options.BeforeEachRun([&] { CheckCuda(cudaMemset(c.data(), 0, c.bytes())); });
    Profile p = Measure([&] { CutlassGemm(m, n, k, a.data(), b.data(), c.data()); }, options);
    const std::vector<__half> product = c.ToHost();
    EXPECT_THAT(std::vector<float>(product.begin(), product.end()), Each(static_cast<float>(k)));
    return p;
  }

  // Each block reads its rows of `a`, its columns of `b` and its tile of `c`, each once. On a GPU,
  // this is held against the hardware's own counters too.
  static void ExpectTheHardwaresSectors(int m, int n, int k) {
    const auto tiles = [](int size) { return (size + kGemmTile - 1) / kGemmTile; };
    const int halves = tiles(n) * m * k + tiles(m) * n * k + m * n;
    const int sectors = halves * 2 / kSectorBytes;
    const Profile p = MeasureGemm(m, n, k);
    EXPECT_GST_TRANSACTIONS(p, m * n * 2 / kSectorBytes);
    EXPECT_THAT(p, HasNoBankConflicts());
    if (p.backend() == "gpu") {
      const Profile hardware =
          MeasureGemm(m, n, k, Options().Counters({kLoadSectors, kFetchedSectors}));
      EXPECT_EQ(hardware[kLoadSectors], sectors);
      EXPECT_EQ(hardware[kFetchedSectors], sectors);
    }
    if (p.backend() == "gpu" && !p.Has("gld_transactions")) {
      EXPECT_THAT([&] { p["gld_transactions"]; },
                  AllOf(FailsWith("cp.async.cg under predicate P0"), FailsWith(kFetchedSectors)));
    } else {
      EXPECT_GLD_TRANSACTIONS(p, sectors);
    }
  }
};

TEST_F(Cutlass, GemmWithWholeTiles) { ExpectTheHardwaresSectors(256, 384, 256); }

// A warp copies 64 bytes from each of eight rows, and so from eight lines. That takes twice the
// ideal wavefronts, through no fault of the layout in shared memory.
TEST_F(Cutlass, GemmTakesAWavefrontForEachLineThatItCopies) {
  const Profile p = MeasureGemm(128, 128, 256).CountedOnly();
  std::uint64_t priced = 0;  // A GPU lacks the cost of a few.
  for (const Site& site : p.sites()) {
    if (site.mechanism == Mechanism::kAsyncCopy && site.space == Space::kShared && site.priced)
      priced += site.requests;
  }
  EXPECT_GT(priced, 0U);
  EXPECT_ASYNC_COPY_WAVEFRONTS(p, 8 * priced);
}

// Every other row starts in the middle of a sector.
TEST_F(Cutlass, GemmWithMisalignedRowsHasNoConflicts) {
  EXPECT_THAT(MeasureGemm(72, 136, 200), HasNoBankConflicts());
}

TEST_F(Cutlass, GemmWithPartialTiles) { ExpectTheHardwaresSectors(200, 144, 112); }

TEST_F(Cutlass, GemmOfFullSize) { ExpectTheHardwaresSectors(1024, 1024, 1024); }

TEST_F(Cutlass, GemmHasAReadableName) {
  const Profile p = MeasureGemm(128, 128, 64);
  EXPECT_THAT(p.kernels().at(0).name, StartsWith("Kernel<cutlass::gemm::kernel::Gemm<"));
  EXPECT_KERNEL_LAUNCHES(p.Kernel("Kernel"), 1);
  EXPECT_KERNEL_LAUNCHES(p.Kernel("Kernel<*MmaMultistage*LinearCombination*>"), 1);
  EXPECT_THAT(testing::PrintToString(p),
              AllOf(HasSubstr("Kernel<Gemm<MmaMultistage<"), Not(HasSubstr("_ZN"))));
}

// The main loop loads fragments of `a` and of `b` through one function, equally many of each.
TEST_F(Cutlass, GemmHasTheRightLines) {
  const Profile p = MeasureGemm(128, 128, 256);
  std::map<std::string, std::uint64_t> requests;
  for (const Site& site : p.sites()) {
    ASSERT_THAT(site.stack, Not(IsEmpty()));
    EXPECT_THAT(site.stack.front().file, EndsWith("cutlass/device_kernel.h"));
    if (!site.stack.back().file.ends_with("memory_sm75.h")) continue;
    EXPECT_THAT(site.stack.alternatives(), IsEmpty());
    for (const SourceLocation& frame : site.stack) {
      for (const char* call : {"iterator_A_.load", "iterator_B_.load"}) {
        if (TextOf(frame).find(call) != std::string::npos) requests[call] += site.requests;
      }
    }
  }
  // Each of four warps takes four ldmatrix for each 16 of k, and once more to fill its pipeline.
  const std::uint64_t each = std::uint64_t{4} * 4 * (256 / 16 + 1);
  EXPECT_EQ(requests["iterator_A_.load"], each);
  EXPECT_EQ(requests["iterator_B_.load"], each);
  for (const Gap& gap : p.measurement().gaps) {
    EXPECT_THAT(gap.stack.back().file, EndsWith("memory_sm80.h"));
  }
}

TEST_F(Cutlass, EachCallOfCopyKeepsItsOwnAccesses) {
  const auto rows = Floats(kCopyStages * kCopyTile, 1);
  const auto columns = Floats(kCopyStages * kCopyTile, 2);
  const auto out = Floats(32, 0);
  const Profile p = Measure([&] { CopyTiles(out.data(), rows.data(), columns.data()); });
  EXPECT_GLD_TRANSACTIONS(p.Only("rows"), kCopyStages * kCopyTile / 8);
  EXPECT_GLD_TRANSACTIONS(p.Only("columns"), kCopyStages * kCopyTile);
  EXPECT_THAT(p.Except("columns"), IsCoalesced());
}

}  // namespace
}  // namespace warpcheck::test
