#include "baseline/files/baselines.h"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backends.h"
#include "core/buffer_metrics.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

bool IsLowerOrDigit(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
}

// "NVIDIA H100 80GB HBM3" gives "nvidia-h100-80gb-hbm3".
std::string Slug(std::string_view device) {
  std::string slug;
  for (char letter : device) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    if (IsLowerOrDigit(letter)) {
      slug += letter;
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug;
}

void OverrideIn(ExpectationList& list, const Expectation& value) {
  Expectation* same = list.Find(value.metric);
  (same == nullptr ? list.expectations.emplace_back() : *same) = value;
}

// A value outside any kernel's table is about the only kernel, if there is one, or else the total.
void ApplyOverrides(const BaselineEntry& overrides, BaselineEntry& entry) {
  const auto apply_unlabelled = [&](const ExpectationList& list) {
    for (const Expectation& each : list.expectations) {
      if (entry.is_flat() && !IsOfWholeWork(each.metric)) {
        OverrideIn(entry.kernels.front(), each);
      } else {
        OverrideIn(entry, each);
      }
    }
  };
  apply_unlabelled(overrides);
  if (overrides.is_flat()) return apply_unlabelled(overrides.kernels.front());
  for (const KernelEntry& kernel : overrides.kernels) {
    KernelEntry* same = entry.FindKernel(kernel.label);
    if (same == nullptr) {
      throw Error(fmt::format(
          "{}: This overrides a kernel that the entry at {} does not have. Rename or delete it.",
          FormatLocation(kernel.location), FormatLocation(entry.location)));
    }
    for (const Expectation& each : kernel.expectations) OverrideIn(*same, each);
  }
}

}  // namespace

fs::path ArchitectureFile(const fs::path& folder, const Origin& origin) {
  const auto fits = [](char letter) { return IsLowerOrDigit(letter) || letter == '_'; };
  if (!origin.arch.starts_with("sm_") || !std::ranges::all_of(origin.arch, fits)) {
    throw Error(fmt::format("Expected an architecture such as sm_90, saw \"{}\".", origin.arch));
  }
  return folder / BackendOf(origin).baseline_folder / (origin.arch + ".toml");
}

std::optional<fs::path> ProductFile(const fs::path& folder, const Origin& origin) {
  const std::string slug = Slug(origin.device);
  if (BackendOf(origin).runs_on_host || slug.empty()) return std::nullopt;
  return ArchitectureFile(folder, origin).replace_extension(slug + ".toml");
}

std::vector<fs::path> FilesOfDevice(const fs::path& folder, const Origin& origin) {
  std::vector<fs::path> files = {ArchitectureFile(folder, origin)};
  if (const auto product = ProductFile(folder, origin)) files.push_back(*product);
  return files;
}

std::optional<BaselineEntry> Baselines::Lookup(std::string_view key) const {
  const BaselineEntry* base = architecture.Find(key);
  const BaselineEntry* overrides = product.Find(key);
  if (base != nullptr) return Combine(*base, overrides);
  if (overrides != nullptr) return Combine(*overrides, nullptr);
  return std::nullopt;
}

BaselineEntry Baselines::Combine(BaselineEntry base, const BaselineEntry* overrides) const {
  if (overrides != nullptr) ApplyOverrides(*overrides, base);
  const auto set_tolerances = [&](ExpectationList& list) {
    for (Expectation& each : list.expectations) {
      if (each.value && !each.tolerance) each.tolerance = ToleranceFor(each.metric);
    }
  };
  set_tolerances(base);
  std::ranges::for_each(base.kernels, set_tolerances);
  base.shared_tolerances = product.tolerances;
  base.shared_tolerances.insert(architecture.tolerances.begin(), architecture.tolerances.end());
  return base;
}

Tolerance Baselines::ToleranceFor(std::string_view metric) const {
  for (const ExpectationFile* file : {&product, &architecture}) {
    const auto found = file->tolerances.find(ParseMetricPath(metric).metric);
    if (found != file->tolerances.end()) return found->second;
  }
  return DefaultTolerance(metric);
}

Baselines ReadBaselines(const fs::path& folder, const Origin& origin) {
  Baselines baselines{.architecture = ReadExpectations(ArchitectureFile(folder, origin))};
  if (const auto path = ProductFile(folder, origin)) baselines.product = ReadExpectations(*path);
  return baselines;
}

const Baselines& LazyBaselines::For(const std::string& key) {
  try {
    if (!error_ && (!baselines_ || text_)) Read(key);
  } catch (const Error& error) {
    error_ = error;
  }
  if (error_) throw *error_;
  return *baselines_;
}

void LazyBaselines::Read(const std::string& key) {
  constexpr int kMostExcerpts = 10;  // They cost less, together, than parsing the file whole.
  if (baselines_ && excerpts_ == kMostExcerpts) {
    baselines_->architecture = text_->Parse();
    return text_.reset();
  }
  if (!baselines_) text_.emplace(ArchitectureFile(folder_, origin_));
  Excerpt excerpt = text_->ExcerptFor({key});
  ++excerpts_;
  if (excerpt.omissions.empty()) text_.reset();
  if (!baselines_) {
    const std::optional<fs::path> product = ProductFile(folder_, origin_);
    baselines_ = Baselines{.product = product ? ReadExpectations(*product) : ExpectationFile()};
  }
  baselines_->architecture = std::move(excerpt.file);
}

}  // namespace warpcheck::internal
