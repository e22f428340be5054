// CUPTI prices an instruction by patching it, and a patch can get the instruction's guard wrong.
// ptxas chooses guards, so to try them all this test edits the machine code. It holds each exact
// metric against the hardware counter of the same traffic.

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/warpcheck.h>

#include "binary/machine_code.h"
#include "binary/registry.h"
#include "gpu/driver/driver.h"
#include "guards/guarded_kernels.h"
#include "model/loader/loaded_binary.h"
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

using internal::MachineInstruction;

struct Traffic {
  std::string metric;
  std::string counter;
};

Traffic Sectors(const std::string& metric, const std::string& operation) {
  return {metric, fmt::format("l1tex__t_sectors_pipe_lsu_mem_{}.sum", operation)};
}

Traffic Wavefronts(const std::string& metric, const std::string& operation) {
  return {metric, fmt::format("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum", operation)};
}

struct Case {
  std::string kernel;
  Traffic traffic;
  int oldest_capability = 75;
  bool is_mispriced_under_p0 = false;
};

void PrintTo(const Case& each, std::ostream* out) { *out << each.kernel; }

std::vector<Case> Cases() {
  const Traffic loads = Sectors("gld_transactions", "global_op_ld");
  const Traffic stores = Sectors("gst_transactions", "global_op_st");
  const Traffic atomics = Sectors("global_atomic_transactions", "global_op_atom");
  const Traffic shared_loads = Wavefronts("shared_load_transactions", "ld");
  const Traffic shared_stores = Wavefronts("shared_store_transactions", "st");
  return {{"LoadByte", loads},
          {"LoadWord", loads},
          {"LoadVector", loads},
          {"LoadReadOnly", loads},
          {"LoadPastL1", loads},
          {"LoadGeneric", loads},
          {"StoreWord", stores},
          {"StoreVector", stores},
          {"StoreGeneric", stores},
          {"Exchange", atomics},
          {"CompareAndSwap", atomics},
          {"ExchangeGeneric", atomics},
          {"Reduce", Sectors("global_atomic_transactions", "global_op_red")},
          {"LoadSharedWord", shared_loads},
          {"LoadSharedVector", shared_loads},
          {"StoreSharedWord", shared_stores},
          {"StoreSharedVector", shared_stores},
          {"ExchangeShared", Wavefronts("shared_atomic_transactions", "atom")},
          {"LoadMatrix", shared_loads},
          {"StoreMatrix", shared_stores, 90},
          {"LoadLocal", Sectors("local_load_transactions", "local_op_ld")},
          {"StoreLocal", Sectors("local_store_transactions", "local_op_st")},
          {"CopyWord", loads, 80},
          {"CopyThroughL1", loads, 80},
          {"CopyPastL1", loads, 80, true},
          {"CopyOrFillPastL1", loads, 80, true}};
}

// A guard is four bits: a predicate register, and whether it is negated. 7 is always true.
constexpr unsigned kAlways = 7;
constexpr unsigned kNegated = 8;

// The position in the cubin of the byte that has the guard of the kernel's one memory instruction.
std::size_t FindGuard(const std::string& bytes, const std::string& kernel) {
  // LD, LDG, LDL, LDS, ST, STG, STL, STS, ATOM, ATOMS, RED, ATOMG and its CAS, LDSM, STSM.
  const std::vector<unsigned> opcodes = {
      0x180, 0x181, 0x183, 0x184, 0x185, 0x186, 0x187, 0x188,
      0x18a, 0x18c, 0x18e, 0x1a8, 0x1a9, 0x03b, 0x044, MachineInstruction::kAsyncCopy};
  const internal::Cubin cubin(bytes);
  const std::size_t start = cubin.Section(".text." + kernel).data() - bytes.data();
  std::vector<std::size_t> found;
  const internal::FunctionText text(cubin, kernel);
  for (std::size_t offset = 0; const auto each = text.At(offset);
       offset += MachineInstruction::kBytes) {
    // ptxas puts loads that never execute before a cp.async.
    const unsigned guard = static_cast<unsigned char>(bytes[start + offset + 1]) >> 4U;
    if (std::ranges::count(opcodes, each->opcode()) != 0 && guard != (kNegated | kAlways)) {
      found.push_back(start + offset + 1);
    }
  }
  if (found.size() != 1) throw Error(fmt::format("{} has {} accesses.", kernel, found.size()));
  return found.front();
}

class Guards : public KernelTest, public testing::WithParamInterface<Case> {
 protected:
  // Launches the kernel with this guard, and gives its exact metrics and its hardware counter.
  Profile MeasureUnder(unsigned guard, std::string cubin) const {
    char& byte = cubin[FindGuard(cubin, GetParam().kernel)];
    byte = static_cast<char>((static_cast<unsigned>(byte) & 0x0fU) | guard << 4U);

    const internal::gpu::Driver& driver = internal::gpu::LoadDriver();
    CUmodule module = nullptr;
    CUfunction kernel = nullptr;
    EXPECT_EQ(driver.cuModuleLoadData(&module, cubin.data()), CUDA_SUCCESS);
    EXPECT_EQ(driver.cuModuleGetFunction(&kernel, module, GetParam().kernel.c_str()), CUDA_SUCCESS);
    const DeviceArray<char> memory(512);
    char* global = memory.data();
    unsigned zero = 0;
    void* arguments[] = {&global, &global, &zero};
    Profile p = Measure(
        [&] { driver.cuLaunchKernel(kernel, 3, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr); },
        Options().Counters({GetParam().traffic.counter}).WarmCache());
    driver.cuModuleUnload(module);
    return p;
  }
};

INSTANTIATE_TEST_SUITE_P(, Guards, testing::ValuesIn(Cases()),
                         [](const auto& each) { return each.param.kernel; });

TEST_P(Guards, GiveTheHardwaresCountOrAGap) {
  WARPCHECK_REQUIRE_COUNTERS();
  cudaDeviceProp device{};
  CheckCuda(cudaGetDeviceProperties(&device, 0));
  const int capability = device.major * 10 + device.minor;
  if (capability < GetParam().oldest_capability) GTEST_SKIP() << "This GPU lacks the instruction.";
  const auto symbol = internal::Registry::Process().Find(AnyGuardedKernel());
  const auto images = internal::ParseWrapper(symbol.value().binary.wrapper).front();
  const internal::FatBinaryEntry* image = internal::SelectCubin(images, capability);
  if (image == nullptr) GTEST_SKIP() << "The build has no machine code for this GPU.";
  const std::string cubin(reinterpret_cast<const char*>(image->payload.data()),
                          image->payload.size());

  CheckCuda(cudaFree(nullptr));  // Makes the context current.
  const auto& [metric, counter] = GetParam().traffic;
  const double unguarded = MeasureUnder(kAlways, cubin)[counter];
  int guards_that_tell = 0;
  for (unsigned guard = 0; guard < (kNegated | kAlways); ++guard) {
    const unsigned predicate = guard & ~kNegated;
    SCOPED_TRACE(fmt::format("@{}P{}", guard == predicate ? "" : "!", predicate));
    const Profile p = MeasureUnder(guard, cubin);
    guards_that_tell += p[counter] < unguarded ? 1 : 0;
    if (predicate == 0 && GetParam().is_mispriced_under_p0) {
      EXPECT_THAT([&] { p[GetParam().traffic.metric]; },
                  testing::ThrowsMessage<Error>(testing::HasSubstr("predicate P0")));
    } else {
      EXPECT_EQ(p[metric], p[counter]);
    }
  }
  // A copy that fills with zeros has a predicate of its own, which as a guard turns off no more.
  EXPECT_EQ(guards_that_tell, GetParam().kernel == "CopyOrFillPastL1" ? 13 : 14);
}

}  // namespace
}  // namespace warpcheck::test
