// The names by which users know kernels, made from their mangled symbols.

#pragma once

#include <string>
#include <string_view>

namespace warpcheck::internal {

// "_ZN2ns9transposeIfEEvPT_" gives "transpose<float>". An unmangled symbol is its own name. Where a
// symbol is too long to demangle whole, as CUTLASS's are, the template arguments end in "..." and a
// digest of the symbol, so that two kernels still have two names.
std::string KernelName(const std::string& symbol);

// "_ZN2ns9transposeIfEEvPT_" gives "ns::transpose".
std::string QualifiedKernelName(const std::string& symbol);

// Whether KernelName left out some template arguments of this name.
bool IsCutShort(std::string_view name);

// "transpose<float>" gives "transpose".
std::string_view WithoutTemplateArguments(std::string_view name);

// Shortens a name for a message. Long template arguments lose their end, and very long ones lose
// their namespaces too.
std::string ShortKernelName(std::string_view name);

}  // namespace warpcheck::internal
