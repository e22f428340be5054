#include "binary/cubin_metadata.h"

#include <algorithm>
#include <array>
#include <vector>

#include <warpcheck/error.h>

namespace warpcheck::internal {
namespace {

// A record of the section .nv.info. One of the sized format is followed by `value` bytes.
struct InfoRecord {
  std::uint8_t format;
  std::uint8_t id;
  std::uint16_t value;
};

// The contents of a record that gives a number for one function.
struct FunctionValue {
  std::uint32_t symbol;
  std::uint32_t value;
};

constexpr std::uint8_t kSizedFormat = 4;
constexpr std::uint8_t kMinStackSize = 0x12;
constexpr std::uint8_t kHalfWordAtomics = 0x2E;
constexpr std::uint8_t kRegisterCount = 0x2F;
constexpr std::uint8_t kUnusedLoadBytes = 0x44;
constexpr std::uint8_t kAnnotations = 0x55;

// The start of the note .note.nv.cuinfo, which CUDA 12 calls .note.nv.cuver.
struct CudaNote {
  Elf64_Nhdr header;
  std::array<char, 12> owner;
  std::uint16_t version;
  std::uint16_t ptx_capability;
};

// From sm_90 on, sizes and offsets include the memory that is reserved for the toolkit.
std::uint64_t WithoutReserved(std::uint64_t bytes, int capability) {
  constexpr std::uint64_t kReserved = 1024;
  constexpr int kFirstToReserve = 90;
  return capability >= kFirstToReserve ? bytes - std::min(bytes, kReserved) : bytes;
}

// Returns the contents of each record with this id in a section.
std::vector<Bytes> InfoRecords(Bytes section, std::uint8_t id) {
  std::vector<Bytes> found;
  for (ByteReader records(section); !records.done();) {
    const auto record = records.Read<InfoRecord>();
    if (record.format != kSizedFormat) continue;
    const Bytes contents = records.Take(record.value);
    if (record.id == id) found.push_back(contents);
  }
  return found;
}

std::map<std::string_view, std::uint32_t> ValuesByFunction(const Cubin& cubin, std::uint8_t id) {
  std::map<std::string_view, std::uint32_t> values;
  for (const Bytes contents : InfoRecords(cubin.Section(".nv.info"), id)) {
    const auto entry = ByteReader(contents).Read<FunctionValue>();
    values[cubin.SymbolName(entry.symbol)] = entry.value;
  }
  return values;
}

// Returns the pairs of words that a function's own records of one id consist of.
std::vector<std::array<std::uint32_t, 2>> PairsOfFunction(const Cubin& cubin,
                                                          std::string_view function,
                                                          std::uint8_t id) {
  std::vector<std::array<std::uint32_t, 2>> pairs;
  for (const Bytes contents : InfoRecords(cubin.Section(".nv.info." + std::string(function)), id)) {
    ByteReader reader(contents);
    for (std::size_t left = contents.size() / sizeof pairs[0]; left > 0; --left) {
      pairs.push_back(reader.Read<std::array<std::uint32_t, 2>>());
    }
  }
  return pairs;
}

}  // namespace

std::set<std::uint64_t> ReadSpillInstructions(const Cubin& cubin, std::string_view function) {
  constexpr std::uint32_t kSpillOrRefill = 1;
  std::set<std::uint64_t> offsets;
  for (const auto& [annotation, offset] : PairsOfFunction(cubin, function, kAnnotations)) {
    if (annotation == kSpillOrRefill) offsets.insert(offset);
  }
  return offsets;
}

std::set<std::uint64_t> ReadPartlyUsedAccesses(const Cubin& cubin, std::string_view function) {
  std::set<std::uint64_t> offsets;
  for (const std::uint8_t id : {kUnusedLoadBytes, kHalfWordAtomics}) {
    for (const auto& [offset, details] : PairsOfFunction(cubin, function, id))
      offsets.insert(offset);
  }
  return offsets;
}

std::map<std::string, ThreadResources, std::less<>> ReadResources(Bytes cubin) try {
  const Cubin tables(cubin);
  const auto stack_bytes = ValuesByFunction(tables, kMinStackSize);
  std::map<std::string, ThreadResources, std::less<>> resources;
  for (const auto& [symbol, count] : ValuesByFunction(tables, kRegisterCount)) {
    if (const auto stack = stack_bytes.find(symbol); stack != stack_bytes.end())
      resources.emplace(symbol, ThreadResources{.registers = count, .stack_bytes = stack->second});
  }
  return resources;
} catch (const Error&) {
  return {};
}

std::optional<std::uint64_t> ReadSharedBytes(Bytes cubin, std::string_view kernel_symbol,
                                             int capability) try {
  const Cubin tables(cubin);
  return WithoutReserved(tables.SectionSize(".nv.shared." + std::string(kernel_symbol)),
                         capability);
} catch (const Error&) {
  return std::nullopt;
}

std::map<std::string, std::uint64_t, std::less<>> ReadSharedOffsets(Bytes cubin,
                                                                    int capability) try {
  std::map<std::string, std::uint64_t, std::less<>> offsets;
  for (const Cubin::VariableSymbol& variable : Cubin(cubin).Variables()) {
    if (variable.section.starts_with(".nv.shared.") || variable.section == ".nv_debug.shared") {
      offsets.emplace(variable.name, WithoutReserved(variable.offset, capability));
    }
  }
  return offsets;
} catch (const Error&) {
  return {};
}

std::optional<int> ReadPtxCapability(Bytes cubin) try {
  // Up to this version of the format, which CUDA 12 writes before sm_100, there is no note. The
  // capability is then the third byte of the ELF header's flags.
  constexpr unsigned char kLastWithoutNote = 7;
  const Cubin tables(cubin);
  const auto header = ByteReader(cubin).Read<Elf64_Ehdr>();
  if (header.e_ident[EI_ABIVERSION] <= kLastWithoutNote) {
    return static_cast<int>(header.e_flags >> 16 & 0xFF);
  }
  Bytes note = tables.Section(".note.nv.cuinfo");
  if (note.empty()) note = tables.Section(".note.nv.cuver");
  return ByteReader(note).Read<CudaNote>().ptx_capability;
} catch (const Error&) {
  return std::nullopt;
}

bool IsLinkedWithoutOptimisation(Bytes cubin) try {
  // This note names each tool that had a part in the cubin, and the options that the tool was
  // given.
  const std::string_view tools = Cubin(cubin).Section(".note.nv.tkinfo");
  const auto mentions = [&](std::string_view text) {
    return tools.find(text) != std::string_view::npos;
  };
  return mentions("nvlink") && !mentions("-dlto") && !mentions("-lto");
} catch (const Error&) {
  return false;
}

}  // namespace warpcheck::internal
