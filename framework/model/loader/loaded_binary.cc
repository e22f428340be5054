#include "model/loader/loaded_binary.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "binary/line_table.h"
#include "core/kernel_name.h"
#include "model/ptx/parser.h"

namespace warpcheck::internal::model {
namespace {

// The linker inlines and optimises such code anew, and keeps no PTX of the result.
void RefuseLinkTimeOptimisation(const FatBinaries& contents, Bytes cubin) {
  const bool has_such_code =
      std::ranges::any_of(contents, [](const std::vector<FatBinaryEntry>& file) {
        return std::ranges::count(file, EntryKind::kLinkTimeCode, &FatBinaryEntry::kind) != 0;
      });
  if (!has_such_code || IsLinkedWithoutOptimisation(cubin)) return;
  throw Error(
      "It was built with link-time optimisation, so its PTX is not the code that a GPU runs. For "
      "the model, build it without -dlto and lto_ targets, or with the target's "
      "INTERPROCEDURAL_OPTIMIZATION off.");
}

std::vector<std::string> KernelsIn(const PtxFile& file) {
  std::vector<std::string> symbols;
  for (const ptx::Function& function : ptx::ParseModule(file.text).functions) {
    if (function.is_kernel && !function.body.empty()) symbols.emplace_back(function.name);
  }
  return symbols;
}

}  // namespace

LoadedBinary::LoadedBinary(const FatBinaries& contents, int capability, DeviceMemory& memory)
    : capability_(capability), is_linked_(contents.size() > 1) {
  if (const FatBinaryEntry* cubin = SelectCubin(contents.front(), capability)) {
    capability_ = cubin->capability;
    if (!cubin->is_compressed) cubin_ = cubin->payload;
  }
  RefuseLinkTimeOptimisation(contents, cubin_);
  // PTX does not say how long its source files were, which is how an edit since the build shows.
  if (!cubin_.empty()) LineTable::NoteFiles(Cubin(cubin_));
  for (const std::vector<FatBinaryEntry>& file : std::span(contents).subspan(is_linked_ ? 1 : 0)) {
    try {
      const FatBinaryEntry& ptx = SelectPtx(file, is_linked_ ? capability_ : capability);
      ptx_.push_back({std::string(TextUpToNul(ptx.payload)), std::string(ptx.ptxas_options)});
      is_debug_ |= ptx.is_debug;
    } catch (const Error& error) {
      // The kernels of the other files may not need this one.
      why_ptx_is_missing_ = error.what();
    }
  }
  if (ptx_.empty()) throw Error(why_ptx_is_missing_);
  MakeProgram(memory);
}

LoadedBinary::LoadedBinary(AssembledPtx code, int capability, DeviceMemory& memory)
    : capability_(capability),
      ptx_(std::move(code.files)),
      cubin_(std::move(code.cubin)),
      is_linked_(code.is_linked) {
  is_debug_ = std::ranges::any_of(
      ptx_, [](const PtxFile& file) { return ptx::ParseModule(file.text).is_debug; });
  MakeProgram(memory);
}

void LoadedBinary::MakeProgram(DeviceMemory& memory) {
  std::vector<std::string_view> texts;
  texts.reserve(ptx_.size());
  for (const PtxFile& ptx : ptx_) texts.emplace_back(ptx.text);
  PtxasTarget target{.capability = capability_, .is_relocatable = is_linked_};
  if (is_debug_) target.shared_offsets = ReadSharedOffsets(cubin_, capability_);
  resources_ = ReadResources(cubin_);
  program_ = std::make_unique<Program>(texts, memory, std::move(target));
}

std::vector<std::string> LoadedBinary::KernelSymbols() const {
  std::vector<std::string> symbols;
  for (const PtxFile& file : ptx_) std::ranges::move(KernelsIn(file), std::back_inserter(symbols));
  return symbols;
}

void LoadedBinary::ThrowMissing(const std::string& symbol) const {
  if (!why_ptx_is_missing_.empty()) throw Error(why_ptx_is_missing_);
  throw Error(
      fmt::format("Its PTX does not define {}. Check that __CUDA_ARCH__ does not hide it on sm_{}.",
                  symbol, capability_));
}

LoadedKernel& LoadedBinary::KernelNamed(const std::string& symbol) {
  if (const auto known = kernels_.find(symbol); known != kernels_.end()) return known->second;
  const Kernel* kernel = nullptr;
  try {
    kernel = program_->FindKernel(symbol);
  } catch (const Fault& fault) {
    if (fault.kind() != FaultKind::kBadPtx || why_ptx_is_missing_.empty()) throw;
    throw Error(fmt::format("{} A file that it is linked with is the likely cause. {}",
                            fault.what(), why_ptx_is_missing_));
  }
  if (kernel == nullptr) ThrowMissing(symbol);
  LoadedKernel& loaded =
      kernels_[symbol] = {.name = KernelName(symbol), .binary = this, .kernel = kernel};
  if (const auto built = resources_.find(symbol); built != resources_.end())
    loaded.built = built->second;
  return loaded;
}

DeviceVariable LoadedBinary::VariableNamed(const std::string& symbol) {
  if (const std::optional<DeviceVariable> variable = program_->FindVariable(symbol))
    return *variable;
  ThrowMissing(symbol);
}

const RegisterUse& LoadedBinary::RegisterUseOf(const LoadedKernel& loaded) {
  const auto known = register_use_.find(&loaded);
  if (known != register_use_.end()) return known->second;
  RegisterUse use = FindRegisterUse(loaded);
  use.shared_spill_bytes = FindSharedSpills(*loaded.kernel);
  return register_use_[&loaded] = use;
}

std::optional<AssemblerReport> LoadedBinary::AssembleAgain(const Kernel& kernel) const {
  const auto ptx = std::ranges::find_if(ptx_, [&](const PtxFile& each) {
    return ptx_.size() == 1 || std::ranges::count(KernelsIn(each), kernel.symbol) != 0;
  });
  if (ptx == ptx_.end()) return std::nullopt;
  return Assemble(ptx->text, ptx->options, capability_, kernel.symbol);
}

// ptxas reports spills to shared memory as no spill at all. They show only as shared memory that no
// variable needs.
std::optional<std::uint64_t> LoadedBinary::FindSharedSpills(const Kernel& kernel) const {
  if (!kernel.may_spill_to_shared) return 0;
  std::optional<std::uint64_t> bytes = ReadSharedBytes(cubin_, kernel.symbol, capability_);
  if (!bytes) {
    const auto report = AssembleAgain(kernel);
    if (!report) return std::nullopt;
    bytes = report->shared_bytes;
  }
  return *bytes - std::min<std::uint64_t>(*bytes, kernel.static_shared_bytes);
}

RegisterUse LoadedBinary::FindRegisterUse(const LoadedKernel& loaded) const {
  const std::optional<ThreadResources>& built = loaded.built;
  RegisterUse use;
  if (built) use.registers = built->registers;
  const Kernel& kernel = *loaded.kernel;
  // A cubin's stack size leaves out alloca, and recursion unless functions are compiled apart.
  const bool may_have_no_stack = !kernel.uses_alloca && (!built || built->stack_bytes == 0);
  if (built && may_have_no_stack && (kernel.callees.empty() || is_linked_ || is_debug_)) {
    return {.registers = use.registers, .spilled_bytes = 0, .has_no_stack = true};
  }

  const auto report = AssembleAgain(kernel);
  if (!report) return use;

  FrameUse total = report->own;
  for (const auto& [name, stack] : report->functions) {
    if (is_linked_ || (is_debug_ && !kernel.callees.contains(name))) continue;
    total.frame_bytes += stack.frame_bytes;
    total.spilled_bytes += stack.spilled_bytes;
  }
  // Functions of other files are not reported. So with separate compilation, callees can be ignored
  // only if the linker found that they need no stack.
  const bool callees_are_known =
      !is_linked_ || kernel.callees.empty() || (built && built->stack_bytes <= total.frame_bytes);
  if (callees_are_known && !built) use.registers = report->registers;
  use.has_no_stack = callees_are_known && may_have_no_stack && total.frame_bytes == 0;
  if (callees_are_known || total.spilled_bytes > 0) use.spilled_bytes = total.spilled_bytes;
  return use;
}

void LoadedBinary::Reset() {
  program_->Reset();
  for (auto& [symbol, loaded] : kernels_) {
    loaded.max_dynamic_shared_bytes.reset();
    loaded.allows_large_clusters = false;
    loaded.set_cluster.reset();
  }
}

}  // namespace warpcheck::internal::model
