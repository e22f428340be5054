#include "model/isa/instruction_set.h"

#include <unordered_map>
#include <vector>

#include "model/isa/decoder/form.h"

namespace warpcheck::internal::model {
namespace {

struct DecodableForm {
  Form form;
  DecodeFunction decode;
};

// The forms of each instruction's name.
using FormsByName = std::unordered_map<std::string_view, std::vector<DecodableForm>>;

const FormsByName& MakeTable() {
  auto& table = *new FormsByName;  // Kernels may be launched from static destructors.
  for (const InstructionFamily family : AllFamilies()) {
    for (const InstructionSpec& spec : family) {
      const Form form(spec.form);
      for (const std::string_view name : form.names()) table[name].push_back({form, spec.decode});
    }
  }
  return table;
}

}  // namespace

std::vector<InstructionFamily> AllFamilies() {
  return {AsyncInstructions(),      AtomicInstructions(),   BarrierInstructions(),
          BitInstructions(),        BulkCopyInstructions(), CollectiveInstructions(),
          CompareInstructions(),    ControlInstructions(),  ConvertInstructions(),
          IntegerInstructions(),    FloatingInstructions(), LaunchControlInstructions(),
          LoadStoreInstructions(),  MapEditInstructions(),  MatrixInstructions(),
          MbarrierInstructions(),   MoveInstructions(),     SurfaceInstructions(),
          TensorCopyInstructions(), TextureInstructions(),  VideoInstructions(),
          WgmmaInstructions(),      WmmaInstructions()};
}

DecodeFunction FindInstruction(const ptx::Instruction& instruction) {
  static const FormsByName& table = MakeTable();
  const auto found = table.find(instruction.name);
  if (found == table.end()) return nullptr;
  for (const DecodableForm& candidate : found->second) {
    if (candidate.form.Fits(instruction.modifiers)) return candidate.decode;
  }
  return nullptr;
}

}  // namespace warpcheck::internal::model
