# The model's stand-in for the CUDA runtime, in real programs.

add_library(model_kernels STATIC kernels.cu)
warpcheck_enable(model_kernels)
_warpcheck_test_target(model_kernels)

# build_variant.cu, compiled in each of the ways that matter to the model.
function(_warpcheck_build_variant name type)
  set(target model_build_${name})
  add_library(${target} ${type} build_variant.cu)
  _warpcheck_test_target(${target})
  target_compile_definitions(${target} PRIVATE VARIANT=${name})
  target_compile_options(${target} PRIVATE -Xptxas=-suppress-stack-size-warning ${ARGN})
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_ARCHITECTURES 75)
endfunction()

_warpcheck_build_variant(compressed STATIC -Xfatbin=-compress-all)
_warpcheck_build_variant(debug STATIC --no-compress -G)
_warpcheck_build_variant(few_registers STATIC --no-compress -maxrregcount=24)
_warpcheck_build_variant(linked STATIC --no-compress)
_warpcheck_build_variant(no_ptx STATIC --no-compress)
_warpcheck_build_variant(per_thread SHARED --no-compress --default-stream=per-thread)
_warpcheck_build_variant(static_runtime SHARED --no-compress)
target_link_options(model_build_linked PRIVATE
  $<DEVICE_LINK:-Xnvlink=-suppress-stack-size-warning>)
target_sources(model_build_linked PRIVATE linked_part.cu)
set_target_properties(model_build_linked PROPERTIES
  CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
set_target_properties(model_build_no_ptx PROPERTIES CUDA_ARCHITECTURES 75-real)
set_target_properties(model_build_static_runtime PROPERTIES CUDA_RUNTIME_LIBRARY Static)

# What holds on a GPU as well.
warpcheck_add_test(runtime_api_test
  SOURCES graph_api_test.cc graph_node_test.cc runtime_api_test.cc
  LIBRARIES model_kernels model_build_per_thread PROPERTIES LABELS model)
_warpcheck_test_target(runtime_api_test)

# One set of tests that fail or print, linked in three ways, for model_test to run.
add_library(model_probe_tests OBJECT probe.cc)
_warpcheck_test_target(model_probe_tests)
target_link_libraries(model_probe_tests PUBLIC
  warpcheck::warpcheck warpcheck::kernels model_kernels model_build_per_thread
  model_build_static_runtime)
foreach(probe model_probe model_probe_static model_probe_misordered)
  add_executable(${probe})
  _warpcheck_test_target(${probe})
  target_link_libraries(${probe} PRIVATE model_probe_tests warpcheck::gtest_main)
endforeach()
warpcheck_enable(model_probe)
warpcheck_enable(model_probe_static)
set_target_properties(model_probe_static PROPERTIES CUDA_RUNTIME_LIBRARY Static)
set_target_properties(model_probe_misordered PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_link_options(model_probe_misordered PRIVATE
  LINKER:--no-as-needed $<TARGET_FILE:CUDA::cudart>)

warpcheck_add_test(model_test SOURCES model_test.cc
  LIBRARIES model_kernels model_build_compressed model_build_debug model_build_few_registers
    model_build_linked model_build_no_ptx model_build_per_thread
  PROPERTIES LABELS model ENVIRONMENT WARPCHECK_BACKEND=model)
_warpcheck_test_target(model_test)
add_dependencies(model_test model_probe model_probe_static model_probe_misordered)
if(TARGET CUDA::cublas)
  target_compile_definitions(model_test PRIVATE HAS_CUBLAS)
  target_link_libraries(model_test PRIVATE CUDA::cublas)
endif()

if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  warpcheck_add_test(blackwell_scan_test SOURCES blackwell_scan_test.cu
    PROPERTIES LABELS model ENVIRONMENT WARPCHECK_BACKEND=model)
  _warpcheck_test_target(blackwell_scan_test)
  set_target_properties(blackwell_scan_test PROPERTIES CUDA_ARCHITECTURES 100)
endif()
