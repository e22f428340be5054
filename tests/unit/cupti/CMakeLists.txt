add_executable(capture_records EXCLUDE_FROM_ALL capture_records.cu capture.cc)
_warpcheck_test_target(capture_records)
_warpcheck_embed_library(capture_records)
target_link_libraries(capture_records PRIVATE CUPTI::headers)
set_target_properties(capture_records PROPERTIES CUDA_ARCHITECTURES 90)

# The probe kernels as cubins, for their line tables.
if(CUDAToolkit_VERSION VERSION_LESS 12.8)
  set(newest sm_90a)
else()
  set(newest sm_120)
endif()
set(sm_75_flags -arch=sm_75 -lineinfo)
set(sm_90_flags -arch=sm_90 -lineinfo)
set(newest_flags -arch=${newest} -lineinfo)
set(debug_flags -arch=sm_90 -G)
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
foreach(variant sm_75 sm_90 newest debug)
  add_custom_command(OUTPUT ${variant}.cubin DEPENDS probe_kernels.cuh VERBATIM
    COMMAND "${CMAKE_CUDA_COMPILER}" ${host_compiler} -std=c++17 ${${variant}_flags} -cubin
      -o ${variant}.cubin -x cu "${CMAKE_CURRENT_SOURCE_DIR}/probe_kernels.cuh")
  list(APPEND cubins "${CMAKE_CURRENT_BINARY_DIR}/${variant}.cubin")
endforeach()

_warpcheck_unit_test(cupti_test FOLDERS gpu/cupti report
  SOURCES backend_test.cc fake_gpu.cc many_launches_test.cc open_run_test.cc records_test.cc
    unclassed_test.cc ${cubins}
  LIBRARIES CUPTI::headers)

_warpcheck_unit_test(stack_finder_test SOURCES stack_finder_test.cc
  LIBRARIES "$<LINK_LIBRARY:WHOLE_ARCHIVE,program_kernels>")
warpcheck_enable(stack_finder_test)
_warpcheck_embed_library(stack_finder_test)

_warpcheck_unit_test(unmarked_lines_test SOURCES unmarked_kernels.cu unmarked_lines_test.cc)
warpcheck_enable(unmarked_lines_test)
_warpcheck_embed_library(unmarked_lines_test)
set_target_properties(unmarked_lines_test PROPERTIES CUDA_ARCHITECTURES 90a)
