// CUTLASS's sm_90a GEMMs as users call them: their results and their counts.

#include <ostream>
#include <random>
#include <vector>

#include "hopper_gemms.h"
#include "programs/program_test.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

using ::testing::IsEmpty;

struct Size {
  int m;
  int n;
  int k;
};

// Each schedule's tiles and clusters fit it exactly, and its k goes round the pipeline's stages.
constexpr Size kWhole{.m = 256, .n = 512, .k = 320};

struct GemmCase {
  const char* name;
  HopperSchedule schedule;
  // For kWhole: one for each box that CUTLASS cuts its tiles into.
  int tma_load_requests;
  int tma_store_requests;
};

void PrintTo(const GemmCase& each, std::ostream* out) { *out << each.name; }

constexpr GemmCase kGemmCases[] = {
    {"Tma", HopperSchedule::kTma, 320, 0},
    {"WarpSpecialized", HopperSchedule::kWarpSpecialized, 320, 0},
    {"Cooperative", HopperSchedule::kCooperative, 112, 32},
    {"Pingpong", HopperSchedule::kPingpong, 304, 64},
};

// So small that every sum is exact, even as a half.
std::vector<int> SmallIntegers(int count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<int> values(count);
  for (int& value : values) value = static_cast<int>(random() % 5) - 2;
  return values;
}

DeviceArray<__half> AsHalves(const std::vector<int>& values) {
  return DeviceArray(std::vector<__half>(values.begin(), values.end()));
}

class CutlassOnHopper : public KernelTest, public ::testing::WithParamInterface<GemmCase> {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (IsSkipped()) return;
    int major = 0;
    CheckCuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major != 9) GTEST_SKIP() << "wgmma needs sm_90.";
  }

  // Checks the product too.
  static Profile MeasureGemm(const Size& size, Options options = {}, bool names_buffers = false) {
    const HopperSchedule schedule = GetParam().schedule;
    const std::vector<int> a = SmallIntegers(size.m * size.k, 1);
    const std::vector<int> b = SmallIntegers(size.k * size.n, 2);
    const std::vector<int> c = SmallIntegers(size.m * size.n, 3);
    const auto device_a = AsHalves(a);
    const auto device_b = AsHalves(b);
    const auto first_c = AsHalves(c);
    const DeviceArray<__half> device_c(c.size());
    if (names_buffers) {
      options.Buffer("a", device_a.data(), device_a.bytes());
      options.Buffer("b", device_b.data(), device_b.bytes());
      options.Buffer("c", device_c.data(), device_c.bytes());
    }
    options.BeforeEachRun([&] {
      CheckCuda(cudaMemcpy(device_c.data(), first_c.data(), first_c.bytes(), cudaMemcpyDefault));
    });
    Profile p = Measure(
        [&] {
          HopperGemm(schedule, size.m, size.n, size.k, device_a.data(), device_b.data(),
                     device_c.data());
        },
        options);
    const std::vector<__half> product = device_c.ToHost();
    EXPECT_TRUE(std::vector<int>(product.begin(), product.end()) == ProductOf(size, a, b, c));
    return p;
  }

 private:
  static std::vector<int> ProductOf(const Size& size, const std::vector<int>& a,
                                    const std::vector<int>& b, std::vector<int> c) {
    const HopperTiling tiling = TilingOf(GetParam().schedule);
    const int step_of_a = tiling.a_in_rows ? 1 : size.m;
    const int step_of_b = tiling.b_in_rows ? size.n : 1;
    for (int i = 0; i < size.m * size.n; ++i) {
      const int* row = &a[i / size.n * (tiling.a_in_rows ? size.k : 1)];
      const int* column = &b[i % size.n * (tiling.b_in_rows ? 1 : size.k)];
      int sum = 0;
      for (int k = 0; k < size.k; ++k) sum += row[k * step_of_a] * column[k * step_of_b];
      c[i] += sum;
    }
    return c;
  }
};

TEST_P(CutlassOnHopper, GemmWithWholeTiles) {
  SKIP_UNDER_TRACE("tensor copies");
  const GemmCase& gemm = GetParam();
  const HopperTiling tile = TilingOf(gemm.schedule);
  const auto [m, n, k] = kWhole;
  const Profile p =
      MeasureGemm(kWhole, Options().Counters({"tma_load_transactions", "tma_store_transactions"}));
  EXPECT_THAT(p.measurement().gaps, IsEmpty());
  EXPECT_BANK_CONFLICTS(p, 0);

  // A warp's instruction covers 16 of m, the tile's n, and 16 of k. It reads its rows of `a`, and a
  // quarter of the columns of `b`. Four of those fill a wavefront.
  const int products = m / 16 * (n / tile.n) * (k / 16);
  EXPECT_WGMMA_REQUESTS(p, products);
  EXPECT_WGMMA_WAVEFRONTS(p, products * (16 + tile.n / 4) / 4);

  // Each tile receives its rows of `a` and its columns of `b`, whichever block asked for them.
  const int halves_in_a_sector = kSectorBytes / 2;
  const int operands = m / tile.m * (n / tile.n) * (tile.m + tile.n) * k / halves_in_a_sector;
  const bool has_tma_epilogue = gemm.tma_store_requests != 0;
  const int result = has_tma_epilogue ? m * n / halves_in_a_sector : 0;
  EXPECT_TMA_LOAD_REQUESTS(p, gemm.tma_load_requests);
  EXPECT_TMA_STORE_REQUESTS(p, gemm.tma_store_requests);
  EXPECT_TMA_LOAD_TRANSACTIONS(p, operands + result);
  EXPECT_TMA_STORE_TRANSACTIONS(p, result);

  // That epilogue moves `c` by ldmatrix and stmatrix, 256 halves at a time. The other moves one
  // half in each lane, and four lanes share a sector.
  const int matrix_wavefronts = has_tma_epilogue ? 4 * m * n / 256 : 0;
  const int plain_sectors = has_tma_epilogue ? 0 : m * n / 4;
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, matrix_wavefronts);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, matrix_wavefronts);
  EXPECT_GLD_TRANSACTIONS(p, plain_sectors);
  EXPECT_GST_TRANSACTIONS(p, plain_sectors);
}

// TMA fills what lies outside the matrices with zeros, and wgmma multiplies those too.
TEST_P(CutlassOnHopper, GemmWithPartialTiles) {
  const int tile_n = TilingOf(GetParam().schedule).n;
  const Profile p = MeasureGemm({.m = 200, .n = 216, .k = 104});
  const int products = 256 / 16 * (256 / tile_n) * (128 / 16);
  EXPECT_WGMMA_REQUESTS(p, products);
  EXPECT_WGMMA_WAVEFRONTS(p, products * (16 + tile_n / 4) / 4);
}

// The blocks of a cluster share one read of an operand, by a multicast.
TEST_P(CutlassOnHopper, GemmReadsAnOperandOnceForEachCluster) {
  const HopperTiling tile = TilingOf(GetParam().schedule);
  const int m = tile.m * tile.cluster_m;
  const int n = 2 * tile.n * tile.cluster_n;
  const int k = 96;  // The second box along k is half outside the matrices.
  if (MeasureGemm({m, n, k}).backend() != "model") GTEST_SKIP() << "A GPU hides TMA's addresses.";
  const Profile p = MeasureGemm({m, n, k}, {}, /*names_buffers=*/true);
  EXPECT_THAT(p.Buffer("b"), ReadsEachSectorOnce());
  ::testing::StringMatchResultListener reads;
  EXPECT_FALSE(ReadsEachSectorOnce().MatchAndExplain(p.Buffer("a"), &reads));
  EXPECT_THAT(reads.str(), ::testing::HasSubstr("of the buffer \"a\", 2 times on average"));
  EXPECT_LOAD_FOOTPRINT(p, (m * k + n * k + m * n) * 2 / kSectorBytes);
  // The plain epilogue writes a sector in four turns.
  EXPECT_EQ(::testing::Value(p.Buffer("c"), WritesEachSectorOnce()),
            GetParam().tma_store_requests != 0);
}

INSTANTIATE_TEST_SUITE_P(, CutlassOnHopper, ::testing::ValuesIn(kGemmCases),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcheck::test
