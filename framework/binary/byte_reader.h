// Bounds-checked reading of binary formats. Every reader in this folder goes through it.

#pragma once

#include <cstdint>
#include <string_view>

#include <warpcheck/error.h>

namespace warpcheck::internal {

// A view of binary data. It is a string_view so that it can be searched, and can hold NULs.
using Bytes = std::string_view;

// Returns the text before the first NUL, or all of it if there is none.
inline std::string_view TextUpToNul(Bytes bytes) { return bytes.substr(0, bytes.find('\0')); }

// Reads little-endian fields one after another, from bytes that must outlive it. Reading past their
// end throws an Error, so a malformed file is never followed out of bounds.
//
//   for (ByteReader symbols(section); !symbols.done();) Use(symbols.Read<Elf64_Sym>());
class ByteReader {
 public:
  // Starts `offset` bytes in.
  explicit ByteReader(Bytes bytes, std::uint64_t offset = 0) : rest_(bytes) { Take(offset); }

  bool done() const { return rest_.empty(); }
  const char* position() const { return rest_.data(); }

  Bytes Take(std::uint64_t count) {
    if (count > rest_.size()) throw Error("A cubin ends in the middle of a field.");
    const Bytes taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T Read() {
    T value{};
    Take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  // Reads text that ends in a NUL, and returns it without the NUL.
  std::string_view String() {
    const std::string_view text = Take(rest_.find('\0'));
    Take(1);
    return text;
  }

  // These read DWARF's integers of variable length, unsigned and signed.
  std::uint64_t Uleb() { return Leb(false); }
  std::int64_t Sleb() { return static_cast<std::int64_t>(Leb(true)); }

 private:
  std::uint64_t Leb(bool is_signed) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = Read<std::uint8_t>();
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) != 0) continue;
      const bool negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
      return negative ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    throw Error("A cubin holds a number that is too long.");
  }

  Bytes rest_;
};

}  // namespace warpcheck::internal
