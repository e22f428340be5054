// Records what a GPU and its driver make of each map and each copy.

#include <cstdio>
#include <exception>
#include <string>

#include <fmt/core.h>

#include "agreement/case.h"
#include "agreement/recording.h"
#include "agreement/tma/cases.h"
#include "agreement/tma/observe.h"

namespace warpcheck::agreement::tma {
namespace {

template <class Case>
std::string SectionOf(const std::string& name, const std::vector<Case>& cases) {
  std::string text = fmt::format("[{}]\n", name);
  for (const Case& each : cases) text += Observe(each) + "\n";
  return text;
}

void RecordTo(const char* file) {
  RequireGpuBackend();
  cudaDeviceProp device{};
  Check(cudaGetDeviceProperties(&device, 0));
  std::string record =
      fmt::format("# {}, sm_{}{}, {}\n", device.name, device.major, device.minor, CudaCompiler());
  record += SectionOf("maps", EdgeMaps());
  for (const Group& group : AllGroups()) record += SectionOf(group.name, group.copies);
  WriteFile(file, record);
}

}  // namespace
}  // namespace warpcheck::agreement::tma

int main(int argc, char** argv) try {
  if (argc != 2 || argv[1][0] == '-') {
    std::fputs("Usage: tma_record FILE\n", stderr);
    return 2;
  }
  warpcheck::agreement::tma::RecordTo(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
