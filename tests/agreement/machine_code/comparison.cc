#include "agreement/machine_code/comparison.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

#include <fatbinary_section.h>
#include <fmt/core.h>

#include <warpcheck/error.h>

#include "agreement/machine_code/disassembly.h"
#include "agreement/recording.h"
#include "model/device/allocations.h"
#include "model/loader/loaded_binary.h"

namespace warpcheck::agreement {
namespace {

// All that is compared of an instruction.
struct Form {
  std::optional<Space> space;
  Kind kind;
  int width;
  int matrices;
  bool is_constant = false;

  auto operator<=>(const Form&) const = default;
};

Form FormOf(const internal::model::MemoryInstruction& instruction) {
  return {instruction.space, instruction.kind, instruction.width, instruction.matrices,
          instruction.is_constant};
}

std::string Describe(const Form& form) {
  if (form.is_constant) return fmt::format("constant load {} B", form.width);
  return fmt::format(
      "{} {} {}", form.space ? Name(*form.space) : "generic", Name(form.kind),
      form.matrices != 0 ? fmt::format("x{}", form.matrices) : fmt::format("{} B", form.width));
}

void Remove(Space space, Instructions& instructions) {
  std::erase_if(instructions, [&](const auto& each) { return each.space == space; });
}

}  // namespace

std::vector<KernelListings> ListKernels(const std::filesystem::path& fat_binary, int capability) {
  const std::string bytes = ReadRecordFile(fat_binary);
  const std::vector<internal::FatBinaryEntry> images = internal::ParseFatBinary(bytes);
  const internal::FatBinaryEntry* cubin = SelectCubin(images, capability);
  if (cubin == nullptr || cubin->capability != capability || cubin->is_compressed) {
    throw Error(
        fmt::format("{} has no machine code for sm_{}. Compile it with --no-compress, and "
                    "with PTX and machine code for that architecture.",
                    fat_binary.string(), capability));
  }
  const __fatBinC_Wrapper_t wrapper{
      .magic = FATBINC_MAGIC,
      .version = FATBINC_VERSION,
      .data = reinterpret_cast<decltype(__fatBinC_Wrapper_t::data)>(bytes.data())};
  internal::model::Allocations memory;
  internal::model::LoadedBinary module(&wrapper, capability, memory);

  std::vector<KernelListings> kernels;
  for (auto& [symbol, instructions] : ParseDisassembly(RunNvdisasm(cubin->payload))) {
    const internal::model::LoadedKernel& function = module.KernelNamed(symbol);
    const internal::model::RegisterUse& use = module.RegisterUseOf(function);
    KernelListings kernel{.name = function.name.substr(0, function.name.find('<')),
                          .machine = std::move(instructions),
                          .model = internal::model::ListMemoryInstructions(*function.kernel),
                          .machine_shared_bytes =
                              internal::ReadSharedBytes(cubin->payload, symbol, capability).value(),
                          .model_shared_bytes = function.kernel->static_shared_bytes +
                                                use.shared_spill_bytes.value_or(0)};
    if (use.has_no_stack) Remove(Space::kLocal, kernel.model);
    for (Instructions* list : {&kernel.machine, &kernel.model}) {
      if (use.spilled_bytes != 0) Remove(Space::kLocal, *list);
      if (use.shared_spill_bytes != 0) Remove(Space::kShared, *list);
    }
    if (!kernel.machine.empty() || !kernel.model.empty()) kernels.push_back(std::move(kernel));
  }
  return kernels;
}

Difference Compare(const Instructions& machine, const Instructions& model) {
  std::map<Form, int> excess;
  for (const auto& each : model) ++excess[FormOf(each)];
  for (const auto& each : machine) --excess[FormOf(each)];
  for (auto& [generic, generic_excess] : excess) {
    if (generic.space) continue;
    for (auto& [form, form_excess] : excess) {
      if (Form{std::nullopt, form.kind, form.width, form.matrices, form.is_constant} != generic)
        continue;
      if (generic_excess * form_excess >= 0) continue;
      const int moved =
          std::abs(generic_excess) < std::abs(form_excess) ? generic_excess : -form_excess;
      generic_excess -= moved;
      form_excess += moved;
    }
  }
  Difference difference{.machine_instructions_matched = static_cast<int>(machine.size())};
  for (const auto& [form, count] : excess) {
    if (count == 0) continue;
    difference.text +=
        fmt::format("{}{:+} {}", difference.text.empty() ? "" : ", ", count, Describe(form));
    difference.machine_instructions_matched += std::min(count, 0);
  }
  return difference;
}

void Score::Add(const KernelListings& kernel) {
  const Difference difference = Compare(kernel.machine, kernel.model);
  ++kernels;
  equal_kernels += difference.text.empty() ? 1 : 0;
  instructions += static_cast<int>(kernel.machine.size());
  matched_instructions += difference.machine_instructions_matched;
}

std::string Score::Describe() const {
  return fmt::format("{} of {} kernels equal, {} of {} instructions matched", equal_kernels,
                     kernels, matched_instructions, instructions);
}

std::string ExplainByLine(const KernelListings& kernel) {
  std::map<std::pair<std::string, int>, std::pair<Instructions, Instructions>> lines;
  const auto at = [&](const internal::model::MemoryInstruction& instruction) -> auto& {
    const SourceLocation location = instruction.location.value_or(SourceLocation{"?"});
    return lines[{std::filesystem::path(location.file).filename(), location.line}];
  };
  for (const auto& each : kernel.machine) at(each).first.push_back(each);
  for (const auto& each : kernel.model) at(each).second.push_back(each);
  std::string text;
  for (const auto& [line, lists] : lines) {
    if (Compare(lists.first, lists.second).text.empty()) continue;
    text += fmt::format("  {}:{}  machine code: {}; model: {}\n", line.first, line.second,
                        Compare({}, lists.first).text, Compare({}, lists.second).text);
  }
  return text;
}

}  // namespace warpcheck::agreement
