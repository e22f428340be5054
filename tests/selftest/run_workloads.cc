// Runs every reference workload once, for tools/compare_with_ncu.py, and prints the name of each.
//
//   run_workloads          launches them plainly, for another profiler to count
//   run_workloads FOLDER   measures them, and saves each Profile as FOLDER/NAME.json

#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <warpcheck/measure.h>

#include "selftest/workloads.h"

namespace {

void Save(const warpcheck::Profile& profile, const std::filesystem::path& path) {
  std::ofstream file(path);
  file << ToJson(profile) << std::flush;
  if (!file) throw std::runtime_error("Could not write " + path.string());
}

}  // namespace

int main(int argc, char** argv) try {
  for (const warpcheck::test::Reference& reference : warpcheck::test::References()) {
    if (!reference.can_run()) continue;
    const warpcheck::test::Workload workload = reference.set_up();
    if (argc > 1) {
      const auto path = std::filesystem::path(argv[1]) / (reference.name + ".json");
      const auto options = warpcheck::Options().Counters(
          {"global_atomic_collisions", "tma_load_transactions", "tma_store_transactions"});
      Save(warpcheck::Measure(workload.launch, options), path);
    } else {
      workload.launch();
    }
    workload.verify();
    std::cout << reference.name << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "run_workloads: " << error.what() << '\n';
  return 1;
}
