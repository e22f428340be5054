#include "baseline/results/runner.h"

#include <sys/utsname.h>

#include <fstream>

namespace warpcheck::internal {

Runner ThisRunner(const Settings& settings) {
  Runner runner{.settings = "backend="};
  runner.settings += settings.backend ? settings.backend->name : "auto";
  if (settings.arch) runner.settings += " arch=" + *settings.arch;
  if (settings.sm_count) runner.settings += " sm_count=" + std::to_string(*settings.sm_count);
  if (settings.shrink_machine)
    runner.settings += " shrink_machine=" + std::to_string(*settings.shrink_machine);
  if (utsname system{}; uname(&system) == 0) runner.host = system.nodename;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> runner.boot;
  return runner;
}

}  // namespace warpcheck::internal
