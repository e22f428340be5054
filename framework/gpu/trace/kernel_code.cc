#include "gpu/trace/kernel_code.h"

#include <algorithm>
#include <utility>

#include "binary/cubin_metadata.h"
#include "binary/machine_code.h"

namespace warpcheck::internal::gpu::trace {
namespace {

Form FormOf(const MachineInstruction& instruction) {
  if (instruction.opcode() == MachineInstruction::kAsyncCopy && instruction.CopiesPastL1()) {
    return instruction.CopiesParts() ? Form::kCopyPastL1InParts : Form::kCopyPastL1;
  }
  if (instruction.IsCountedIncrement()) return Form::kCountedIncrement;
  if (instruction.IsSpinningSwap()) return Form::kSpinningSwap;
  return instruction.IsSwap() ? Form::kSwap : Form::kUsual;
}

Form FormOfLoad(int bytes) {
  if (bytes == 16) return Form::kLoadOf16Bytes;
  return bytes == 8 ? Form::kLoadOf8Bytes : Form::kLoadOf4Bytes;
}

Gap Unseen(Space space, Kind kind, Mechanism mechanism, std::string_view what) {
  return {.space = space,
          .kind = kind,
          .cause = std::string(what) + ", which the Sanitizer API does not report",
          .remedy = std::string(kHowToCountUnseen),
          .mechanism = mechanism};
}

Gap UnseenTensorCopy(Kind kind) {
  return Unseen(Space::kGlobal, kind, Mechanism::kTma, "a tensor copy");
}

// The API may report some of these, but what it says has not been held against a GPU's counters.
Gap Unpriced(Space space, Kind kind, std::string_view what) {
  return {.space = space,
          .kind = kind,
          .cause = std::string(what) + ", for which the trace backend has no rule"};
}

std::vector<Gap> GapsOf(const MachineInstruction& instruction, bool is_debug_build) {
  using enum Kind;
  using enum Mechanism;
  using enum Space;
  if (const auto kind = instruction.AsTensorCopy()) return {UnseenTensorCopy(*kind)};
  if (instruction.UsesTextureUnit()) return {Unseen(kGlobal, kLoad, kTexture, "a texture fetch")};
  if (const auto kind = instruction.AsSurfaceAccess()) {
    return {Unseen(kGlobal, *kind, kSurface, "a surface access")};
  }
  if (instruction.AsCountedConstantLoad(is_debug_build)) {
    return {Unseen(kGlobal, kLoad, kConstant, "a load from constant memory at an index")};
  }
  if (instruction.FeedsTensorMemory()) return {Unpriced(kShared, kLoad, "the operands of tcgen05")};
  if (instruction.IsBulkMemset()) return {Unpriced(kShared, kStore, "st.bulk")};
  if (instruction.IsMultimemLoad()) return {Unpriced(kGlobal, kLoad, "multimem.ld_reduce")};
  if (const auto kind = instruction.AsAccessOf32Bytes()) {
    return {Unpriced(kGlobal, *kind, "an access of 32 bytes for each lane")};
  }
  if (!instruction.IsAtomicArrival()) return {};
  // The barrier's other operations are plain loads and stores, which the API treats as barriers.
  constexpr std::string_view kBarrier = "an mbarrier before sm_90";
  return {Unpriced(kShared, kLoad, kBarrier), Unpriced(kShared, kStore, kBarrier),
          Unpriced(kShared, kAtomic, kBarrier)};
}

// Code for sm_120 leaves some of TMA's loads to functions of the driver.
bool CopiesInBulk(std::string_view outside_function) {
  return outside_function.starts_with("__cuda_syscall_cp_async_bulk");
}

}  // namespace

std::vector<InstructionForm> FormsOf(const Cubin& cubin, std::string_view function) {
  const FunctionText text(cubin, function);
  const std::set<U64> partly_used = ReadPartlyUsedAccesses(cubin, function);
  std::vector<InstructionForm> forms;
  for (U64 offset = 0; const auto each = text.At(offset); offset += MachineInstruction::kBytes) {
    Form form = FormOf(*each);
    if (form == Form::kUsual && partly_used.contains(offset))
      form = FormOfLoad(each->BytesOfLane());
    if (form != Form::kUsual) forms.push_back({offset, form});
  }
  return forms;
}

KernelCode::KernelCode(std::shared_ptr<const LoadedCubin> loaded, std::string kernel)
    : cubin(std::move(loaded)),
      symbol(std::move(kernel)),
      functions(cubin->PossibleCallees(symbol)),
      reads_constants(cubin->ReadsConstants(symbol)) {
  functions.insert(symbol);
  const Cubin& tables = cubin->tables();
  for (const std::string& function : functions) {
    hash = 31 * hash + std::hash<Bytes>()(tables.Section(".text." + function));
    const FunctionText text(tables, function);
    const std::set<U64> spills = ReadSpillInstructions(tables, function);
    const auto note = [&](Gap gap, U64 offset) {
      gap.stack = StackOf(cubin, function, offset);
      unseen.push_back(std::move(gap));
    };
    for (U64 offset = 0; const auto each = text.At(offset); offset += MachineInstruction::kBytes) {
      for (const Gap& gap : GapsOf(*each, cubin->is_debug_build())) note(gap, offset);
      // Spills to shared memory are reported like any other access.
      if (spills.contains(offset) && each->IsLocalStore()) spilled_bytes += each->BytesOfLane();
    }
    for (const auto& [offset, target] : tables.Relocations(".text." + function)) {
      if (CopiesInBulk(target.function)) note(UnseenTensorCopy(Kind::kLoad), offset);
    }
    outside_functions.merge(cubin->OutsideCallees(function));
  }
}

}  // namespace warpcheck::internal::gpu::trace
