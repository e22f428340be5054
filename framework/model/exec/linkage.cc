#include "model/exec/linkage.h"

namespace warpcheck::model::exec {

std::optional<Placement> Linkage::Find(const FunctionCode& function,
                                       const ptx::Operand& operand) const {
  const ptx::Variable* variable = nullptr;
  if (operand.kind == ptx::Operand::Kind::kVariable) {
    variable = &function.body->variables[operand.index];
  } else if (operand.kind == ptx::Operand::Kind::kName) {
    const Symbol* symbol = image.Find(*function.module, operand.name);
    if (symbol == nullptr) return std::nullopt;
    if (symbol->function != nullptr) return Placement{.address = image.AddressOf(*symbol)};
    variable = symbol->variable;
  }
  const auto found = variables.find(variable);
  return found == variables.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace warpcheck::model::exec
