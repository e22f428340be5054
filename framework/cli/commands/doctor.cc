#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "cli/commands/commands.h"
#include "core/settings.h"
#include "core/text.h"
#include "gpu/cupti/diagnosis.h"
#include "gpu/driver/counter_permission.h"
#include "gpu/driver/installed_gpus.h"
#include "gpu/trace/trace_backend.h"
#include "measure/backend_choice.h"
#include "model/device/architecture.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKernelModuleVersion = "/proc/driver/nvidia/version";

// Long enough for a test next door to hand the counters over.
constexpr Seconds kBusyTimeout{2};

// A problem keeps the chosen backend from measuring.
enum class Health { kFine, kWarning, kProblem };

struct Finding {
  Health health;
  std::string subject;
  std::string text;
};

struct Rival {
  std::string_view process;  // As the kernel keeps it: at most 15 bytes.
  std::string_view advice;
};

constexpr std::string_view kWait = "It may hold the counters. Let it finish, or stop it.";
constexpr std::string_view kPauseDcgm =
    "DCGM may hold the counters. Run `dcgmi profile --pause` before the tests, and `--resume` "
    "after.";
constexpr Rival kRivals[] = {
    {"ncu", kWait},
    {"nsys", kWait},
    {"nv-hostengine", kPauseDcgm},
    {"dcgm-exporter", kPauseDcgm},
    {"nvidia-cuda-mps",
     "Nothing can be counted under MPS. Stop it: echo quit | nvidia-cuda-mps-control"},
};

std::string CudaVersion(int version) {
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

// What follows the prefix on the first line that has it.
std::optional<std::string> LineAfter(const fs::path& file, std::string_view prefix) {
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(prefix)) return std::string(Trim(line.substr(prefix.size())));
  }
  return std::nullopt;
}

// Goes through everything that the chosen backend needs from this machine, and notes a Finding for
// each. It measures nothing, but takes the GPU's counters for a moment, or loads the patches, to
// prove that it can. One process cannot do both.
class MachineCheck {
 public:
  explicit MachineCheck(Settings settings)
      : settings_(std::move(settings)),
        has_gpu_(gpu::MachineHasGpu()),
        backend_(settings_.backend.value_or(automatic_.backend)) {}

  std::vector<Finding> Run() && {
    CheckBackend();
    CheckModelSettings();
    const bool has_driver = CheckDriver();
    const bool has_cupti = CheckCupti();
    const bool has_sanitizer = CheckSanitizer();
    if (has_driver) CheckGpus(IsTracing() ? has_sanitizer : has_cupti);
    if (has_driver) CheckPermission();
    if (!IsTracing()) CheckRivals();
    return std::move(findings_);
  }

  const BackendSpec& backend() const { return backend_; }

 private:
  bool IsTracing() const { return backend_.sees_addresses && !backend_.runs_on_host; }

  Health HealthWithoutCounters() const {
    if (backend_.reads_gpu_counters) return Health::kProblem;
    return has_gpu_ ? Health::kWarning : Health::kFine;
  }

  // Notes the text that the probe returns, or the Error that it throws.
  bool Try(const std::string& subject, Health on_error, const std::function<std::string()>& probe) {
    try {
      findings_.push_back({Health::kFine, subject, probe()});
      return true;
    } catch (const Error& error) {
      findings_.push_back({on_error, subject, error.what()});
      return false;
    }
  }

  void CheckBackend() {
    std::string text = fmt::format("auto takes {}", automatic_.backend.name);
    if (automatic_.backend.runs_on_host) text += ", which runs the kernels on the CPU";
    if (!automatic_.reason.empty()) text += fmt::format(", since {}", automatic_.reason);
    if (settings_.backend)
      text = fmt::format("{}, from WARPCHECK_BACKEND; {}", backend_.name, text);
    findings_.push_back({Health::kFine, "backend", text});
  }

  void CheckModelSettings() {
    if (const auto& arch = settings_.arch) {
      Try("model", Health::kProblem, [&] {
        return fmt::format("{}, from WARPCHECK_ARCH", model::ChooseArchitecture(*arch, {}).name);
      });
    }
    if (backend_.runs_on_host && settings_.device.value_or(0) != 0) {
      findings_.push_back(
          {Health::kProblem, "model", "It has only device 0. Unset WARPCHECK_DEVICE."});
    }
  }

  bool CheckDriver() {
    if (!has_gpu_ && backend_.runs_on_host) {
      const bool is_hidden = LineAfter(kKernelModuleVersion, "").has_value();
      findings_.push_back(
          {is_hidden ? Health::kWarning : Health::kFine, "driver",
           is_hidden
               ? "The NVIDIA kernel module is loaded, but this process sees no GPU. Start the "
                 "container with --gpus all, and check CUDA_VISIBLE_DEVICES."
               : "none that shows a GPU; the model needs none"});
      return false;
    }
    return Try("driver", backend_.runs_on_host ? Health::kWarning : Health::kProblem, [] {
      const int driver = gpu::DriverCudaVersion();
      const int toolkit = gpu::ToolkitCudaVersion();
      const std::string text = fmt::format("supports {}; warpcheck was built with {}",
                                           CudaVersion(driver), CudaVersion(toolkit));
      if (driver / 1000 >= toolkit / 1000) return text;
      throw Error(
          fmt::format("The driver {}. Upgrade the driver, or build with an older toolkit.", text));
    });
  }

  bool CheckCupti() {
    if (!has_gpu_ && !backend_.reads_gpu_counters) {
      findings_.push_back({Health::kFine, "CUPTI", "not needed without a GPU"});
      return false;
    }
    return Try("CUPTI", HealthWithoutCounters(), [&] { return gpu::cupti::CuptiPath(settings_); });
  }

  bool CheckSanitizer() {
    if (!has_gpu_ && !IsTracing()) return false;
    return Try("Sanitizer", IsTracing() ? Health::kProblem : Health::kWarning,
               [&] { return gpu::trace::SanitizerPath(settings_); });
  }

  // `has_library` says whether CUPTI was found or, under trace, the Sanitizer API.
  void CheckGpus(bool has_library) {
    const Health without_gpu = IsTracing() ? Health::kProblem : HealthWithoutCounters();
    const std::uint64_t chosen = settings_.device.value_or(0);
    const std::vector<Origin> gpus = gpu::VisibleGpus();
    for (std::size_t device = 0; device < gpus.size(); ++device) {
      const Origin& gpu = gpus[device];
      findings_.push_back({Health::kFine, fmt::format("GPU {}", device),
                           fmt::format("{}, {}, {}", gpu.device, gpu.arch,
                                       FormatCount(gpu.sm_count, "multiprocessor"))});
      if (!has_library) continue;
      Try(IsTracing() ? "patches" : "counters", device == chosen ? without_gpu : Health::kWarning,
          [&] { return Prove(static_cast<int>(device)); });
    }
    if (chosen >= gpus.size()) {
      findings_.push_back(
          {without_gpu, "device",
           fmt::format("There is no GPU {}. Set WARPCHECK_DEVICE to one of those above.", chosen)});
    }
  }

  std::string Prove(int device) const {
    if (!IsTracing()) {
      return "permitted and free, on chip " + gpu::cupti::ProveCounters(settings_, device);
    }
    gpu::trace::ProvePatches(device);
    return "loaded";
  }

  void CheckPermission() {
    using enum gpu::CounterPermission;
    const gpu::CounterPermission permission = gpu::ReadCounterPermission();
    if (permission == kUnknown) return;
    std::string text = "the driver lets every user read the counters";
    if (permission != kForEveryone) {
      text =
          fmt::format("the driver lets only privileged users read the counters, and this one is {}",
                      permission == kDenied ? "not" : "one");
    }
    findings_.push_back({Health::kFine, "permission", text});
  }

  void CheckRivals() {
    const std::size_t before = findings_.size();
    std::error_code ignored;
    for (const fs::directory_entry& process : fs::directory_iterator("/proc", ignored)) {
      const std::string name = LineAfter(process.path() / "comm", "").value_or("");
      const auto* rival = std::ranges::find(kRivals, name, &Rival::process);
      if (rival == std::end(kRivals)) continue;
      findings_.push_back({Health::kWarning, "profilers",
                           fmt::format("{} is running, as process {}. {}", name,
                                       process.path().filename().string(), rival->advice)});
    }
    if (findings_.size() == before) {
      findings_.push_back(
          {Health::kFine, "profilers", "no ncu, nsys, DCGM or MPS process is visible"});
    }
  }

  const Settings settings_;
  const bool has_gpu_;
  const AutomaticChoice automatic_ = ChooseAutomatically();
  const BackendSpec backend_;
  std::vector<Finding> findings_;
};

std::string Format(const Finding& finding, const Palette& palette) {
  constexpr std::pair<std::string_view, Colour> kMarks[] = {
      {"ok     ", Colour::kGreen}, {"warning", Colour::kYellow}, {"problem", Colour::kRed}};
  const auto& [mark, colour] = kMarks[static_cast<int>(finding.health)];
  constexpr int kTextColumn = 21;
  // An error's cause and its fix read better a sentence to a line.
  std::string text = Printable(finding.text);
  for (std::size_t stop = 0; (stop = text.find(". ", stop)) != std::string::npos;) {
    text.replace(++stop, 1, "\n" + std::string(kTextColumn, ' '));
  }
  return fmt::format("{}  {:10}  {}\n", palette.Paint(colour, mark), finding.subject, text);
}

}  // namespace

Output Doctor(const Palette& palette) {
  Settings settings = ProcessSettings();
  settings.busy_timeout = kBusyTimeout;
  MachineCheck check(std::move(settings));
  const std::string_view backend = check.backend().name;
  Output output;
  for (const Finding& finding : std::move(check).Run()) {
    output.text += Format(finding, palette);
    if (finding.health == Health::kProblem) output.code = ExitCode::kError;
  }
  output.text += fmt::format("\nTests {} run here with the backend {}.\n",
                             output.code == ExitCode::kFine ? "can" : "cannot", backend);
  return output;
}

}  // namespace warpcheck::internal::cli
