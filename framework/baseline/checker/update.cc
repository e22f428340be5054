#include "baseline/checker/update.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "baseline/checker/entry_update.h"
#include "baseline/files/baselines.h"
#include "baseline/files/editor.h"
#include "baseline/files/excerpts.h"
#include "baseline/files/safe_io.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

using Observations = std::vector<const Observation*>;

// Works out the changes to a folder's files, and then makes them. Call Read for every origin, Add
// for each entry, and CarryOut last. The caller holds the folder's WriteLock throughout.
class UpdatePlan {
 public:
  // Of the files' entries, it reads only those of these keys.
  UpdatePlan(fs::path folder, std::set<std::string> keys, const UpdateOptions& options)
      : folder_(std::move(folder)), keys_(std::move(keys)), options_(options) {}

  // The observations must all be of one entry, on one architecture and one backend.
  void Add(const Observations& observations) {
    std::vector<ObservationOnDevice> on_devices;
    for (const Observation* each : observations)
      on_devices.push_back(
          {each, &baselines_.at(FilesOfDevice(folder_, each->profile.origin()).back())});
    EntryPlan plan = PlanEntryUpdate(on_devices, options_.take_regressions);
    const Observation& last = *observations.back();
    for (std::string& reason : plan.refusals)
      report_.refused.push_back({.key = last.key, .reason = std::move(reason)});
    for (EntryDraft& draft : plan.drafts) {
      FileEdit& edit = edits_[draft.report.file];
      edit.conditions.compiler = last.compiler;
      edit.conditions.sm_count = last.profile.origin().sm_count;
      if (last.is_guarded && draft.report.file == ArchitectureFile(folder_, last.profile.origin()))
        edit.conditions.guard = true;
      edit.entries.emplace(last.key, std::move(draft.entry));
      report_.updated.push_back(std::move(draft.report));
    }
  }

  void Read(const Origin& origin) {
    const std::string name = FilesOfDevice(folder_, origin).back();
    if (baselines_.contains(name)) return;
    Baselines& baselines = baselines_[name];
    baselines.architecture = ExcerptOf(ArchitectureFile(folder_, origin)).file;
    if (const auto product = ProductFile(folder_, origin))
      baselines.product = ExcerptOf(*product).file;
  }

  UpdateReport CarryOut() && {
    // Every edit is made in memory first, so that one which fails leaves all the files unchanged.
    std::map<std::string, std::string> texts;
    for (const auto& [path, edit] : edits_) {
      const OpenFile& file = files_.at(path);
      texts[path] = file.text.Restore(file.excerpt, SetEntries(file.excerpt.text, file.excerpt.file,
                                                               edit.entries, edit.conditions));
    }
    for (const auto& [path, text] : texts) {
      if (!options_.dry_run) ReplaceFile(path, text);
    }
    std::ranges::stable_sort(report_.updated, {}, &EntryUpdate::file);
    return std::move(report_);
  }

 private:
  struct FileEdit {
    NewEntries entries;
    RecordingConditions conditions;
  };

  struct OpenFile {
    OpenFile(const fs::path& path, const std::set<std::string>& keys)
        : text(path), excerpt(text.ExcerptFor(keys)) {}

    ExpectationText text;
    Excerpt excerpt;
  };

  const Excerpt& ExcerptOf(const fs::path& path) {
    return files_.try_emplace(path, path, keys_).first->second.excerpt;
  }

  fs::path folder_;
  std::set<std::string> keys_;
  UpdateOptions options_;
  std::map<std::string, Baselines> baselines_;  // By the most specific file of each device.
  std::map<std::string, OpenFile> files_;       // By path, as are the edits.
  std::map<std::string, FileEdit> edits_;
  UpdateReport report_;
};

}  // namespace

std::string Describe(const ValueUpdate& value) {
  std::string text = value.metric + ": ";
  if (value.before) text += FormatExactly(*value.before) + " -> ";
  text += FormatExactly(value.after);
  if (value.tolerance)
    text += fmt::format(" +/- {}, as it varied", FormatExactly(*value.tolerance));
  return text;
}

UpdateReport UpdateBaselines(const fs::path& folder, std::span<const Observation> observations,
                             const UpdateOptions& options) {
  std::map<std::pair<std::string, std::string>, Observations> by_entry;
  std::set<std::string> keys;
  std::set<fs::path> files;
  for (const Observation& observation : observations) {
    const std::vector<fs::path> own = FilesOfDevice(folder, observation.profile.origin());
    by_entry[{own.front(), observation.key}].push_back(&observation);
    keys.insert(observation.key);
    files.insert(own.begin(), own.end());
  }
  if (options.dry_run) files.clear();
  for (const fs::path& file : files) CreateFolder(file.parent_path());
  const WriteLock lock(std::vector(files.begin(), files.end()));

  UpdatePlan plan(folder, std::move(keys), options);
  for (const Observation& observation : observations) plan.Read(observation.profile.origin());
  for (const auto& [entry, its_observations] : by_entry) plan.Add(its_observations);
  return std::move(plan).CarryOut();
}

}  // namespace warpcheck::internal
