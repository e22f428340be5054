#include "gpu/cupti/diagnosis.h"

#include "gpu/cupti/chip_counters.h"
#include "gpu/cupti/gpu_backend.h"
#include "gpu/cupti/gpu_context.h"
#include "gpu/cupti/instruction_counter.h"
#include "gpu/cupti/library.h"
#include "gpu/driver/device.h"

namespace warpcheck::internal::gpu::cupti {

std::string CuptiPath(const Settings& settings) { return LoadCupti(settings.cupti).path; }

std::string ProveCounters(const Settings& settings, int device) {
  GpuBackend();  // Its subscription fails if another profiler is attached.
  const Driver& driver = LoadDriver();
  const Cleanup context = UsePrimaryContext(driver, device);
  const GpuContext gpu =
      OpenCurrentContext({driver, LoadCupti(settings.cupti)}, settings.busy_timeout);
  const InstructionCounter configured(LoadCupti(settings.cupti), gpu);
  return gpu.chip;
}

std::vector<std::string> KnownChips(const Settings& settings) {
  return SupportedChips(LoadCupti(settings.cupti));
}

std::string ChipOf(const Settings& settings, int device) {
  LoadDriver();  // CUPTI crashes without one.
  return ChipName(LoadCupti(settings.cupti), device);
}

std::vector<RawCounter> RawCounters(const Settings& settings, const std::string& chip) {
  const ChipCounters counters(LoadCupti(settings.cupti), chip, {});
  std::vector<RawCounter> listed;
  for (const std::string_view base : counters.BaseNames()) {
    listed.push_back({counters.UsualName(base), counters.Description(base)});
  }
  return listed;
}

}  // namespace warpcheck::internal::gpu::cupti
