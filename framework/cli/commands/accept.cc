// `warpcheck accept`: makes the updates that WARPCHECK_UPDATE=1 would have made where the tests
// ran.

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "baseline/checker/update.h"
#include "baseline/files/baselines.h"
#include "cli/commands/commands.h"
#include "cli/results/checkout.h"
#include "cli/results/coverage.h"
#include "cli/results/entry_usage.h"
#include "cli/results/pruning.h"
#include "cli/results/renames.h"
#include "cli/results/result_set.h"
#include "core/describe.h"
#include "core/text.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

// A check whose values may be recorded, and where it came from.
struct OfferedCheck {
  const TestProcess* process;
  const TestRun* test;
  const BaselineCheck* check;
};

// All that the results say about one expectations folder.
struct FolderResults {
  std::map<std::pair<std::string, std::string>, std::vector<OfferedCheck>>
      offers;                             // By device and key.
  std::map<std::string, Origin> origins;  // By device.
  std::set<std::string> executables;      // The names of those that use it.
};

// Keys, by the architecture file whose entries they are.
using KeysByFile = std::map<fs::path, std::set<std::string>>;

using Remarks = std::map<std::string, std::set<std::string>>;  // By the entry that they are about.

std::string ShortPath(const fs::path& path) {
  const fs::path relative = path.lexically_relative(fs::current_path());
  return Printable((relative.empty() || *relative.begin() == ".." ? path : relative).string());
}

// Carries out one `warpcheck accept`. The constructor sorts the checks by folder, and Finish writes
// the files.
class Acceptor {
 public:
  // The processes come oldest first, and must outlive this.
  Acceptor(std::span<const TestProcess> processes, const AcceptArguments& request,
           const Palette& palette)
      : request_(request), palette_(palette), jobs_(GroupIntoJobs(processes)) {
    for (const TestProcess& process : processes) Add(process);
  }

  Output Finish() {
    // A broken file stops the command before any other is written.
    for (const auto& [path, folder] : folders_) {
      for (const auto& [device, origin] : folder.origins) ReadBaselines(path, origin);
    }
    for (const auto& [path, folder] : folders_) {
      std::vector<Observation> observations = AgreedObservations(folder);
      const KeysByFile stale = ReviewEntries(path, folder, observations);
      Update(path, observations);
      if (request_.prune) Prune(path, folder, stale);
    }
    std::string text;
    for (const auto& [file, lines] : changes_)
      text += fmt::format("{}\n{}\n", palette_.Paint(Colour::kBold, ShortPath(file)), lines);
    text += FormatRemarks(Colour::kYellow, "warning", warnings_) +
            FormatRemarks(Colour::kRed, "refused", refusals_);
    text += changes_.empty() ? "No baseline changed"
                             : fmt::format("{} {}", request_.dry_run ? "Would change" : "Changed",
                                           FormatCount(changes_.size(), "file"));
    if (!refusals_.empty()) text += fmt::format("; {} refused", FormatNumber(refusals_.size()));
    return {text + ".\n", refusals_.empty() ? ExitCode::kFine : ExitCode::kRegression};
  }

 private:
  void Add(const TestProcess& process) {
    const Checkout checkout(process.results, request_.root);
    const BuildTarget& executable = process.results.target;
    const std::string device = process.origin ? Describe(*process.origin) : "";
    const auto folder_of = [&](const BuildTarget& target) -> FolderResults& {
      FolderResults& folder =
          folders_[request_.expectations.empty() ? checkout.ExpectationsOf(target)
                                                 : fs::absolute(request_.expectations)];
      folder.executables.insert(executable.name);
      if (process.origin) folder.origins[device] = *process.origin;
      return folder;
    };
    if (request_.prune && !executable.folder.empty()) folder_of(executable);
    if (const auto& unknown = process.results.unknown_metrics; !unknown.empty())
      warnings_[executable.name].insert(UnknownMetricsNote(unknown, "they are not recorded"));
    RefuseUnfinished(process);
    for (const TestRun& test : process.results.tests) {
      for (const BaselineCheck& check : test.checks) {
        const std::string origin = Describe(check.profile.origin());
        if (test.may_be_recorded()) {
          folder_of(check.target)
              .offers[{origin, check.key}]
              .push_back({.process = &process, .test = &test, .check = &check});
        } else if (test.outcome == Outcome::kFailed) {
          Refuse(fmt::format("{}  ({})", check.key, origin),
                 check.comparison.error.empty()
                     ? "The test failed for another reason than its baseline. Mend that first."
                     : check.comparison.error);
        } else if (check.failed) {
          Refuse(fmt::format("{}  ({})", check.key, origin),
                 fmt::format("The test was skipped. {}", kSkipAdvice));
        }
      }
    }
  }

  std::string FormatRemarks(Colour colour, std::string_view verb, const Remarks& remarks) const {
    std::string text;
    for (const auto& [subject, lines] : remarks) {
      text += fmt::format("{}  {}\n", palette_.Paint(colour, verb), Printable(subject));
      for (const std::string& line : lines) text += fmt::format("    {}\n", Printable(line));
    }
    return text.empty() ? text : text + '\n';
  }

  void Refuse(const std::string& subject, const std::string& reason) {
    refusals_[subject].insert(reason);
  }

  // Refuses the tests that crashed. Their earlier runs in the same results folder are dropped too,
  // since those are not of the code that the user means to accept.
  void RefuseUnfinished(const TestProcess& process) {
    std::set<std::string_view> unfinished;
    for (const TestRun& test : process.results.tests) {
      if (test.outcome != Outcome::kUnfinished) continue;
      Refuse(test.name, *FailureNote(test));
      unfinished.insert(test.name);
    }
    if (unfinished.empty()) return;
    const auto is_outdated = [&](const OfferedCheck& offer) {
      return unfinished.contains(offer.test->name) &&
             offer.process->results.target.name == process.results.target.name &&
             offer.process->file.parent_path() == process.file.parent_path();
    };
    for (auto& [path, folder] : folders_) {
      for (auto& [entry, offers] : folder.offers) std::erase_if(offers, is_outdated);
    }
  }

  void NoteChange(const std::string& file, std::string_view verb, const std::string& key) {
    changes_[file] += fmt::format(
        "  {}  {}\n", palette_.Paint(Colour::kGreen, fmt::format("{:7}", verb)), Printable(key));
  }

  // Refuses an entry that two processes disagree about, since neither is known to be right. Within
  // one process, differing values are repeats, and get a tolerance.
  bool Agree(const std::string& subject, const std::vector<OfferedCheck>& offers) {
    const OfferedCheck& first = offers.front();
    for (const OfferedCheck& offer : offers) {
      if (offer.process == first.process) continue;
      if (const auto difference =
              DescribeDisagreement(first.check->profile, offer.check->profile)) {
        Refuse(subject, fmt::format("Two builds or machines disagree: {}. Remove {} or {}, or give "
                                    "each build its own expectations.",
                                    *difference, first.process->file.string(),
                                    offer.process->file.string()));
        return false;
      }
    }
    return true;
  }

  std::vector<Observation> AgreedObservations(const FolderResults& folder) {
    std::vector<Observation> observations;
    for (const auto& [device_and_key, offers] : folder.offers) {
      const auto& [device, key] = device_and_key;
      const std::string subject = fmt::format("{}  ({})", key, device);
      if (offers.empty() || !Agree(subject, offers)) continue;
      for (const OfferedCheck& offer : offers) {
        observations.push_back(
            ObservationOf(*offer.test, *offer.check, &offer.process->results.sources));
        if (const auto note = offer.process->replaced.find(key);
            note != offer.process->replaced.end()) {
          warnings_[subject].insert(note->second);
        }
      }
    }
    return observations;
  }

  void WarnOfUnguarded(const fs::path& file, const std::set<std::string>& keys) {
    if (keys.empty()) return;
    warnings_[ShortPath(file)].insert(fmt::format(
        "Kept {} that the guard may have recorded, starting with {}, because these results were "
        "made without the guard. Run the tests with WARPCHECK_GUARD=all. If you have stopped using "
        "the guard, delete `guard = true` from the file.",
        FormatCount(keys.size(), "baseline"), *keys.begin()));
  }

  // Finds the entries that may be pruned. Under --no-regressions it refuses, and takes out of
  // `observations`, each new entry that may be a stale one made worse, and keeps the stale one.
  KeysByFile ReviewEntries(const fs::path& path, const FolderResults& folder,
                           std::vector<Observation>& observations) {
    if (!request_.prune && !request_.no_regressions) return {};
    std::vector<const TestJob*> jobs;
    for (const TestJob& job : jobs_) {
      if (folder.executables.contains(job.newest().target.name)) jobs.push_back(&job);
    }
    KeysByFile stale;
    KeysByFile kept;
    KeysByFile refused;
    for (const auto& [device, origin] : folder.origins) {
      const Baselines baselines = ReadBaselines(path, origin);
      const fs::path file = ArchitectureFile(path, origin);
      const EntryUsage usage(jobs, origin);
      const std::set<std::string> its_stale = usage.StaleKeys(baselines);
      stale[file].insert(its_stale.begin(), its_stale.end());
      if (request_.prune) WarnOfUnguarded(file, usage.UnguardedKeys(baselines));
      // A results folder that is used again still holds the runs of deleted tests.
      std::erase_if(observations, [&](const Observation& each) {
        return request_.prune && !usage.IsListed(each.key);
      });
      if (!request_.no_regressions) continue;

      // Without --prune, a file may hold the entries of other executables and of long-gone tests.
      const RenameReport renames =
          CheckRenames(baselines, origin, observations, usage.UncheckedKeys(baselines),
                       request_.prune ? Suspects::kAll : Suspects::kNamesakes);
      for (const auto& [key, reason] : renames.refused) {
        Refuse(fmt::format("{}  ({})", key, device), reason);
        refused[file].insert(key);
      }
      kept[file].insert(renames.needed.begin(), renames.needed.end());
      const auto unknown = request_.prune ? usage.FindUnknownTest(baselines) : std::nullopt;
      for (const std::string& key : renames.unclaimed) {
        if (!unknown || !its_stale.contains(key) || !kept[file].insert(key).second) continue;
        warnings_[fmt::format("{}  ({})", key, device)].insert(
            fmt::format("It is not pruned, because it may have been renamed to {}, which failed or "
                        "did not run.",
                        *unknown));
      }
    }
    std::erase_if(observations, [&](const Observation& each) {
      return refused[ArchitectureFile(path, each.profile.origin())].contains(each.key);
    });
    for (const auto& [file, keys] : kept) {
      for (const std::string& key : keys) stale[file].erase(key);
    }
    return stale;
  }

  void Update(const fs::path& path, std::span<const Observation> observations) {
    if (observations.empty()) return;
    const UpdateReport report = UpdateBaselines(
        path, observations,
        {.take_regressions = !request_.no_regressions, .dry_run = request_.dry_run});
    for (const EntryUpdate& entry : report.updated) {
      const std::string_view verb = entry.is_upgraded ? "upgraded" : "updated";
      NoteChange(entry.file, entry.is_new ? "added" : verb, entry.key);
      if (entry.is_new) continue;
      for (const ValueUpdate& value : entry.values)
        changes_[entry.file] += fmt::format("      {}\n", Printable(Describe(value)));
    }
    for (const RefusedUpdate& refusal : report.refused) Refuse(refusal.key, refusal.reason);
  }

  void Prune(const fs::path& path, const FolderResults& folder, const KeysByFile& stale) {
    std::set<std::pair<std::string, std::string>> pruned;  // Several products may share a file.
    for (const auto& [device, origin] : folder.origins) {
      const std::set<std::string>& keys = stale.at(ArchitectureFile(path, origin));
      for (const auto& [file, key] : PruneBaselines(path, origin, keys, request_.dry_run)) {
        if (pruned.emplace(file, key).second) NoteChange(file, "pruned", key);
      }
    }
  }

  const AcceptArguments& request_;
  const Palette& palette_;
  const std::vector<TestJob> jobs_;
  std::map<fs::path, FolderResults> folders_;
  std::map<std::string, std::string> changes_;  // By file.
  Remarks warnings_;
  Remarks refusals_;
};

}  // namespace

Output Accept(const AcceptArguments& request, const Palette& palette) {
  const std::vector<TestProcess> processes = ReadProcesses(request.results);
  return Acceptor(processes, request, palette).Finish();
}

}  // namespace warpcheck::internal::cli
