#include "model/loader/kernel_builder.h"

#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "core/kernel_name.h"
#include "model/isa/decoder/linkage.h"
#include "model/loader/function_builder.h"
#include "model/machine/fault.h"
#include "model/passes/shared_layout.h"

namespace warpcheck::internal::model {
namespace {

std::optional<Extent> ExtentOf(const ptx::Function& function, std::string_view directive) {
  const auto found = function.directives.find(directive);
  if (found == function.directives.end()) return std::nullopt;
  Extent extent = {1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), extent.size()), extent.begin());
  return extent;
}

std::optional<U32> CountOf(const ptx::Function& function, std::string_view directive) {
  const auto extent = ExtentOf(function, directive);
  return extent ? std::optional((*extent)[0]) : std::nullopt;
}

// Any other directive might change what a launch means, as .blocksareclusters does.
void RequireKnownDirectives(const ptx::Function& kernel) {
  constexpr std::string_view kKnown[] = {"blocksareclusters", "explicitcluster",   "maxclusterrank",
                                         "maxnctapersm",      "maxnreg",           "maxntid",
                                         "minnctapersm",      "reqnctapercluster", "reqntid"};
  for (const auto& [name, values] : kernel.directives) {
    if (std::ranges::find(kKnown, name) != std::end(kKnown)) continue;
    throw Fault::Unsupported(fmt::format("the directive .{} of the kernel {}", name,
                                         ShortKernelName(KernelName(std::string(kernel.name)))));
  }
}

// ptxas lays a module's __constant__ variables out in the order of their declarations. One that a
// function declares comes after those.
std::optional<U64> BankOffset(const ptx::Module& module, const ptx::Variable& variable) {
  if (variable.space != ptx::StateSpace::kConst) return std::nullopt;
  U64 end = 0;
  for (const ptx::Variable& each : module.variables) {
    if (&each == &variable) break;
    if (each.space == ptx::StateSpace::kConst) end = AlignUp(end, each.alignment) + each.size;
  }
  return AlignUp(end, variable.alignment);
}

// Works in three stages. It scans the kernel, and each function that it finds to be reachable, for
// the variables and functions that they name. Then it lays out the shared variables. Last it
// decodes each function, answering the decoder's questions as its Linkage.
class KernelBuilder final : private Linkage {
 public:
  KernelBuilder(Linker& linker, const Symbol& entry) : linker_(linker) {
    built_.code->constants.resize(2);  // The constant zero, which a default Slot names.
    Reach(entry);
  }

  BuiltKernel Build() && {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
    for (std::size_t i = 0; i < reached_.size(); ++i)
      Scan(*built_.code->functions[i], *reached_[i]);
    PlaceShared();
    for (const auto& function : built_.code->functions)
      BuildFunction(*this, *built_.code, *function);
    Describe(*reached_[0]);
    return std::move(built_);
  }

 private:
  const PtxasTarget& target() const override { return linker_.target(); }

  std::optional<Placement> Find(const FunctionCode& user, const ptx::Operand& operand) override {
    const ptx::Variable* variable = nullptr;
    if (operand.kind == ptx::Operand::Kind::kVariable) {
      variable = &user.body->variables[operand.index];
    } else if (operand.kind == ptx::Operand::Kind::kName) {
      const Symbol* symbol = linker_.Find(*user.module, operand.name);
      if (symbol == nullptr) return std::nullopt;
      if (symbol->function != nullptr) return Placement{.address = linker_.AddressOf(*symbol)};
      variable = symbol->variable;
    }
    const auto found = variables_.find(variable);
    return found == variables_.end() ? std::nullopt : std::optional(found->second);
  }

  bool Defines(const FunctionCode& user, std::string_view name) const override {
    return linker_.Find(*user.module, name) != nullptr;
  }

  const FunctionCode* FindCallee(const FunctionCode& user, std::string_view name) const override {
    const Symbol* symbol = linker_.Find(*user.module, name);
    if (symbol == nullptr || symbol->function == nullptr || symbol->function->is_kernel) {
      return nullptr;
    }
    return functions_.at(symbol->function);
  }

  std::vector<AddressRange> ConstantVariables() override {
    std::vector<AddressRange> constants;
    for (const Symbol* function : reached_) {
      for (const ptx::Variable& variable : function->module->variables) {
        if (variable.space != ptx::StateSpace::kConst) continue;
        const Symbol* symbol = linker_.Find(*function->module, variable.name);
        if (symbol == nullptr || symbol->variable == nullptr) continue;
        constants.push_back({linker_.AddressOf(*symbol), symbol->variable->size});
      }
    }
    return constants;
  }

  // Adds a function to those that are to be scanned and decoded.
  void Reach(const Symbol& symbol) {
    FunctionCode*& code = functions_[symbol.function];
    if (code != nullptr) return;
    code = built_.code->functions.emplace_back(std::make_unique<FunctionCode>()).get();
    code->module = symbol.module;
    code->body = &linker_.BodyOf(symbol);
    code->index = reached_.size();
    reached_.push_back(&symbol);
  }

  void Scan(FunctionCode& code, const Symbol& symbol) {
    LayOutFrame(code, *symbol.function);
    built_.kernel.may_spill_to_shared |=
        symbol.function->body.find("\"enable_smem_spilling\"") != std::string_view::npos;
    for (const ptx::Instruction& instruction : code.body->instructions) {
      built_.kernel.uses_alloca |= instruction.name == "alloca";
      built_.kernel.reads_constants |= instruction.name == "ld" && instruction.Has("const");
      built_.kernel.prefetches |=
          (instruction.name.starts_with("prefetch") || instruction.Has("prefetch")) &&
          !instruction.Has("tensormap");
      for (const ptx::Operand& operand : instruction.operands) {
        if (instruction.name == "call" && operand.kind == ptx::Operand::Kind::kRegister)
          ReachAddressTaken();
        Note(code, operand, instruction.name == "call");
      }
    }
  }

  // A call through a pointer may reach any function whose address is taken.
  void ReachAddressTaken() {
    if (std::exchange(calls_indirectly_, true)) return;
    for (const Symbol* callee : linker_.AddressTakenFunctions()) {
      Reach(*callee);
      built_.code->by_address[linker_.AddressOf(*callee)] = functions_[callee->function];
    }
  }

  // Reaches the function, or places the variable, that an operand names.
  void Note(const FunctionCode& code, const ptx::Operand& operand, bool is_called) {
    for (const ptx::Operand& element : operand.elements) Note(code, element, false);
    if (operand.kind == ptx::Operand::Kind::kVariable) {
      Use(code.body->variables[operand.index], *reached_[code.index]);
    }
    if (operand.kind != ptx::Operand::Kind::kName) return;
    built_.code->uses_reserved_shared |= operand.name.starts_with("%reserved_smem_offset");
    const Symbol* symbol = linker_.Find(*code.module, operand.name);
    if (symbol == nullptr) return;
    if (symbol->variable != nullptr) {
      Use(*symbol->variable, *symbol);
    } else if (is_called && !symbol->function->is_kernel) {
      Reach(*symbol);
    }
  }

  // The owner is the variable's own symbol, or that of the function which declares it.
  void Use(const ptx::Variable& variable, const Symbol& owner) {
    if (variables_.contains(&variable)) return;
    if (variable.space == ptx::StateSpace::kShared) {
      variables_[&variable] = {
          .window = Window::kShared, .size = variable.size, .alignment = variable.alignment};
      shared_.push_back({.variable = &variable, .function = owner.function});
    } else if (variable.space == ptx::StateSpace::kGlobal ||
               variable.space == ptx::StateSpace::kConst) {
      variables_[&variable] = {
          .window = Window::kGlobal,
          .address = linker_.AddressOf({.module = owner.module, .variable = &variable}),
          .size = variable.size,
          .alignment = variable.alignment,
          .bank_offset = BankOffset(*owner.module, variable)};
    }
  }

  void LayOutFrame(FunctionCode& code, const ptx::Function& function) {
    Kernel& kernel = built_.kernel;
    const std::size_t results = function.results.size();
    for (std::size_t i = 0; i < code.body->variables.size(); ++i) {
      const ptx::Variable& variable = code.body->variables[i];
      const bool in_signature = i < results + function.parameters.size();
      if (!in_signature && variable.space != ptx::StateSpace::kLocal &&
          variable.space != ptx::StateSpace::kParam) {
        continue;
      }
      const bool from_host = function.is_kernel && in_signature;
      std::size_t& end = from_host ? kernel.parameter_bytes : code.frame_bytes;
      const Parameter place{AlignUp(end, variable.alignment), variable.size};
      end = place.offset + place.size;
      variables_[&variable] = {.window = from_host ? Window::kParam : Window::kLocal,
                               .address = place.offset,
                               .size = place.size,
                               .alignment = variable.alignment};
      if (from_host) variables_[&variable].bank_offset = target().parameter_offset() + place.offset;
      code.frame_alignment = std::max<std::size_t>(code.frame_alignment, variable.alignment);
      if (from_host) {
        kernel.parameters.push_back(place);
      } else if (in_signature) {
        (i < results ? code.signature.results : code.signature.parameters).push_back(place);
      } else if (function.is_kernel && variable.space == ptx::StateSpace::kLocal) {
        kernel.local_bytes += place.size;
      }
    }
  }

  void PlaceShared() {
    const U64 bytes = LayOutShared(shared_, *reached_[0]->module, linker_.target());
    for (const SharedVariable& each : shared_) {
      variables_[each.variable].address = kReservedSharedBytes + each.offset;
    }
    built_.code->dynamic_shared_start = kReservedSharedBytes + bytes;
    built_.kernel.static_shared_bytes = bytes;
  }

  void Describe(const Symbol& entry) {
    const ptx::Function& function = *entry.function;
    Kernel& kernel = built_.kernel;
    kernel.symbol = function.name;
    kernel.const_bytes = linker_.const_bytes();
    kernel.target = entry.module->target;
    kernel.max_threads = ExtentOf(function, "maxntid");
    kernel.required_threads = ExtentOf(function, "reqntid");
    kernel.required_cluster = ExtentOf(function, "reqnctapercluster");
    kernel.max_cluster_blocks = CountOf(function, "maxclusterrank");
    kernel.needs_cluster = function.directives.contains("explicitcluster");
    kernel.grid_counts_clusters = function.directives.contains("blocksareclusters");
    for (const Symbol* callee : std::span(reached_).subspan(1))
      kernel.callees.emplace(callee->function->name);
    kernel.code = built_.code.get();

    const auto& locations = built_.code->functions[0]->body->locations;
    if (locations.empty() || !entry.module->files.contains(locations[0].file)) return;
    kernel.location = {entry.module->files.at(locations[0].file), locations[0].line};
  }

  Linker& linker_;
  BuiltKernel built_;
  std::unordered_map<const ptx::Variable*, Placement> variables_;
  std::unordered_map<const ptx::Function*, FunctionCode*> functions_;
  std::vector<const Symbol*> reached_;  // In the order of KernelCode::functions.
  std::vector<SharedVariable> shared_;
  bool calls_indirectly_ = false;
};

}  // namespace

BuiltKernel BuildKernel(Linker& linker, const Symbol& entry) {
  RequireKnownDirectives(*entry.function);
  return KernelBuilder(linker, entry).Build();
}

}  // namespace warpcheck::internal::model
