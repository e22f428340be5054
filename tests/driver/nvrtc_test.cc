// Kernels that NVRTC compiles at run time. It opens the driver, which is no bypass of the model.

#include <unistd.h>

#include <cstdio>

#include <nvrtc.h>

#include "driver/driver_test.h"

namespace warpcheck::test {
namespace {

// Returns the PTX of a source. Its name is the file that the sites' lines are in.
std::string Compile(const std::string& source, const char* name) {
  nvrtcProgram program = nullptr;
  const char* options[] = {"--gpu-architecture=compute_75", "--generate-line-info"};
  std::size_t bytes = 0;
  if (nvrtcCreateProgram(&program, source.c_str(), name, 0, nullptr, nullptr) != NVRTC_SUCCESS ||
      nvrtcCompileProgram(program, std::size(options), options) != NVRTC_SUCCESS ||
      nvrtcGetPTXSize(program, &bytes) != NVRTC_SUCCESS) {
    throw std::runtime_error(std::string("NVRTC could not compile ") + name);
  }
  std::string ptx(bytes, '\0');
  nvrtcGetPTX(program, ptx.data());
  nvrtcDestroyProgram(&program);
  return ptx;
}

using Nvrtc = GatherTest;

TEST_F(Nvrtc, GivesSitesWithTheirLinesInASourceThatIsNewerThanTheProgram) {
  const std::string source = ContentsOf(SOURCES "/gather.cu");
  const std::string path = testing::TempDir() + "written_" + std::to_string(getpid()) + ".cu";
  std::ofstream(path) << source;
  const LoadedModule module(Compile(source, path.c_str()));
  ExpectGathered(Measure([&] { Launch(module.Function("gather")); }));
  std::remove(path.c_str());
}

TEST_F(Nvrtc, ASpillUnderTheDriversLimitOnRegistersIsNoticed) {
  const std::string ptx = Compile(R"(
      extern "C" __global__ void hoard(int* out, const volatile int* in) {
        int held[48];
        for (int i = 0; i < 48; ++i) held[i] = in[i];
        for (int i = 0; i < 48; ++i) ((volatile int*)out)[i] = held[47 - i];
      })",
                                  "hoard.cu");
  const auto measure = [&](std::size_t most_registers) {
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void* value = reinterpret_cast<void*>(most_registers);
    CUmodule module = nullptr;
    CheckDriver(cuModuleLoadDataEx(&module, ptx.c_str(), 1, &option, &value));
    const std::shared_ptr<CUmod_st> owner(module, cuModuleUnload);
    CUfunction hoard = nullptr;
    CheckDriver(cuModuleGetFunction(&hoard, module, "hoard"));
    return Measure([&] { Launch(hoard); });
  };
  EXPECT_THAT(measure(128), HasNoLocalTraffic());
  const Profile spilling = measure(24);
  EXPECT_EQ(spilling["registers_per_thread"], 24);
  EXPECT_THAT(spilling, ::testing::Not(HasNoLocalTraffic()));
}

}  // namespace
}  // namespace warpcheck::test
