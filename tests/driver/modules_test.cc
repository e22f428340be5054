// Device code that is loaded at run time, and the ways to launch it.

#include "driver/driver_test.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr char kPtxHeader[] = ".version 8.0\n.target sm_75\n.address_size 64\n";

// Gives the compiler a buffer for its errors.
struct ErrorLog {
  static constexpr unsigned kOptions = 2;

  char text[512] = "";
  CUjit_option options[kOptions] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[kOptions] = {text, reinterpret_cast<void*>(sizeof text)};
};

class Modules : public GatherTest {
 protected:
  const std::string ptx = ContentsOf(BuiltFile("gather.ptx"));
};

TEST_F(Modules, AreLoadedFromFilesAndTheirProfilesOutliveThem) {
  for (const char* name : {"gather.ptx", "gather.fatbin"}) {
    const std::string path = BuiltFile(name);
    SCOPED_TRACE(path);
    CUmodule module = nullptr;
    CheckDriver(cuModuleLoad(&module, path.c_str()));
    CUfunction gather = nullptr;
    CheckDriver(cuModuleGetFunction(&gather, module, "gather"));
    const Profile p = Measure([&] { Launch(gather); });
    CheckDriver(cuModuleUnload(module));
    ExpectGathered(p);
  }
}

TEST_F(Modules, MayComeAndGoWithinTheWork) {
  const auto load_launch_and_unload = [&] {
    const LoadedModule module(ptx);
    Launch(module.Function("gather"));
    cuCtxSynchronize();
  };
  ExpectGathered(Measure(load_launch_and_unload));
  const Profile twice = Measure([&] {
    load_launch_and_unload();
    load_launch_and_unload();
  });
  EXPECT_GLD_REQUESTS(twice.Only("gather"), 2 * kBlocks);
}

TEST_F(Modules, AreMeasuredInAContextOfTheProgramsOwn) {
  CUcontext own = CreateContext();
  CUmodule module = nullptr;
  CheckDriver(cuModuleLoadData(&module, ptx.c_str()));
  CUfunction gather = nullptr;
  CheckDriver(cuModuleGetFunction(&gather, module, "gather"));
  CheckDriver(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&in_pointer), in.bytes()));
  CheckDriver(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&out_pointer), out.bytes()));
  const Profile p = Measure([&] { Launch(gather); });
  CheckDriver(cuCtxDestroy(own));
  EXPECT_GLD_REQUESTS(p.Only("gather"), kBlocks);
}

TEST_F(Modules, EachHaveTheirOwnVariables) {
  const LoadedModule changed(ptx);
  const LoadedModule other(ptx);
  CUdeviceptr offset = 0;
  std::size_t bytes = 0;
  CheckDriver(cuModuleGetGlobal(&offset, &bytes, changed.get(), "offset"));
  EXPECT_EQ(bytes, sizeof(int));
  CheckDriver(cuMemsetD32(offset, 100, 1));
  ExpectGathered(Measure([&] { Launch(changed.Function("gather")); }), 100);
  ExpectGathered(Measure([&] { Launch(other.Function("gather")); }), 5);
}

TEST_F(Modules, CountKernelsOfOneNameAsOne) {
  const LoadedModule first(ptx);
  const LoadedModule second(ptx);
  const Profile p = Measure([&] {
    Launch(first.Function("gather"));
    Launch(second.Function("gather"));
  });
  ASSERT_EQ(p.kernels().size(), 1U);
  EXPECT_KERNEL_LAUNCHES(p, 2);
  EXPECT_GLD_REQUESTS(p.Only("gather"), 2 * kBlocks);
}

TEST_F(Modules, TakeTheirArgumentsInOneBuffer) {
  const LoadedModule module(ptx);
  struct {
    int* out;
    int* in;
    int stride;
  } packed{out_pointer, in_pointer, stride};
  std::size_t bytes = 2 * sizeof(int*) + sizeof(int);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config{kBlocks, 1, 1, kThreads, 1, 1};
  ExpectGathered(
      Measure([&] { cuLaunchKernelEx(&config, module.Function("gather"), nullptr, extra); }));
}

TEST_F(Modules, AreLaunchedCooperatively) {
  const LoadedModule module(ptx);
  CUfunction gather = module.Function("gather");
  ExpectGathered(Measure([&] {
    cuLaunchCooperativeKernel(gather, kBlocks, 1, 1, kThreads, 1, 1, 0, nullptr, arguments);
  }));
}

TEST_F(Modules, AreCapturedIntoTheRuntimesGraphs) {
  const LoadedModule module(ptx);
  cudaStream_t stream = nullptr;
  CheckCuda(cudaStreamCreate(&stream));
  CheckCuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CheckDriver(Launch(module.Function("gather"), stream));
  CUgraph graph = nullptr;
  CheckDriver(cuStreamEndCapture(stream, &graph));
  CUgraphExec instance = nullptr;
  CheckDriver(cuGraphInstantiate(&instance, graph, 0));
  EXPECT_EQ(out.ToHost(), std::vector<int>(kElements, -1));
  ExpectGathered(Measure([&] { cudaGraphLaunch(instance, stream); }));
  CheckDriver(cuGraphExecDestroy(instance));
  CheckDriver(cuGraphDestroy(graph));
  CheckDriver(cuStreamDestroy(stream));
}

TEST_F(Modules, DescribeTheirKernels) {
  const LoadedModule module(ptx);
  CUfunction gather = module.Function("gather");
  int registers = 0;
  CheckDriver(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, gather));
  EXPECT_EQ(Measure([&] { Launch(gather); })["registers_per_thread"], registers);
  int blocks = 0;
  int threads = 0;
  CheckDriver(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, gather, nullptr, 0, 256));
  EXPECT_EQ(threads, 256);
  int resident = 0;
  CheckDriver(cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, gather, threads, 0));
  int multiprocessors = 0;
  CheckDriver(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  EXPECT_EQ(blocks, resident * multiprocessors);
}

TEST_F(Modules, RefuseWhatADriverWould) {
  const LoadedModule module(ptx);
  CUmodule none = nullptr;
  EXPECT_EQ(cuModuleLoad(&none, BuiltFile("absent.ptx").c_str()), CUDA_ERROR_FILE_NOT_FOUND);
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&function, module.get(), "scatter"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(cuLaunchKernel(module.Function("gather"), 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments,
                           nullptr),
            CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Modules, WithInvalidPtxGetAStatusAndALog) {
  CUmodule module = nullptr;
  ErrorLog log;
  const std::string invalid = std::string(kPtxHeader) + ".entry k() { frobnicate; }";
  EXPECT_EQ(
      cuModuleLoadDataEx(&module, invalid.c_str(), ErrorLog::kOptions, log.options, log.values),
      CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(log.text, AllOf(HasSubstr("line 4"), HasSubstr("'frobnicate'")));
  ErrorLog other;
  EXPECT_EQ(cuModuleLoadDataEx(&module, ".version 99.0\n.target sm_75\n", ErrorLog::kOptions,
                               other.options, other.values),
            CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

TEST_F(Modules, WithNoPtxAreRefusedByTheModel) {
  if (!internal::RunsOnModel()) GTEST_SKIP() << "A GPU needs no PTX.";
  CUmodule module = nullptr;
  EXPECT_THAT(
      [&] { Measure([&] { cuModuleLoad(&module, BuiltFile("gather.cubin").c_str()); }); },
      ThrowsMessage<Error>(AllOf(HasSubstr("cannot load " + BuiltFile("gather.cubin")),
                                 HasSubstr("machine code with no PTX"), HasSubstr("nvrtcGetPTX"))));
}

TEST_F(Modules, AreLinkedFromSeveralFiles) {
  std::string caller = std::string(kPtxHeader) + R"(
      .extern .func store_seven(.param .u64 to);
      .visible .entry caller(.param .u64 out) {
        .reg .u64 address;
        .param .u64 argument;
        ld.param.u64 address, [out];
        st.param.u64 [argument], address;
        call store_seven, (argument);
        ret;
      })";
  std::string callee = std::string(kPtxHeader) + R"(
      .visible .func store_seven(.param .u64 to) {
        .reg .u64 address;
        ld.param.u64 address, [to];
        st.global.u32 [address], 7;
        ret;
      })";
  // Returns the image, or else the log.
  const auto link = [](std::initializer_list<std::string*> files) -> std::string {
    ErrorLog log;
    CUlinkState state = nullptr;
    CheckDriver(cuLinkCreate(ErrorLog::kOptions, log.options, log.values, &state));
    const std::shared_ptr<CUlinkState_st> owner(state, cuLinkDestroy);
    for (std::string* file : files) {
      CheckDriver(cuLinkAddData(state, CU_JIT_INPUT_PTX, file->data(), file->size() + 1, "part", 0,
                                nullptr, nullptr));
    }
    void* image = nullptr;
    std::size_t bytes = 0;
    if (cuLinkComplete(state, &image, &bytes) != CUDA_SUCCESS) return log.text;
    return {static_cast<char*>(image), bytes};
  };
  // NVIDIA's driver lets a link end with a reference still open.
  if (internal::RunsOnModel()) {
    EXPECT_THAT(link({&caller}), HasSubstr("Undefined reference to 'store_seven'"));
  }
  const LoadedModule module(link({&caller, &callee}));
  EXPECT_GST_REQUESTS(Measure([&] { Launch(module.Function("caller")); }), kBlocks);
  EXPECT_EQ(out.ToHost()[0], 7);
}

TEST_F(Modules, AsLibrariesAreLaunchedByEitherApi) {
  CUlibrary library = nullptr;
  CheckDriver(cuLibraryLoadData(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUkernel kernel = nullptr;
  CheckDriver(cuLibraryGetKernel(&kernel, library, "gather"));
  CUfunction function = nullptr;
  CheckDriver(cuKernelGetFunction(&function, kernel));
  ExpectGathered(Measure([&] { Launch(function); }));
  ExpectGathered(Measure([&] { Launch(reinterpret_cast<CUfunction>(kernel)); }));
  CheckDriver(cuLibraryUnload(library));

#if CUDART_VERSION >= 12080
  CheckCuda(cudaLibraryLoadFromFile(&library, BuiltFile("gather.ptx").c_str(), nullptr, nullptr, 0,
                                    nullptr, nullptr, 0));
  CheckCuda(cudaLibraryGetKernel(&kernel, library, "gather"));
  void* offset = nullptr;
  CheckCuda(cudaLibraryGetGlobal(&offset, nullptr, library, "offset"));
  CheckCuda(cudaMemset(offset, 0, sizeof(int)));
  const Profile p =
      Measure([&] { cudaLaunchKernel(kernel, kBlocks, kThreads, arguments, 0, nullptr); });
  CheckCuda(cudaLibraryUnload(library));
  ExpectGathered(p, 0);
#endif
}

TEST_F(Modules, AreLaunchedInClusters) {
  int has_clusters = 0;
  CheckDriver(cuDeviceGetAttribute(&has_clusters, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 0));
  if (has_clusters == 0) GTEST_SKIP() << "Clusters need sm_90.";
  const LoadedModule module(R"(
      .version 8.0
      .target sm_90
      .address_size 64
      .visible .entry cluster_size(.param .u64 out) {
        .reg .u64 address;
        .reg .u32 blocks;
        ld.param.u64 address, [out];
        mov.u32 blocks, %cluster_nctarank;
        st.global.u32 [address], blocks;
        ret;
      })");
  CUfunction function = module.Function("cluster_size");
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {4, 1, 1};
  CUlaunchConfig config{8, 1, 1, kThreads, 1, 1, 0, nullptr, &cluster, 1};
  CheckDriver(cuLaunchKernelEx(&config, function, arguments, nullptr));
  EXPECT_EQ(out.ToHost()[0], 4);
  int largest = 0;
  CheckDriver(cuOccupancyMaxPotentialClusterSize(&largest, function, &config));
  EXPECT_EQ(largest, 8);
  config.gridDimX = 6;
  EXPECT_EQ(cuLaunchKernelEx(&config, function, arguments, nullptr),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
}

}  // namespace
}  // namespace warpcheck::test
