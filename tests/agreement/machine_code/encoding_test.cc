// What binary/machine_code.h reads from each instruction's bits, against what nvdisasm prints.

#include <map>
#include <set>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "agreement/machine_code/comparison.h"
#include "agreement/machine_code/disassembly.h"
#include "agreement/recording.h"
#include "binary/fat_binary.h"
#include "binary/machine_code.h"
#include "support/files.h"

namespace warpcheck::agreement {
namespace {

using ::testing::IsSupersetOf;
using ::testing::UnorderedElementsAre;

std::string EncodingsFile() { return test::BuiltFile("machine_code/encodings.fatbin"); }

// These two say what an instruction does with constants and surfaces, in the same words.
std::string FromBits(const internal::MachineInstruction& instruction) {
  if (instruction.UsesTextureUnit()) return "texture";
  if (instruction.opcode() == internal::MachineInstruction::kAsyncCopy) {
    return fmt::format("copy if P{}", instruction.source_predicate());
  }
  if (const auto kind = instruction.AsSurfaceAccess())
    return fmt::format("surface {}", Name(*kind));
  if (const auto load = instruction.AsConstantLoad()) {
    return fmt::format("{} load of bank {}{}", load->is_uniform ? "uniform" : "lanes'", load->bank,
                       load->is_indexed ? " at an index" : "");
  }
  return instruction.ReadsConstantVariable() ? "operand" : "";
}

std::string FromText(const ListedInstruction& instruction) {
  const std::map<std::string, std::string> surface_kinds = {
      {"SULD", "load"}, {"SUST", "store"}, {"SURED", "atomic"}, {"SUATOM", "atomic"}};
  const std::string name = instruction.name();
  if (surface_kinds.contains(name)) return "surface " + surface_kinds.at(name);
  if (name == "TEX" || name == "TLD" || name == "TLD4" || name == "TXQ") return "texture";
  if (name == "LDGSTS") {
    const std::size_t predicate = instruction.operands.find('P');
    return fmt::format("copy if P{}",
                       predicate == std::string::npos ? '7' : instruction.operands[predicate + 1]);
  }
  const auto constant = instruction.constant();
  if (!constant) return "";
  if (name != "LDC" && name != "ULDC" && name != "LDCU")
    return constant->bank == 3 ? "operand" : "";
  return fmt::format("{} load of bank {}{}", name == "LDC" ? "lanes'" : "uniform", constant->bank,
                     constant->is_indexed ? " at an index" : "");
}

// These two likewise say what the trace backend needs to know of an instruction.
std::string FormFromBits(const internal::MachineInstruction& instruction, bool is_load) {
  if (instruction.opcode() == internal::MachineInstruction::kAsyncCopy) {
    if (!instruction.CopiesPastL1()) return "copy";
    return instruction.CopiesParts() ? "copy past L1, in parts" : "copy past L1";
  }
  if (const auto kind = instruction.AsTensorCopy()) return fmt::format("tensor {}", Name(*kind));
  if (instruction.IsCountedIncrement()) return "increment";
  if (instruction.IsSwap()) return instruction.IsSpinningSwap() ? "spinning swap" : "swap";
  if (instruction.FeedsTensorMemory()) return "tcgen05";
  if (instruction.IsBulkMemset()) return "memset";
  if (instruction.IsMultimemLoad()) return "multimem";
  if (instruction.IsAtomicArrival()) return "arrival";
  if (const auto kind = instruction.AsAccessOf32Bytes())
    return fmt::format("{} of 32", Name(*kind));
  if (!is_load && !instruction.IsLocalStore()) return "";
  return fmt::format("{} of {}", is_load ? "load" : "local store", instruction.BytesOfLane());
}

bool IsPlainLoad(const ListedInstruction& instruction) {
  return std::set<std::string>{"LD", "LDG", "LDS", "LDL"}.contains(instruction.name());
}

std::string FormFromText(const ListedInstruction& instruction) {
  const std::string name = instruction.name();
  const auto has = [&](std::string_view modifier) {
    return (instruction.mnemonic + '.').find(fmt::format(".{}.", modifier)) != std::string::npos;
  };
  if (name == "LDGSTS") {
    if (!has("BYPASS")) return "copy";
    return has("ZFILL") ? "copy past L1, in parts" : "copy past L1";
  }
  if (name == "UMEMSETS") return "memset";
  if (name == "LDGMC") return "multimem";
  if (has("256")) return name == "LDG" ? "load of 32" : "store of 32";
  if (name == "UTMALDG") return "tensor load";
  if (name == "UTMASTG" || name == "UTMAREDG") return "tensor store";
  if (name == "ATOMS" || name == "ATOM") {
    if (has("ARRIVE")) return "arrival";
    if (has("POPC")) return "increment";
    if (has("SPIN")) return "spinning swap";
    return has("CAS") ? "swap" : "";
  }
  if (!IsPlainLoad(instruction) && name != "STL") return "";
  int bytes = 4;
  for (const auto& [modifier, width] : std::map<std::string_view, int>{
           {"U8", 1}, {"S8", 1}, {"U16", 2}, {"S16", 2}, {"64", 8}, {"128", 16}}) {
    if (has(modifier)) bytes = width;
  }
  return fmt::format("{} of {}", name == "STL" ? "local store" : "load", bytes);
}

class Encodings : public testing::TestWithParam<int> {};

TEST_P(Encodings, AreReadAsNvdisasmReadsThem) {
  const std::string bytes = ReadRecordFile(EncodingsFile());
  const auto images = internal::ParseFatBinary(bytes);
  const internal::Bytes payload = SelectCubin(images, GetParam())->payload;
  const internal::Cubin cubin(payload);

  std::set<std::string> seen;
  std::set<std::string> readers;
  for (const auto& [kernel, instructions] : ListInstructions(RunNvdisasm(payload))) {
    const internal::FunctionText text(cubin, kernel);
    if (text.ReadsConstantVariable()) readers.insert(kernel);
    for (const ListedInstruction& listed : instructions) {
      EXPECT_EQ(FromBits(text.At(listed.offset).value()), FromText(listed))
          << kernel << ": " << listed.mnemonic << listed.operands;
      EXPECT_EQ(FormFromBits(text.At(listed.offset).value(), IsPlainLoad(listed)),
                FormFromText(listed))
          << kernel << ": " << listed.mnemonic << listed.operands;
      seen.insert({FromText(listed), FormFromText(listed)});
    }
  }
  EXPECT_THAT(
      seen, IsSupersetOf({"texture", "surface load", "surface store", "surface atomic",
                          "lanes' load of bank 3 at an index", "lanes' load of bank 0 at an index",
                          "uniform load of bank 3 at an index", "uniform load of bank 0"}));
  EXPECT_THAT(seen, IsSupersetOf({"swap", "spinning swap", "load of 2", "load of 8"}));
  for (const char* form :
       {"copy if P0", "copy", "copy past L1", "copy past L1, in parts", "increment"}) {
    EXPECT_EQ(seen.contains(form), GetParam() >= 80) << form;
  }
  EXPECT_EQ(seen.contains("arrival"), GetParam() / 10 == 8);
  EXPECT_EQ(seen.contains("tensor store") && seen.contains("multimem"), GetParam() >= 90);
  EXPECT_EQ(seen.contains("memset"), GetParam() >= 100);
  EXPECT_THAT(readers, UnorderedElementsAre("by_lane", "neighbours", "by_warp", "as_second_operand",
                                            "as_third_operand", "as_other_operands"));
}

TEST_P(Encodings, HaveTheConstantLoadsThatTheModelExpects) {
  std::map<std::string, std::size_t> loads;
  for (KernelListings& kernel : ListKernels(EncodingsFile(), GetParam())) {
    for (Instructions* list : {&kernel.machine, &kernel.model}) {
      std::erase_if(*list, [](const auto& each) { return !each.is_constant; });
    }
    EXPECT_EQ(Compare(kernel.machine, kernel.model).text, "") << kernel.name;
    if (!kernel.model.empty()) loads[kernel.name] = kernel.model.size();
  }
  const decltype(loads) expected = {
      {"by_lane", 6}, {"neighbours", 4}, {"by_warp", 1}, {"parameter_by_lane", 1}};
  EXPECT_EQ(loads, expected);
}

INSTANTIATE_TEST_SUITE_P(Corpus, Encodings, testing::ValuesIn(kCapabilities),
                         [](const auto& each) { return fmt::format("sm_{}", each.param); });

}  // namespace
}  // namespace warpcheck::agreement
