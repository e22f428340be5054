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
          .remedy = space == Space::kShared ? std::nullopt
                                            : std::optional<std::string>(kHowToCountUnseen),
          .mechanism = mechanism};
}

Gap UnseenTensorCopy(Kind kind) {
  return Unseen(Space::kGlobal, kind, Mechanism::kTma, "a tensor copy");
}

std::optional<Gap> GapOf(const MachineInstruction& instruction, bool is_debug_build) {
  using enum Mechanism;
  if (const auto kind = instruction.AsTensorCopy()) return UnseenTensorCopy(*kind);
  if (instruction.UsesTextureUnit())
    return Unseen(Space::kGlobal, Kind::kLoad, kTexture, "a texture fetch");
  if (const auto kind = instruction.AsSurfaceAccess()) {
    return Unseen(Space::kGlobal, *kind, kSurface, "a surface access");
  }
  if (instruction.AsCountedConstantLoad(is_debug_build)) {
    return Unseen(Space::kGlobal, Kind::kLoad, kConstant,
                  "a load from constant memory at an index");
  }
  if (instruction.FeedsTensorMemory()) {
    return Unseen(Space::kShared, Kind::kLoad, kPlain, "the operands of tcgen05");
  }
  return std::nullopt;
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
    if (form == Form::kUsual && partly_used.contains(offset)) form = FormOfLoad(each->BytesOfLane());
    if (form != Form::kUsual) forms.push_back({offset, form});
  }
  return forms;
}

KernelCode::KernelCode(std::shared_ptr<const LoadedCubin> loaded, std::string kernel)
    : cubin(std::move(loaded)),
      symbol(std::move(kernel)),
      hash(std::hash<Bytes>()(cubin->tables().Section(".text." + symbol))),
      functions(cubin->PossibleCallees(symbol)),
      reads_constants(cubin->ReadsConstants(symbol)) {
  functions.insert(symbol);
  const Cubin& tables = cubin->tables();
  for (const std::string& function : functions) {
    const FunctionText text(tables, function);
    const std::set<U64> spills = ReadSpillInstructions(tables, function);
    const auto note = [&](Gap gap, U64 offset) {
      gap.stack = StackOf(cubin, function, offset);
      unseen.push_back(std::move(gap));
    };
    for (U64 offset = 0; const auto each = text.At(offset); offset += MachineInstruction::kBytes) {
      if (const auto gap = GapOf(*each, cubin->is_debug_build())) note(*gap, offset);
      if (spills.contains(offset) && each->IsLocalStore()) spilled_bytes += each->BytesOfLane();
    }
    for (const auto& [offset, target] : tables.Relocations(".text." + function)) {
      if (CopiesInBulk(target.function)) note(UnseenTensorCopy(Kind::kLoad), offset);
    }
    outside_functions.merge(cubin->OutsideCallees(function));
  }
}

}  // namespace warpcheck::internal::gpu::trace
