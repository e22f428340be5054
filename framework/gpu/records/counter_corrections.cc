#include "gpu/records/counter_corrections.h"

#include <cstdint>
#include <string_view>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/catalogue.h"
#include "core/describe.h"
#include "gpu/records/instruction_sites.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

constexpr std::string_view kConstantLookups = "constant_load_transactions";
constexpr std::string_view kAtomicCollisions = "global_atomic_collisions";

// The constant cache's counter has every LDC, also those that only fetch a parameter, and none of
// the loads that are made once for the whole warp. Returns how many more that is than the loads of
// the sites.
double UnwantedConstantLookups(const Origin& origin, std::span<const Segment> segments,
                               const CubinsByChecksum& cubins) {
  RecordedFunctions functions(cubins);
  double unwanted = 0;
  for (const Segment& segment : segments) {
    for (const SassRecord& record : segment.records) {
      if (record.metric != kSassMetrics[kExecuted].name) continue;
      const InstructionCode code =
          functions.Of(record.cubin_crc, record.function).At(record.offset);
      if (!code.bits) {
        throw Error(fmt::format(
            "{} needs the machine code of {}, which the driver did not give ({}). Ask for the raw "
            "counter idc__requests.sum, which also counts loads of parameters.",
            kConstantLookups, record.function, Describe(origin)));
      }
      const auto load = code.bits->AsConstantLoad();
      if (load && !load->is_uniform) unwanted += static_cast<double>(record.value);
      if (code.CountedConstantLoad()) unwanted -= static_cast<double>(record.value);
    }
  }
  return unwanted;
}

void Subtract(Measurement& measurement, std::string_view name, double amount) {
  double& value = measurement.counters.find(name)->second;
  value -= amount;
  if (value >= 0) return;
  throw Error(fmt::format(
      "{} could not be worked out ({}): the work did less when it ran again for the hardware "
      "counters. Restore its inputs in Options().BeforeEachRun(). If it retries or polls, leave "
      "this counter out.",
      name, Describe(measurement.origin)));
}

}  // namespace

void CorrectCounters(Measurement& measurement, std::span<const Segment> segments,
                     const CubinsByChecksum& cubins) {
  if (measurement.counters.contains(kConstantLookups)) {
    Subtract(measurement, kConstantLookups,
             UnwantedConstantLookups(measurement.origin, segments, cubins));
  }
  // The hardware counts a sector for each turn that lanes take in it, and the sites have the first.
  if (measurement.counters.contains(kAtomicCollisions)) {
    Subtract(measurement, kAtomicCollisions,
             FindMetric("global_atomic_transactions")->from_sites->Evaluate(measurement).value());
  }
}

}  // namespace warpcheck::internal::gpu::cupti
