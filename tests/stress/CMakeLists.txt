# Long runs on a GPU, which on_gpu.sh drives. They are built here so that they keep compiling.

foreach(program counter_spread keep_busy soak)
  add_executable(${program} ${program}.cc)
  _warpcheck_test_target(${program})
  target_link_libraries(${program} PRIVATE selftest_workloads)
  warpcheck_enable(${program})
endforeach()

_warpcheck_embed_library(counter_spread)

if(TARGET CUDA::cublas AND EXISTS "${CUDAToolkit_TARGET_DIR}/include/cublas_v2.h")
  target_link_libraries(soak PRIVATE CUDA::cublas)
  target_compile_definitions(soak PRIVATE WARPCHECK_HAVE_CUBLAS)
endif()
