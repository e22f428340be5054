// The memory instructions of real machine code, as nvdisasm lists them.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/byte_reader.h"
#include "model/loader/listing.h"

namespace warpcheck::agreement {

// One line of nvdisasm's listing.
struct ListedInstruction {
  // An operand such as c[0x3][R2+0x10].
  struct Constant {
    unsigned bank = 0;
    bool is_indexed = false;
  };

  std::uint64_t offset = 0;
  std::string guard;     // "@!P0", or empty.
  std::string mnemonic;  // "LDG.E.64"
  std::string operands;
  std::optional<SourceLocation> location;

  std::string name() const { return mnemonic.substr(0, mnemonic.find('.')); }
  std::optional<Constant> constant() const;
};

// Returns the output of `nvdisasm -c -g`. It runs the program that the variable NVDISASM names, or
// else nvdisasm, and throws an Error if that fails.
std::string RunNvdisasm(internal::Bytes cubin);

// Reads all the instructions of that output, by kernel symbol.
std::map<std::string, std::vector<ListedInstruction>> ListInstructions(const std::string& text);

// By kernel symbol. A kernel's code includes its copy of each function that it calls.
using Disassembly = std::map<std::string, std::vector<internal::model::MemoryInstruction>>;

// Keeps the loads, stores and atomics of that output. It leaves out those on textures, surfaces and
// mbarriers, bulk copies, constants at fixed addresses, and those whose guard is never true.
Disassembly ParseDisassembly(const std::string& text);

}  // namespace warpcheck::agreement
