// Contexts, memory, streams and the ways of finding a function, and their statuses.

#include <dlfcn.h>

#include <thread>

#include <cudaTypedefs.h>

#include "driver/driver_test.h"
#include "driver/library.h"

namespace warpcheck::test {
namespace {

using ::testing::ElementsAre;

class Driver : public KernelTest {
 protected:
  static CUcontext CurrentContext() {
    CUcontext context = nullptr;
    CheckDriver(cuCtxGetCurrent(&context));
    return context;
  }

  const DeviceArray<int> words{std::vector<int>(4)};
  const CUdeviceptr start = Address(words.data());
};

TEST_F(Driver, DescribesTheRuntimesDevice) {
  int ordinal = 0;
  CheckCuda(cudaGetDevice(&ordinal));
  cudaDeviceProp properties{};
  CheckCuda(cudaGetDeviceProperties(&properties, ordinal));
  char name[256];
  CheckDriver(cuDeviceGetName(name, sizeof name, ordinal));
  EXPECT_STREQ(name, properties.name);
  int count = 0;
  CheckDriver(cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, ordinal));
  EXPECT_EQ(count, properties.multiProcessorCount);
  CheckDriver(cuDeviceGetCount(&count));
  EXPECT_EQ(cuDeviceGet(&ordinal, count), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(Driver, NamesItsStatuses) {
  const char* text = nullptr;
  CheckDriver(cuGetErrorName(CUDA_ERROR_INVALID_PTX, &text));
  EXPECT_STREQ(text, "CUDA_ERROR_INVALID_PTX");
  CheckDriver(cuGetErrorString(CUDA_ERROR_INVALID_VALUE, &text));
  EXPECT_STREQ(text, "invalid argument");
  EXPECT_EQ(cuGetErrorName(static_cast<CUresult>(998), &text), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(text, nullptr);
}

TEST_F(Driver, NeedsAContextWhichTheRuntimeOrAStreamBrings) {
  CUstream stream = nullptr;
  CheckDriver(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CUcontext primary = CurrentContext();
  std::thread([&] {
    EXPECT_EQ(CurrentContext(), nullptr);
    EXPECT_EQ(cuMemsetD32(start, 1, 4), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuStreamSynchronize(nullptr), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
    CheckCuda(cudaFree(nullptr));
    EXPECT_EQ(CurrentContext(), primary);
  }).join();
  CheckCuda(cudaStreamDestroy(stream));
}

TEST_F(Driver, FreesWhatAContextOwnsWithIt) {
  CUcontext primary = CurrentContext();
  CUcontext own = CreateContext();
  EXPECT_EQ(CurrentContext(), own);
  CUdeviceptr memory = 0;
  CheckDriver(cuMemAlloc(&memory, 64));
  CUcontext owner = nullptr;
  CheckDriver(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, memory));
  EXPECT_EQ(owner, own);
  CheckDriver(cuCtxDestroy(own));
  EXPECT_EQ(CurrentContext(), primary);
  EXPECT_EQ(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(words.ToHost(), ElementsAre(0, 0, 0, 0));
}

TEST_F(Driver, SharesMemoryWithTheRuntime) {
  CUdeviceptr memory = 0;
  CheckDriver(cuMemAlloc(&memory, 16));
  CheckCuda(cudaMemset(reinterpret_cast<void*>(memory), 1, 16));
  CheckDriver(cuMemcpyDtoD(start + 4, memory, 4));
  CheckDriver(cuMemsetD16(start + 8, 0x0203, 2));
  CheckDriver(FillFromLibrary(start + 12, 7, 1));
  EXPECT_THAT(words.ToHost(), ElementsAre(0, 0x01010101, 0x02030203, 7));

  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  CheckDriver(cuMemGetAddressRange(&base, &bytes, memory + 5));
  EXPECT_EQ(base, memory);
  EXPECT_EQ(bytes, 16U);
  CheckCuda(cudaFree(reinterpret_cast<void*>(memory)));
}

TEST_F(Driver, CopiesAndFillsRectangles) {
  const int host[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const CUDA_MEMCPY2D copy{.srcXInBytes = 8,
                           .srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = host,
                           .srcPitch = sizeof host[0],
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = start,
                           .dstPitch = 8,
                           .WidthInBytes = 4,
                           .Height = 2};
  CheckDriver(cuMemcpy2DUnaligned(&copy));
  CheckDriver(cuMemsetD2D32(start + 4, 8, 9, 1, 2));
  EXPECT_THAT(words.ToHost(), ElementsAre(3, 9, 6, 9));
}

TEST_F(Driver, RefusesBadArgumentsAndLeavesTheRuntimeNoError) {
  CUdeviceptr memory = 0;
  EXPECT_EQ(cuMemAlloc(&memory, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAlloc(&memory, std::size_t{1} << 45), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemsetD32(start + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFree(start + 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Driver, TellsWhatAPointerPointsTo) {
  void* pinned = nullptr;
  CheckDriver(cuMemAllocHost(&pinned, 16));
  const auto type_of = [](const void* pointer) {
    unsigned type = 0;
    return cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, Address(pointer)) ==
                   CUDA_SUCCESS
               ? type
               : 0;
  };
  EXPECT_EQ(type_of(words.data() + 1), CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(type_of(pinned), CU_MEMORYTYPE_HOST);
  EXPECT_EQ(type_of(&pinned), 0U);
  CheckCuda(cudaFreeHost(pinned));
}

TEST_F(Driver, GivesTheVersionOfAFunctionThatWasAskedFor) {
  const auto find = [](const char* name, int version, cuuint64_t flags = 0) {
    void* function = nullptr;
    cuGetProcAddress(name, &function, version, flags, nullptr);
    return function;
  };
  const auto fill = reinterpret_cast<PFN_cuMemsetD32_v3020>(find("cuMemsetD32", 12000));
  CheckDriver(fill(start, 3, 4));
  EXPECT_THAT(words.ToHost(), ElementsAre(3, 3, 3, 3));
  EXPECT_EQ(find("cuMemsetD32", 3020), find("cuMemsetD32", 12000));
  EXPECT_NE(find("cuMemsetD32", 3010), find("cuMemsetD32", 12000));
  EXPECT_NE(find("cuMemsetD32", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM),
            find("cuMemsetD32", 12000));
  EXPECT_EQ(find("cuLibraryLoadData", 11080), nullptr);
  EXPECT_EQ(find("cuMemsetD32_v2", 12000), nullptr);
}

// These are the two ways in which CCCL's releases reach the driver, as for
// cuda::stream_ref::sync().
TEST_F(Driver, IsFoundThroughTheRuntimeAndThroughDlopen) {
  void* through_runtime = nullptr;
  CheckCuda(cudaGetDriverEntryPointByVersion("cuGetProcAddress", &through_runtime, 12000,
                                             cudaEnableDefault, nullptr));
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  for (void* look_up : {through_runtime, dlsym(library, "cuGetProcAddress_v2")}) {
    void* wait = nullptr;
    CheckDriver(reinterpret_cast<PFN_cuGetProcAddress_v12000>(look_up)("cuStreamSynchronize", &wait,
                                                                       12000, 0, nullptr));
    EXPECT_EQ(reinterpret_cast<PFN_cuStreamSynchronize_v2000>(wait)(nullptr), CUDA_SUCCESS);
  }
  dlclose(library);
}

}  // namespace
}  // namespace warpcheck::test
