#include "core/kernel_name.h"

#include <cxxabi.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <set>

#include <fmt/core.h>

#include "core/text.h"

namespace warpcheck::internal {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// GCC's demangler refuses a symbol that is longer than this.
constexpr std::size_t kLongestSymbol = 1024;
constexpr std::string_view kCutType = "WarpcheckCut";
constexpr std::string_view kCutMark = "... #";

bool IsOneOf(char character, std::string_view set) { return set.find(character) != kNowhere; }

// Returns an empty string if the symbol is malformed.
std::string Demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

// Demangles the start of a long symbol, with the type kCutType in place of the rest. Only the
// demangler knows where a type may begin, and how many lists are open there, so it is asked until
// it accepts one such symbol.
std::string DemangleStart(std::string_view symbol) {
  constexpr std::size_t kMostOpenLists = 64;
  const std::string cut_type = fmt::format("{}{}", kCutType.size(), kCutType);
  const std::string_view signature = "vv";  // void()
  const std::size_t room = kLongestSymbol - cut_type.size() - kMostOpenLists - signature.size();
  for (std::size_t length = room; length > 0; --length) {
    if (!IsOneOf(symbol[length - 1], "EIJ_")) continue;  // The usual ends of a part of a symbol.
    std::string closed = fmt::format("{}{}", symbol.substr(0, length), cut_type);
    for (std::size_t lists = 0; lists < kMostOpenLists; ++lists, closed += 'E') {
      std::string text = Demangle(closed + std::string(signature));
      const std::size_t cut = text.find(kCutType);
      if (cut != kNowhere && cut > 0 && IsOneOf(text[cut - 1], "<( ")) return text;
    }
  }
  return "";
}

// Cuts a trailing bracketed list, such as "(int, void (*)())", from the text.
std::string_view WithoutTrailingList(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += static_cast<int>(text[i] == close) - static_cast<int>(text[i] == open);
    if (depth == 0) return text.substr(0, i);
  }
  return text;
}

// Removes every namespace: "a::b<c::d>" gives "b<d>".
std::string WithoutScopes(std::string_view text) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::string bare;
  for (const char each : text) {
    bare += each;
    if (!bare.ends_with("::") || bare.ends_with(">::")) continue;
    bare.resize(bare.size() - 2);
    if (bare.ends_with(kAnonymous)) bare.resize(bare.size() - kAnonymous.size());
    bare.resize(bare.find_last_of("<( ") + 1);
  }
  return bare;
}

// With separable compilation, nvcc puts a prefix of its own before a static kernel's symbol.
std::string WithoutStaticPrefix(const std::string& symbol) {
  return symbol.substr(symbol.starts_with("__nv_static_") ? symbol.find("__Z") + 1 : 0);
}

// Returns as much of a symbol's declaration as can be had, which is nothing if it is not mangled.
std::string Declaration(const std::string& mangled) {
  if (!mangled.starts_with("_Z")) return "";
  return mangled.size() <= kLongestSymbol ? Demangle(mangled) : DemangleStart(mangled);
}

}  // namespace

std::string KernelName(const std::string& symbol) {
  const std::string mangled = WithoutStaticPrefix(symbol);
  const std::string demangled = Declaration(mangled);
  if (demangled.empty()) return symbol;

  const std::string_view qualified = WithoutTrailingList(demangled, '(', ')');
  const std::size_t scope_end = WithoutTrailingList(qualified, '<', '>').find_last_of(": ");
  const std::string_view name = qualified.substr(scope_end + 1);
  const std::size_t cut = name.find(kCutType);
  if (cut == kNowhere) return std::string(name);
  const auto digest = static_cast<std::uint32_t>(std::hash<std::string>()(mangled));
  return fmt::format("{}{}{:08x}>", name.substr(0, cut), kCutMark, digest);
}

std::string QualifiedKernelName(const std::string& symbol) {
  constexpr std::string_view kReturnType = "void ";
  const std::string demangled = Declaration(WithoutStaticPrefix(symbol));
  if (demangled.empty()) return symbol;
  std::string_view name = WithoutTrailingList(WithoutTrailingList(demangled, '(', ')'), '<', '>');
  if (name.starts_with(kReturnType)) name.remove_prefix(kReturnType.size());
  return std::string(name);
}

std::map<std::string, std::string> DistinctKernelNames(const std::vector<std::string>& symbols) {
  std::map<std::string, std::string> names;
  std::map<std::string, std::set<std::string>> qualified_by_name;
  for (const std::string& symbol : symbols) {
    const std::string& name = names[symbol] = KernelName(symbol);
    qualified_by_name[name].insert(QualifiedKernelName(symbol));
  }
  for (auto& [symbol, name] : names) {
    if (qualified_by_name[name].size() > 1)
      name.replace(0, WithoutTemplateArguments(name).size(), QualifiedKernelName(symbol));
  }
  return names;
}

bool IsCutShort(std::string_view name) { return name.find(kCutMark) != kNowhere; }

std::string_view WithoutTemplateArguments(std::string_view name) {
  return name.substr(0, name.find('<'));
}

std::string ShortKernelName(std::string_view name) {
  constexpr std::size_t kLongestArguments = 32;
  constexpr std::size_t kLongestWithScopes = 128;
  const std::size_t room = WithoutTemplateArguments(name).size() + 1 + kLongestArguments;
  const std::string text =
      name.size() > kLongestWithScopes ? WithoutScopes(name) : std::string(name);
  return text.size() <= room + 1 ? text : Abridge(text, room) + ">";
}

}  // namespace warpcheck::internal
