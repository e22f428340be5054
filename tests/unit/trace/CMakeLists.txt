# The trace backend on a double of the Sanitizer API. Its real patches run under the model.

if(NOT SanitizerAPI_FOUND)
  add_test(NAME Trace COMMAND "${CMAKE_COMMAND}" -E false)
  set_tests_properties(Trace PROPERTIES DISABLED ON)
  return()
endif()

# The patches are C++20, which CMake 3.25 cannot select for CUDA. So in this folder, C++17 means that.
set(CMAKE_CUDA17_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA17_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD_DEFAULT 14)  # Otherwise it may pass no option at all.
add_library(trace_patch_caller OBJECT patch_caller.cu)
add_library(trace_sources_for_the_linter OBJECT EXCLUDE_FROM_ALL
  traced_kernels.cu "${warpcheck_SOURCE_DIR}/framework/gpu/trace/patches/patches.cu")
foreach(target trace_patch_caller trace_sources_for_the_linter)
  _warpcheck_test_target(${target})
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 75)
  target_compile_options(${target} PRIVATE
    --expt-relaxed-constexpr -Xcompiler=-Wno-missing-field-initializers)
  target_include_directories(${target} PRIVATE "${warpcheck_SOURCE_DIR}/framework" "${warpcheck_SOURCE_DIR}/framework/core/include")
  target_link_libraries(${target} PRIVATE SanitizerAPI::headers)
endforeach()
warpcheck_enable(trace_patch_caller)

if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
set(cubin "${CMAKE_CURRENT_BINARY_DIR}/traced_kernels.cubin")
add_custom_command(OUTPUT "${cubin}" DEPENDS traced_kernels.cu VERBATIM
  COMMAND "${CMAKE_CUDA_COMPILER}" ${host_compiler} -std=c++17 -arch=sm_90 -lineinfo -cubin
    -o "${cubin}" "${CMAKE_CURRENT_SOURCE_DIR}/traced_kernels.cu")

add_library(trace_stand_in_for_the_linter OBJECT EXCLUDE_FROM_ALL
  "${warpcheck_SOURCE_DIR}/framework/gpu/trace/not_built.cc")
_warpcheck_own_target(trace_stand_in_for_the_linter)
_warpcheck_use_internals(trace_stand_in_for_the_linter)
target_link_libraries(trace_stand_in_for_the_linter PRIVATE warpcheck::measure)

_warpcheck_unit_test(trace_test
  SOURCES backend_test.cc fake_sanitizer.cc footprints_test.cc prices_test.cc "${cubin}"
  LIBRARIES trace_patch_caller SanitizerAPI::headers CUPTI::headers)
warpcheck_enable(trace_test)
_warpcheck_embed_library(trace_test)
