#include "core/profile_filters.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/describe.h"
#include "core/gaps.h"
#include "core/kernel_name.h"

namespace warpcheck {
namespace internal {
namespace {

// Whether a glob names the kernel. It is compared with the template arguments only if it has some.
bool NameMatches(const std::string& pattern, const KernelInfo& kernel) {
  const auto matches = [&](const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  const std::string bare(WithoutTemplateArguments(kernel.name));
  const bool with_arguments = pattern.find('<') != std::string::npos;
  if (pattern == kernel.name || matches(with_arguments ? kernel.name : bare)) return true;
  // A kernel that was named with its namespaces still answers to its own name.
  if (const std::size_t scope = bare.rfind("::"); scope != std::string::npos)
    return NameMatches(pattern, {.name = kernel.name.substr(scope + 2), .symbol = kernel.symbol});
  // The symbol spells out the types that a name which was cut short lacks.
  return IsCutShort(kernel.name) &&
         matches(with_arguments ? fmt::format("{}<{}>", bare, kernel.symbol) : kernel.symbol);
}

bool NameOrScopeMatches(const std::string& pattern, const KernelInfo& kernel) {
  if (WithoutTemplateArguments(pattern).find("::") == std::string_view::npos)
    return NameMatches(pattern, kernel);
  std::string name = QualifiedKernelName(kernel.symbol);
  if (pattern.find('<') != std::string::npos)
    name += kernel.name.substr(WithoutTemplateArguments(kernel.name).size());
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string ExplainUnknownBuffer(const Measurement& measurement, std::string_view name) {
  if (measurement.is_of_one_buffer) return "it has the traffic of another buffer alone.";
  std::vector<std::string_view> names;
  names.reserve(measurement.buffers.size());
  for (const BufferTraffic& buffer : measurement.buffers) names.push_back(buffer.name);
  if (names.empty()) {
    return fmt::format(
        "no buffer was named. Name it: Measure(work, Options().Buffer(\"{}\", pointer, bytes)).",
        name);
  }
  return fmt::format("no buffer has that name. There are: \"{}\".", fmt::join(names, "\", \""));
}

}  // namespace

void RemoveKernels(Measurement& measurement, std::span<const std::string> globs) {
  std::set<std::string> removed;  // The kernels, and the functions that they call.
  std::erase_if(measurement.kernels, [&](const KernelInfo& kernel) {
    const auto names_it = [&](const std::string& glob) { return NameOrScopeMatches(glob, kernel); };
    if (std::ranges::none_of(globs, names_it)) return false;
    removed.insert(kernel.name);
    removed.insert(kernel.shared_callees.begin(), kernel.shared_callees.end());
    return true;
  });
  const auto is_removed = [&](const std::string& function) { return removed.contains(function); };
  for (const KernelInfo& kernel : measurement.kernels) {
    if (!is_removed(kernel.name) && std::ranges::none_of(kernel.shared_callees, is_removed))
      continue;
    throw Error(
        fmt::format("The accesses of {} cannot be told from those of an ignored kernel, which has "
                    "the same name "
                    "or calls the same function. Have WARPCHECK_IGNORE name both, or neither.",
                    ShortKernelName(kernel.name)));
  }
  std::erase_if(measurement.sites, [&](const Site& site) { return is_removed(site.kernel); });
  std::erase_if(measurement.gaps, [&](const Gap& gap) { return is_removed(gap.kernel); });
}

void RefuseFilter(const Measurement& from, std::string_view filter, std::string_view why) {
  throw Error(fmt::format("Cannot apply {} to {} ({}): {}", filter, DescribeProfile(from),
                          Describe(from.origin), why));
}

void RequireSomeSite(const Measurement& from, std::string_view filter,
                     const Measurement& narrowed) {
  if (narrowed.sites.empty() && !narrowed.gaps.empty()) {
    RefuseFilter(
        from, filter,
        fmt::format("it selects no memory instruction, only uncounted traffic from {}. Print "
                    "the Profile to see what was counted.",
                    narrowed.gaps.front().cause));
  }
  if (narrowed.sites.empty()) {
    RefuseFilter(
        from, filter,
        "it selects no memory instruction. Print the Profile to see which ones ran; to state "
        "that there are none, expect 0 requests without the filter.");
  }
}

}  // namespace internal

Profile Profile::Global() const {
  return internal::Select(measurement(), "Global()",
                          [](const auto& a) { return a.space == Space::kGlobal; });
}

Profile Profile::Shared() const {
  return internal::Select(measurement(), "Shared()",
                          [](const auto& a) { return a.space == Space::kShared; });
}

Profile Profile::Loads() const {
  return internal::Select(measurement(), "Loads()",
                          [](const auto& a) { return a.kind == Kind::kLoad; });
}

Profile Profile::Stores() const {
  return internal::Select(measurement(), "Stores()",
                          [](const auto& a) { return a.kind == Kind::kStore; });
}

Profile Profile::Where(const std::function<bool(const Site&)>& predicate) const {
  return internal::Select(
      measurement(), "Where(predicate)", [&]<typename Access>(const Access& access) {
        if constexpr (std::is_same_v<Access, Site>) return predicate(access);
        return true;  // The predicate cannot be asked about a gap, so it may have wanted it.
      });
}

Profile Profile::Kernel(std::string_view pattern) const {
  const Measurement& from = measurement();
  const std::string filter = fmt::format("Kernel(\"{}\")", pattern);
  const auto matches = [glob = std::string(pattern)](const KernelInfo& kernel) {
    return internal::NameMatches(glob, kernel);
  };
  std::set<std::string_view> selected;
  std::set<std::string_view> others;
  for (const KernelInfo& kernel : from.kernels) {
    auto& names = matches(kernel) ? selected : others;
    names.insert(internal::WithoutTemplateArguments(kernel.name));
  }
  if (selected.empty()) {
    internal::RefuseFilter(
        from, filter,
        fmt::format("no such kernel ran. Give a glob, or one of: {}.", fmt::join(others, ", ")));
  }
  if (others.empty()) return *this;

  std::set<std::string_view> functions;
  for (const KernelInfo& kernel : from.kernels) {
    if (!matches(kernel)) continue;
    functions.insert(kernel.name);
    functions.insert(kernel.shared_callees.begin(), kernel.shared_callees.end());
  }
  for (const KernelInfo& kernel : from.kernels) {
    if (matches(kernel)) continue;
    for (const std::string& callee : kernel.shared_callees) {
      if (!functions.contains(callee)) continue;
      internal::RefuseFilter(
          from, filter,
          fmt::format("the accesses of {} cannot be divided between its callers, one of which "
                      "may be {}. Measure each kernel alone.",
                      callee, internal::ShortKernelName(kernel.name)));
    }
  }
  Measurement narrowed = internal::Narrow(
      from, filter, [&](const auto& access) { return functions.contains(access.kernel); });
  std::erase_if(narrowed.kernels, std::not_fn(matches));
  return Profile(std::move(narrowed));
}

Profile Profile::Buffer(std::string_view name) const {
  const Measurement& from = measurement();
  const std::string filter = fmt::format("Buffer(\"{}\")", name);
  const auto buffer = std::ranges::find(from.buffers, name, &BufferTraffic::name);
  if (buffer == from.buffers.end()) {
    internal::RefuseFilter(from, filter, internal::ExplainUnknownBuffer(from, name));
  }
  // Only the buffer's own sites are copied, since a report asks for each buffer in turn.
  Measurement narrowed{.origin = from.origin,
                       .kernels = from.kernels,
                       .sites = buffer->sites,
                       .gaps = internal::UnseenGlobalTraffic(from),
                       .filters = from.filters,
                       .warnings = from.warnings,
                       .edition = from.edition,
                       .buffers = {*buffer},
                       .is_of_one_buffer = true};
  for (KernelInfo& kernel : narrowed.kernels) kernel.spilled_bytes.reset();
  internal::TakeFootprints(*buffer, narrowed);
  narrowed.filters.push_back(filter);
  return Profile(std::move(narrowed));
}

Profile Profile::CountedOnly() const {
  Measurement counted = measurement();
  counted.gaps.clear();
  if (counted.transfers) counted.transfers->uncounted_call.reset();
  if (!internal::IsCountedOnly(counted)) counted.filters.emplace_back(internal::kCountedOnly);
  return Profile(std::move(counted));
}

}  // namespace warpcheck
