# Programs as users write them, measured by whichever backend the machine has.

add_library(program_kernels STATIC
  async_copy_kernels.cu everyday_kernels.cu gpu_only_kernels.cu inlined_kernels.cu loop_kernels.cu)
add_library(program_library SHARED library_kernels.cu)
add_library(program_separable STATIC separable_kernels.cu)
set_target_properties(program_separable PROPERTIES
  CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
foreach(library program_kernels program_library program_separable)
  warpcheck_enable(${library})
  _warpcheck_test_target(${library})
endforeach()

warpcheck_add_test(programs
  SOURCES accesses_test.cc async_copy_test.cc bad_input_test.cc graphs_test.cc inlined_test.cc
    launch_metrics_test.cc launches_test.cc loops_test.cc options_test.cc separable_test.cc
  LIBRARIES program_kernels program_library program_separable ${CMAKE_DL_LIBS}
  PROPERTIES LABELS programs)
_warpcheck_test_target(programs)
add_dependencies(programs adopted_program)

warpcheck_add_test(faulting_program
  SOURCES fault_test.cc LIBRARIES program_kernels PROPERTIES LABELS programs)
_warpcheck_test_target(faulting_program)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/run_alone.cmake")

warpcheck_add_test(static_runtime_program
  SOURCES static_runtime_test.cc LIBRARIES program_kernels ${CMAKE_DL_LIBS}
  PROPERTIES LABELS programs)
set_target_properties(static_runtime_program PROPERTIES CUDA_RUNTIME_LIBRARY Static)
_warpcheck_test_target(static_runtime_program)

add_executable(adopted_program adopted_test.cc)
target_link_libraries(adopted_program program_kernels GTest::gtest)
if(TARGET CUDA::cublas AND EXISTS "${CUDAToolkit_TARGET_DIR}/include/cublas_v2.h")
  target_sources(adopted_program PRIVATE cublas_test.cc)
  target_link_libraries(adopted_program CUDA::cublas)
else()
  message(STATUS "warpcheck: cuBLAS was not found, so its tests are left out")
endif()
warpcheck_enable(adopted_program)
_warpcheck_test_target(adopted_program)
gtest_discover_tests(adopted_program DISCOVERY_TIMEOUT 60 PROPERTIES LABELS programs)
