// The requests that kernels make of textures and surfaces.

#include <fmt/core.h>
#include <warpcheck/warpcheck.h>

#include "agreement/textures/record.h"
#include "agreement/textures/resource.h"
#include "support/device_array.h"

namespace warpcheck::agreement::textures {
namespace {

class Counts : public KernelTest {
 protected:
  Profile Count(Counted kernel, const Options& options = {}) {
    const bool uses_surfaces = kernel >= Counted::kSurfaceCopy;
    const bool has_indices = kernel == Counted::kRaggedFetches || kernel == Counted::kRaggedPairs;
    std::vector<std::uint64_t> handles(3);
    for (std::uint64_t& handle : handles) {
      handle = uses_surfaces ? plane_.Surface() : (has_indices ? buffer_ : plane_).Texture();
    }
    const test::DeviceArray objects(handles);
    return Measure([&] { RunCounted(kernel, objects.data(), out_.data()); }, options);
  }

 private:
  Resource plane_{{{64, 32, 0}, cudaResourceTypeArray, cudaArraySurfaceLoadStore}, {}};
  Resource buffer_{{{128, 0, 0}, cudaResourceTypeLinear}, {}};
  test::DeviceArray<float> out_{64};
};

TEST_F(Counts, AFetchIsASiteOfItsOwnKind) {
  const Profile p = Count(Counted::kOnce);
  EXPECT_EQ(p["gld_requests"], 1);  // That of the handle.
  const std::vector<Site> sites = p.Only("fetch").sites();
  ASSERT_EQ(sites.size(), 1);
  EXPECT_EQ(sites[0].mechanism, Mechanism::kTexture);
  EXPECT_EQ(sites[0].requests, 1);
  EXPECT_FALSE(sites[0].priced);
}

TEST_F(Counts, ASurfaceHasLoadsAndStores) {
  const Profile copy = Count(Counted::kSurfaceCopy).Only("copy");
  EXPECT_EQ(copy.Loads()["surface_requests"], 1);
  EXPECT_EQ(copy.Stores()["surface_requests"], 1);
  EXPECT_EQ(copy["gst_requests"], 0);
}

// The expected values were read from the machine code that nvdisasm lists for sm_90.
TEST_F(Counts, FollowPtxas) {
  const auto fetches = [&](Counted kernel) { return Count(kernel)["texture_requests"]; };
  EXPECT_EQ(fetches(Counted::kUnused), 0);
  EXPECT_EQ(fetches(Counted::kRepeatedAroundStore), 2);
  EXPECT_EQ(fetches(Counted::kOtherChannel), 2);
  EXPECT_EQ(fetches(Counted::kInvariant), 1);
  EXPECT_EQ(fetches(Counted::kThreeHandles), 3);
  EXPECT_EQ(fetches(Counted::kHalfTheLanes), 2);
  EXPECT_EQ(Count(Counted::kSurfaceReadTwice)["surface_requests"], 2);
  EXPECT_EQ(Count(Counted::kThreeSurfaces)["surface_requests"], 3);
}

using RecordedCounts = Counts;

void ExpectRequests(const char* name, const Profile& p) {
  ExpectRecorded(
      fmt::format("requests: {}", name),
      fmt::format("{} texture, {} surface", p["texture_requests"], p["surface_requests"]));
}

TEST_F(RecordedCounts, RaggedLoops) {
  if (!std::string_view(WARPCHECK_NVCC_VERSION).starts_with("13.0")) {
    GTEST_SKIP() << "These counts are those of nvcc 13.0's code.";
  }
  const std::pair<const char*, Counted> kernels[] = {
      {"ragged fetches", Counted::kRaggedFetches},
      {"ragged samples", Counted::kRaggedSamples},
      {"ragged pairs", Counted::kRaggedPairs},
      {"ragged surface reads", Counted::kRaggedSurfaceReads}};
  for (const auto& [name, kernel] : kernels) ExpectRequests(name, Count(kernel));
}

TEST_F(RecordedCounts, Queries) {
  Resource volume({{8, 4, 2}, cudaResourceTypeArray, cudaArraySurfaceLoadStore}, {});
  const test::DeviceArray<uint4> words(std::vector{uint4{}});
  const auto count = [&](const char* name, Form form, std::uint64_t object) {
    ExpectRequests(name, Measure([&] { Apply(form, object, words.data(), words.data(), 1); }));
  };
  count("sizes of a texture", Form::kTextureSize, volume.Texture());
  count("sizes of a surface", Form::kSurfaceSize, volume.Surface());
}

TEST_F(Counts, OnlyAGpuHasTheSectors) {
  const auto count = [&] {
    return Count(Counted::kOnce, Options().Counters({"texture_transactions"}));
  };
  if (internal::RunsOnModel()) {
    EXPECT_THAT(count, testing::ThrowsMessage<Error>(
                           testing::HasSubstr("texture_transactions cannot be counted")));
  } else {
    // The lanes read 128 bytes, and at worst each has a sector of its own.
    EXPECT_THAT(count()["texture_transactions"], testing::AllOf(testing::Ge(4), testing::Le(32)));
  }
}

}  // namespace
}  // namespace warpcheck::agreement::textures
