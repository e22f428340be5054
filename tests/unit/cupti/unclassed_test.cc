// Constant loads and surface accesses, for which CUPTI has no class. The machine code here is real,
// and the counts of its instructions are made up.

#include <cstdint>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "binary/machine_code.h"
#include "gpu/records/counter_corrections.h"
#include "gpu/records/sass_metrics.h"
#include "gpu/records/sites.h"
#include "support/files.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

class Unclassed : public testing::Test {
 protected:
  static constexpr std::uint32_t kChecksum = 1;
  static constexpr std::uint64_t kWarps = 10;

  // As if each warp had run each instruction of the kernel once, with so many lanes between them.
  Measurement Run(const std::string& variant, const std::string& kernel, std::uint64_t lanes) {
    const std::string bytes =
        warpcheck::test::ContentsOf(warpcheck::test::BuiltFile(variant + ".cubin"));
    cubins = {{kChecksum, std::make_shared<const LoadedCubin>(bytes)}};
    segment = {.launches = {{kernel, {.launches = 2, .warps = kWarps}}}};
    const FunctionText text(cubins.at(kChecksum)->tables(), kernel);
    for (std::uint32_t offset = 0; text.At(offset); offset += MachineInstruction::kBytes) {
      for (const auto& [column, value] :
           {std::pair(kExecuted, kWarps), std::pair(kExecutingLanes, lanes)}) {
        segment.records.push_back(
            {kChecksum, kernel, offset, std::string(kSassMetrics[column].name), value});
      }
    }
    return Build();
  }

  Measurement Build() const { return BuildMeasurement({.backend = "gpu"}, {&segment, 1}, cubins); }

  double Corrected(Measurement measurement, const std::string& metric, double counted) const {
    measurement.counters[metric] = counted;
    CorrectCounters(measurement, {&segment, 1}, cubins);
    return measurement.counters[metric];
  }

  Segment segment;
  CubinsByChecksum cubins;
};

TEST_F(Unclassed, InstructionsAreKnownByTheirBitsOnEachArchitecture) {
  for (const char* variant : {"sm_75", "sm_90", "newest"}) {
    SCOPED_TRACE(variant);
    const Profile p(Run(variant, "ConstantToSurface", 300));
    EXPECT_EQ(p.Only("table")["constant_load_requests"], kWarps);
    EXPECT_EQ(p["constant_load_lanes"], 300);
    EXPECT_EQ(p["constant_memory_launches"], 2);
    EXPECT_EQ(p.Stores()["surface_requests"], kWarps);
    EXPECT_EQ(p.sites().size(), 2U);
  }
}

TEST_F(Unclassed, InstructionsMakeNoMoreRequestsThanLanes) {
  EXPECT_EQ(Profile(Run("sm_90", "ConstantToSurface", 3))["surface_requests"], 3);
  EXPECT_THAT(Run("sm_90", "ConstantToSurface", 0).sites, IsEmpty());
}

TEST_F(Unclassed, ParametersAtFixedAddressesAreNoSitesEvenInADebugBuild) {
  for (const char* variant : {"sm_75", "sm_90", "newest", "debug"}) {
    const Profile p(Run(variant, "Partial", 320));
    EXPECT_THAT(p.sites(), IsEmpty()) << variant;
    EXPECT_EQ(p["constant_memory_launches"], 0) << variant;
  }
}

TEST_F(Unclassed, InstructionsAreGapsWithoutTheCubin) {
  Run("sm_90", "ConstantToSurface", 320);
  cubins.clear();
  const Profile p(Build());
  for (const char* metric : {"constant_load_requests", "constant_load_lanes", "surface_requests",
                             "constant_memory_launches"}) {
    EXPECT_THAT([&] { p[metric]; }, ThrowsMessage<Error>(HasSubstr("machine code"))) << metric;
  }
  EXPECT_EQ(p["gld_requests"], 0);
  EXPECT_THAT([&] { Corrected(Build(), "constant_load_transactions", 1); },
              ThrowsMessage<Error>(HasSubstr("idc__requests.sum")));
}

// On sm_90 this kernel begins with an LDC of its stack pointer, and on sm_75 with a move.
TEST_F(Unclassed, LoadsAtFixedAddressesAreTakenOutOfTheConstantCachesCounter) {
  const std::string metric = "constant_load_transactions";
  EXPECT_EQ(Corrected(Run("sm_75", "ConstantToSurface", 320), metric, 330), 330);
  EXPECT_EQ(Corrected(Run("sm_90", "ConstantToSurface", 320), metric, 330), 330 - kWarps);
}

TEST_F(Unclassed, CollisionsAreTheHardwaresSectorsBeyondThoseOfTheSites) {
  const std::string metric = "global_atomic_collisions";
  const Measurement measurement{.sites = {{.kind = Kind::kAtomic, .transactions = 4}}};
  EXPECT_EQ(Corrected(measurement, metric, 32), 28);
  EXPECT_THAT([&] { Corrected(measurement, metric, 3); },
              ThrowsMessage<Error>(HasSubstr("did less when it ran again")));
}

}  // namespace
}  // namespace warpcheck::internal::gpu::cupti
