// Each instruction gets a kernel of its own, as PTX text. nvcc would take minutes over so many.

#include "wgmma/runner.h"

#include <bit>
#include <map>

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <warpcheck/measure.h>

#include "support/device_array.h"

namespace warpcheck::test::wgmma {
namespace {

// The kernel takes the two parts of Operands, and writes the accumulator back.
std::string KernelFor(const Instruction& instruction) {
  std::string accumulators;
  std::string loads;
  std::string stores;
  for (int i = 0; i < kRegistersOfA; ++i) {
    loads += fmt::format("ld.global.b32 %a{}, [%mine + {}];\n", i, 4 * kThreads * i);
  }
  for (int i = 0; i < instruction.accumulator_registers(); ++i) {
    const int offset = 4 * kThreads * (kRegistersOfA + i);
    accumulators += fmt::format("{}%d{}", i == 0 ? "{" : ",", i);
    loads += fmt::format("ld.global.b32 %d{}, [%mine + {}];\n", i, offset);
    stores += fmt::format("st.global.b32 [%mine + {}], %d{};\n", offset, i);
  }
  return fmt::format(R"(.version 8.4
.target sm_90a
.address_size 64
.visible .entry multiply(.param .u64 tile_bytes, .param .u64 registers, .param .u64 a,
                         .param .u64 b, .param .u32 keep) {{
  .shared .align 1024 .b8 tile[{bytes}];
  .reg .b64 %a, %b, %from, %mine, %wide, %low, %high;
  .reg .b32 %a<4>, %thread, %offset, %tile, %word;
  .reg .{type} %d<128>;
  .reg .pred %keep, %more;
  mov.u32 %thread, %tid.x;
  mov.u32 %tile, tile;
  ld.param.u64 %from, [tile_bytes];
  mul.lo.u32 %offset, %thread, 16;
fill:
  .pragma "nounroll";
  mad.wide.u32 %wide, %offset, 1, %from;
  ld.global.v2.b64 {{%low, %high}}, [%wide];
  add.u32 %word, %tile, %offset;
  st.shared.v2.b64 [%word], {{%low, %high}};
  add.u32 %offset, %offset, 2048;
  setp.lt.u32 %more, %offset, {bytes};
  @%more bra fill;
  fence.proxy.async;
  bar.sync 0;
  shr.u32 %tile, %tile, 4;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  mad.wide.u32 %a, %tile, 1, %a;
  mad.wide.u32 %b, %tile, 1, %b;
  ld.param.u32 %word, [keep];
  setp.ne.u32 %keep, %word, 0;
  ld.param.u64 %mine, [registers];
  mad.wide.u32 %mine, %thread, 4, %mine;
  {loads}
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.{wgmma};
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;
  {stores}
}}
)",
                     fmt::arg("bytes", kBytesForA + kBytesForB),
                     fmt::arg("type", instruction.accumulator.name == "f32" ? "f32" : "b32"),
                     fmt::arg("loads", loads),
                     fmt::arg("wgmma", instruction.Text(accumulators + "}")),
                     fmt::arg("stores", stores));
}

cudaKernel_t Load(const Instruction& instruction) {
  static std::map<std::string, cudaKernel_t> kernels;
  cudaKernel_t& kernel = kernels[instruction.Text("")];
  if (kernel != nullptr) return kernel;
  cudaLibrary_t library = nullptr;
  CheckCuda(cudaLibraryLoadData(&library, KernelFor(instruction).c_str(), nullptr, nullptr, 0,
                                nullptr, nullptr, 0));
  CheckCuda(cudaLibraryGetKernel(&kernel, library, "multiply"));
  return kernel;
}

// The kernel adds the tile's own address.
std::uint64_t DescriptorOf(const Layout& layout, int first_byte) {
  const auto field = [](int bytes) { return static_cast<std::uint64_t>(bytes) / 16; };
  const std::uint64_t mode =
      layout.swizzle == 0 ? 0 : 8 - std::countr_zero(static_cast<unsigned>(layout.swizzle));
  return field(first_byte + layout.start) | field(layout.leading_offset) << 16 |
         field(layout.stride_offset) << 32 | static_cast<std::uint64_t>(layout.base_offset) << 49 |
         mode << 62;
}

}  // namespace

Outcome Execute(const Case& each, const Operands& operands) {
  const DeviceArray tile(operands.tile);
  const DeviceArray registers(operands.registers);
  void* tile_bytes = tile.data();
  void* rows = registers.data();
  std::uint64_t a = DescriptorOf(each.a, 0);
  std::uint64_t b = DescriptorOf(each.b, kBytesForA);
  std::uint32_t keep = each.accumulates ? 1 : 0;
  void* arguments[] = {&tile_bytes, &rows, &a, &b, &keep};
  const void* kernel = Load(each.instruction);
  const Profile profile =
      Measure([&] { CheckCuda(cudaLaunchKernel(kernel, 1, kThreads, arguments, 0, nullptr)); });
  return {.registers = registers.ToHost(), .profile = profile};
}

}  // namespace warpcheck::test::wgmma
