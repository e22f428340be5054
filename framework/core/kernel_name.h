// The names by which users know kernels, made from their mangled symbols.

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpcheck::internal {

// "_ZN2ns9transposeIfEEvPT_" gives "transpose<float>". An unmangled symbol is its own name. Where a
// symbol is too long to demangle whole, as CUTLASS's are, the template arguments end in "..." and a
// digest of the symbol, so that two kernels still have two names.
std::string KernelName(const std::string& symbol);

// "_ZN2ns9transposeIfEEvPT_" gives "ns::transpose".
std::string QualifiedKernelName(const std::string& symbol);

// The name of each of a measurement's kernels, by its symbol. It is KernelName, after the kernel's
// namespaces if a kernel in others has the same name.
std::map<std::string, std::string> DistinctKernelNames(const std::vector<std::string>& symbols);

// Whether KernelName left out some template arguments of this name.
bool IsCutShort(std::string_view name);

// "transpose<float>" gives "transpose".
std::string_view WithoutTemplateArguments(std::string_view name);

// Shortens a name for a message. Long template arguments lose their end, and very long ones lose
// their namespaces too.
std::string ShortKernelName(std::string_view name);

}  // namespace warpcheck::internal
