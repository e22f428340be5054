#include "agreement/machine_code/disassembly.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string_view>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "agreement/recording.h"
#include "binary/machine_code.h"
#include "support/command.h"

namespace warpcheck::agreement {
namespace {

struct Opcode {
  std::string_view name;
  std::optional<Space> space;
  Kind kind;
};

// Before sm_90, RED is for global memory alone. A reduction with a generic address is an ATOM.
constexpr Opcode kOpcodes[] = {
    {"LD", std::nullopt, Kind::kLoad},        {"LDG", Space::kGlobal, Kind::kLoad},
    {"LDGSTS", Space::kGlobal, Kind::kLoad},  {"LDS", Space::kShared, Kind::kLoad},
    {"LDSM", Space::kShared, Kind::kLoad},    {"LDL", Space::kLocal, Kind::kLoad},
    {"ST", std::nullopt, Kind::kStore},       {"STG", Space::kGlobal, Kind::kStore},
    {"STS", Space::kShared, Kind::kStore},    {"STSM", Space::kShared, Kind::kStore},
    {"STL", Space::kLocal, Kind::kStore},     {"ATOM", std::nullopt, Kind::kAtomic},
    {"ATOMG", Space::kGlobal, Kind::kAtomic}, {"ATOMS", Space::kShared, Kind::kAtomic},
    {"RED", Space::kGlobal, Kind::kAtomic},   {"REDG", Space::kGlobal, Kind::kAtomic}};

constexpr std::pair<std::string_view, int> kWidths[] = {
    {"U8", 1},   {"S8", 1},     {"U16", 2},    {"S16", 2},     {"64", 8},
    {"S64", 8},  {"F64", 8},    {"F32x2", 8},  {"F16x4", 8},   {"BF16x4", 8},
    {"128", 16}, {"F32x4", 16}, {"F16x8", 16}, {"BF16x8", 16}, {"256", 32}};

// Whether it loads a __constant__ variable or a parameter at an index.
bool IsIndexedConstantLoad(const ListedInstruction& listed) {
  using internal::ConstantLoad;
  const auto constant = listed.constant();
  return constant && constant->is_indexed &&
         (constant->bank == ConstantLoad::kVariableBank ||
          constant->bank == ConstantLoad::kParameterBank);
}

std::optional<internal::model::MemoryInstruction> Classify(const ListedInstruction& listed) {
  const std::string name = listed.name();
  const bool is_constant = IsIndexedConstantLoad(listed);
  const auto* opcode = std::ranges::find(kOpcodes, is_constant ? "LDG" : name, &Opcode::name);
  if (opcode == std::end(kOpcodes)) return std::nullopt;
  const auto has = [&](std::string_view modifier) {
    return (listed.mnemonic + ".").find(fmt::format(".{}.", modifier)) != std::string::npos;
  };
  internal::model::MemoryInstruction instruction{opcode->space, opcode->kind, 4};
  instruction.is_constant = is_constant;
  instruction.location = listed.location;
  if (name == "LDSM" || name == "STSM") {
    instruction.width = 16;
    instruction.matrices = has("4") ? 4 : has("2") ? 2 : 1;
    return instruction;
  }
  for (const auto& [modifier, width] : kWidths) {
    if (has(modifier)) instruction.width = width;
  }
  return instruction;
}

// Of `//## File "a.cu", line 12`.
SourceLocation LocationOf(const std::string& line) {
  constexpr std::string_view kBetween = "\", line ";
  const std::size_t begin = line.find('"') + 1;
  const std::size_t end = line.find(kBetween);
  return {line.substr(begin, end - begin), std::stoi(line.substr(end + kBetween.size()))};
}

}  // namespace

std::optional<ListedInstruction::Constant> ListedInstruction::constant() const {
  constexpr std::string_view kOpening = "c[0x";
  const std::size_t bank = operands.find(kOpening);
  if (bank == std::string::npos) return std::nullopt;
  const std::string address = operands.substr(operands.find('[', bank + kOpening.size()) + 1);
  const bool has_register = address.starts_with('R') || address.starts_with("UR");
  return Constant{
      .bank =
          static_cast<unsigned>(std::stoi(operands.substr(bank + kOpening.size()), nullptr, 16)),
      .is_indexed = has_register && !address.starts_with("RZ") && !address.starts_with("URZ")};
}

std::map<std::string, std::vector<ListedInstruction>> ListInstructions(const std::string& text) {
  constexpr std::string_view kSection = ".text.";
  std::map<std::string, std::vector<ListedInstruction>> kernels;
  std::vector<ListedInstruction>* kernel = nullptr;
  std::optional<SourceLocation> location;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kSection) && line.ends_with(':')) {
      kernel = &kernels[line.substr(kSection.size(), line.size() - kSection.size() - 1)];
      location.reset();
    }
    if (line.find("//## File \"") != std::string::npos) location = LocationOf(line);
    const std::size_t address_end = line.find("*/");
    if (kernel == nullptr || address_end == std::string::npos) continue;

    std::istringstream words(line.substr(address_end + 2));
    ListedInstruction& listed = kernel->emplace_back();
    listed.offset = std::stoull(line.substr(line.find("/*") + 2), nullptr, 16);
    listed.location = location;
    words >> listed.mnemonic;
    if (listed.mnemonic.starts_with('@')) {
      listed.guard = listed.mnemonic;
      words >> listed.mnemonic;
    }
    std::getline(words, listed.operands);
  }
  return kernels;
}

Disassembly ParseDisassembly(const std::string& text) {
  Disassembly kernels;
  for (const auto& [symbol, instructions] : ListInstructions(text)) {
    auto& kernel = kernels[symbol];
    for (const ListedInstruction& listed : instructions) {
      const auto instruction = Classify(listed);
      if (instruction && listed.guard != "@!PT") kernel.push_back(*instruction);
    }
  }
  return kernels;
}

std::string RunNvdisasm(internal::Bytes cubin) {
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / fmt::format("warpcheck_{}.cubin", getpid());
  WriteFile(file, {reinterpret_cast<const char*>(cubin.data()), cubin.size()});
  const test::Outcome outcome =
      test::RunCommand(fmt::format("\"${{NVDISASM:-nvdisasm}}\" -c -g -ndf '{}'", file.string()));
  std::filesystem::remove(file);
  if (outcome.status != 0) {
    throw Error(
        fmt::format("nvdisasm failed. Put it on PATH, or name it in NVDISASM.\n{}", outcome.text));
  }
  return outcome.text;
}

}  // namespace warpcheck::agreement
