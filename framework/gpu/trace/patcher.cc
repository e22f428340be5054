#include "gpu/trace/patcher.h"

#include <iterator>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/kernel_name.h"
#include "gpu/driver/launches.h"

namespace warpcheck::internal::gpu::trace {
namespace {

constexpr std::string_view kPatch = "patch a kernel";

// Which function of patches/patches.cu goes before which instructions.
constexpr std::pair<Sanitizer_InstructionId, const char*> kPatches[] = {
    {SANITIZER_INSTRUCTION_BLOCK_ENTER, "WarpcheckStart"},
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "WarpcheckGlobal"},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "WarpcheckShared"},
    {SANITIZER_INSTRUCTION_LOCAL_MEMORY_ACCESS, "WarpcheckLocal"},
    {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "WarpcheckMatrix"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "WarpcheckAsyncCopy"},
    {SANITIZER_INSTRUCTION_WARPGROUP_MMA_ASYNC, "WarpcheckWgmma"},
    {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "WarpcheckBulkLoad"},
    {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "WarpcheckBulkStore"},
    {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "WarpcheckBulkStore"},
    {SANITIZER_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS, "WarpcheckRemote"},
    {SANITIZER_INSTRUCTION_ASYNC_STORE, "WarpcheckRemoteStore"},
    {SANITIZER_INSTRUCTION_ASYNC_REDUCTION, "WarpcheckRemoteStore"},  // As CUPTI counts it.
    {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_SHARED, "WarpcheckRemoteStore"},
    {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_SHARED, "WarpcheckRemoteReduction"}};

[[noreturn]] void ThrowUnknownCode(const std::string& symbol, std::string_view why) {
  throw Error(fmt::format("Could not count {}: {}. Count it with WARPCHECK_BACKEND=gpu.",
                          ShortKernelName(FunctionName(symbol)), why));
}

}  // namespace

Patcher::Patcher(const Libraries& libraries, CUcontext context, const CubinStore& cubins,
                 DeviceTables& tables)
    : libraries_(libraries), cubins_(cubins), tables_(tables) {
  const Sanitizer& sanitizer = libraries_.sanitizer;
  Check(sanitizer, sanitizer.sanitizerAddPatches(PatchImage(), context),
        "load the trace backend's patches");
}

U64 Patcher::Patch(CUfunction function, const Origin& origin) {
  if (const auto known = functions_.find(function); known != functions_.end()) return known->second;
  const auto& [driver, sanitizer] = libraries_;
  CUfunction loaded = AsFunction(driver, function);
  const char* symbol = nullptr;
  CUmodule module = nullptr;
  Check(driver, driver.cuFuncGetName(&symbol, loaded), kPatch);
  Check(driver, driver.cuFuncGetModule(&module, loaded), kPatch);
  Check(driver, driver.cuFuncLoad(loaded), kPatch);
  auto cubin = cubins_.Find(reinterpret_cast<U64>(module));
  if (!cubin || !cubin->HasKernel(symbol)) {
    ThrowUnknownCode(symbol, "the driver did not show its machine code to the Sanitizer API");
  }
  if (kernels_.size() == Tables::kMostKernels)
    ThrowUnknownCode(symbol, "it is one of too many kernels");
  PatchedKernel kernel{.code = std::make_shared<KernelCode>(cubin, symbol)};
  for (const std::string& each : kernel.code->functions) RejectDeviceLaunch(origin, each);
  for (const std::string& each : kernel.code->outside_functions) RejectDeviceLaunch(origin, each);
  PatchModule(module);

  std::vector<U64> forms;
  U64 bytes = 0;
  for (const std::string& each : kernel.code->functions) {
    U64 pc = 0;
    U64 size = 0;
    const SanitizerResult status =
        sanitizer.sanitizerGetFunctionPcAndSize(module, each.c_str(), &pc, &size);
    // A function that the kernel only may call need not have been loaded. If it does run, Locate
    // refuses its records.
    if (status != SANITIZER_SUCCESS && each != symbol) continue;
    Check(sanitizer, status, kPatch);
    kernel.functions[pc] = {.end = pc + size, .function = &each};
    bytes += size;
    for (const auto [offset, form] : FormsOf(cubin->tables(), each)) {
      forms.push_back(pc + offset + static_cast<U64>(form));
    }
  }
  tables_.AddForms(forms);
  Check(sanitizer, sanitizer.sanitizerSetCallbackData(loaded, tables_.UserdataOf(kernels_.size())),
        kPatch);
  kernels_.push_back(std::move(kernel));
  return functions_[function] = bytes / Tables::kInstructionBytes;
}

void Patcher::PatchModule(CUmodule module) {
  if (modules_.contains(module)) return;
  const Sanitizer& sanitizer = libraries_.sanitizer;
  for (const auto& [instructions, patch] : kPatches) {
    Check(sanitizer, sanitizer.sanitizerPatchInstructions(instructions, module, patch), kPatch);
  }
  Check(sanitizer, sanitizer.sanitizerPatchModule(module), kPatch);
  modules_.insert(module);
}

void Patcher::UnpatchAll() noexcept {
  for (CUmodule module : std::exchange(modules_, {}))
    libraries_.sanitizer.sanitizerUnpatchModule(module);
  functions_.clear();
  kernels_.clear();
}

bool Patcher::IsCrowded() const {
  return kernels_.size() > Tables::kMostKernels / 2 ||
         tables_.form_count() > Tables::kFormSlots / 2;
}

Reading Patcher::Locate(std::vector<Record> records) const {
  Reading reading{.records = std::move(records)};
  reading.located.reserve(reading.records.size());
  for (const Record& record : reading.records) {
    if (record.kernel >= kernels_.size()) {
      throw Error(fmt::format("Could not count a kernel: {}.", kRanWithoutLaunch));
    }
    const PatchedKernel& kernel = kernels_[record.kernel];
    const auto next = kernel.functions.upper_bound(record.pc);
    if (next == kernel.functions.begin() || record.pc >= std::prev(next)->second.end) {
      ThrowUnknownCode(kernel.code->symbol,
                       "it ran code that its cubin does not list among its calls");
    }
    const auto& [start, placed] = *std::prev(next);
    reading.located.push_back({&record, kernel.code, placed.function, record.pc - start});
  }
  return reading;
}

}  // namespace warpcheck::internal::gpu::trace
