// Reads the sections and symbols of a cubin, the ELF file that holds a source file's machine code.

#pragma once

#include <elf.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "binary/byte_reader.h"

namespace warpcheck::internal {

// A view of a cubin's tables. The bytes must outlive it, and every view that it returns. Any
// function throws an Error if the part that it reads is malformed. It never changes, so threads may
// share it.
class Cubin {
 public:
  // An address in a section that the loader fills in, which lies `addend` bytes into a function.
  struct Relocation {
    std::string_view function;
    std::uint64_t addend = 0;
  };
  // A variable that the symbol table lists.
  struct VariableSymbol {
    std::string_view name;
    std::string_view section;
    std::uint64_t offset = 0;
  };
  using CallGraph = std::map<std::string, std::set<std::string>, std::less<>>;
  // For each function, those that it calls. The first two hold separately compiled functions.
  // Without -G or -rdc there are none: a kernel holds its own copy of each function that was not
  // inlined.
  struct Calls {
    CallGraph direct;
    CallGraph through_pointers;  // Every function whose address is taken, and whose type fits.
    CallGraph outside;           // Those that the cubin does not define.
  };

  explicit Cubin(Bytes bytes);

  // Returns the section's contents, which are empty if there is no such section.
  Bytes Section(std::string_view name) const;

  // Returns the size of a section whose contents the file need not hold, such as one of shared
  // memory. Returns 0 if there is no such section.
  std::uint64_t SectionSize(std::string_view name) const;

  std::vector<VariableSymbol> Variables() const;

  std::string_view SymbolName(std::uint64_t index) const { return Name(Symbol(index)); }

  // Returns a section's relocations, by their offset in it.
  std::map<std::uint64_t, Relocation> Relocations(std::string_view section) const;

  Calls ReadCalls() const;

  // Returns the symbols of the functions that can be launched.
  std::set<std::string, std::less<>> Kernels() const;

 private:
  Bytes Contents(const Elf64_Shdr& section) const;
  Elf64_Sym Symbol(std::uint64_t index) const;
  std::string_view Name(const Elf64_Sym& symbol) const;

  Bytes bytes_;
  std::map<std::string_view, Elf64_Shdr> sections_;
  std::vector<std::string_view> section_names_ = {""};  // By index.
};

}  // namespace warpcheck::internal
