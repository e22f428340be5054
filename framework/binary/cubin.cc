#include "binary/cubin.h"

namespace warpcheck::internal {

Cubin::Cubin(Bytes bytes) : bytes_(bytes) {
  if (!bytes.starts_with(ELFMAG)) throw Error("A cubin is not an ELF file.");
  const auto header = ByteReader(bytes).Read<Elf64_Ehdr>();
  const auto section = [&](std::uint64_t index) {
    return ByteReader(bytes, header.e_shoff + index * sizeof(Elf64_Shdr)).Read<Elf64_Shdr>();
  };
  // Counts that overflow the header stand in section 0.
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : section(0).sh_size;
  const Bytes names =
      Contents(section(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : section(0).sh_link));
  for (std::uint64_t index = 1; index < count; ++index) {
    const Elf64_Shdr each = section(index);
    sections_.emplace(section_names_.emplace_back(ByteReader(names, each.sh_name).String()), each);
  }
}

Bytes Cubin::Contents(const Elf64_Shdr& section) const {
  return ByteReader(bytes_, section.sh_offset).Take(section.sh_size);
}

Bytes Cubin::Section(std::string_view name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? Bytes() : Contents(found->second);
}

std::uint64_t Cubin::SectionSize(std::string_view name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? 0 : found->second.sh_size;
}

std::vector<Cubin::VariableSymbol> Cubin::Variables() const {
  std::vector<VariableSymbol> variables;
  for (ByteReader reader(Section(".symtab")); !reader.done();) {
    const auto symbol = reader.Read<Elf64_Sym>();
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx < section_names_.size()) {
      variables.push_back({.name = Name(symbol),
                           .section = section_names_[symbol.st_shndx],
                           .offset = symbol.st_value});
    }
  }
  return variables;
}

Elf64_Sym Cubin::Symbol(std::uint64_t index) const {
  return ByteReader(Section(".symtab"), index * sizeof(Elf64_Sym)).Read<Elf64_Sym>();
}

std::string_view Cubin::Name(const Elf64_Sym& symbol) const {
  return ByteReader(Section(".strtab"), symbol.st_name).String();
}

std::map<std::uint64_t, Cubin::Relocation> Cubin::Relocations(std::string_view section) const {
  std::map<std::uint64_t, Relocation> relocations;
  for (const bool has_addend : {true, false}) {
    ByteReader reader(Section((has_addend ? ".rela" : ".rel") + std::string(section)));
    while (!reader.done()) {
      const auto entry = reader.Read<Elf64_Rel>();
      const auto addend = has_addend
                              ? reader.Read<std::uint64_t>()
                              : ByteReader(Section(section), entry.r_offset).Read<std::uint32_t>();
      const Elf64_Sym symbol = Symbol(ELF64_R_SYM(entry.r_info));
      relocations[entry.r_offset] = {.function = Name(symbol), .addend = addend};
    }
  }
  return relocations;
}

std::set<std::string, std::less<>> Cubin::Kernels() const {
  constexpr unsigned kEntryPoint = 0x10;
  std::set<std::string, std::less<>> kernels;
  for (ByteReader reader(Section(".symtab")); !reader.done();) {
    const auto symbol = reader.Read<Elf64_Sym>();
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kEntryPoint) != 0) {
      kernels.emplace(Name(symbol));
    }
  }
  return kernels;
}

Cubin::Calls Cubin::ReadCalls() const {
  // The section has pairs of a function's symbol and a number. A pair of zero and one of these
  // opens a list. In the first the number is the callee's symbol, and in the others it stands for a
  // type.
  constexpr std::int32_t kDirectCalls = -1;
  constexpr std::int32_t kAddressesTaken = -2;
  constexpr std::int32_t kCallsThroughPointers = -3;
  Calls calls;
  std::map<std::int32_t, std::set<std::string>> by_type;
  std::int32_t list = kDirectCalls;
  for (ByteReader reader(Section(".nv.callgraph")); !reader.done();) {
    const auto symbol = reader.Read<std::uint32_t>();
    const auto number = reader.Read<std::int32_t>();
    if (symbol == 0 && number < 0) list = number;
    if (symbol == 0 || list < kCallsThroughPointers) continue;
    const std::string function(SymbolName(symbol));
    if (list == kDirectCalls) {
      const Elf64_Sym callee = Symbol(number);
      (callee.st_shndx == SHN_UNDEF ? calls.outside : calls.direct)[function].emplace(Name(callee));
    } else if (list == kAddressesTaken) {
      by_type[number].insert(function);
    } else {
      calls.through_pointers[function].insert(by_type[number].begin(), by_type[number].end());
    }
  }
  return calls;
}

}  // namespace warpcheck::internal
