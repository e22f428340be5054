# One program, compiled in each of nvcc's modes, and measured by whichever backend the machine has.

add_library(variant_tests OBJECT variants_test.cc)
_warpcheck_test_target(variant_tests)
target_link_libraries(variant_tests PRIVATE warpcheck::warpcheck)

foreach(variant separable per_thread architectures debug)
  warpcheck_add_test(variant_${variant} SOURCES kernel.cu LIBRARIES variant_tests
    TEST_PREFIX ${variant}. PROPERTIES LABELS variants)
  _warpcheck_test_target(variant_${variant})
  target_compile_definitions(variant_${variant} PRIVATE VARIANT="${variant}")
endforeach()

target_sources(variant_separable PRIVATE load.cu)
set_target_properties(variant_separable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(variant_per_thread PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--default-stream=per-thread>)
target_compile_options(variant_debug PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-G>)

set(architectures 75 80 90)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 120)
endif()
set_target_properties(variant_architectures PROPERTIES CUDA_ARCHITECTURES "${architectures}")
foreach(architecture sm_75 sm_86)
  add_test(NAME architectures.model_${architecture} COMMAND variant_architectures)
  set_tests_properties(architectures.model_${architecture} PROPERTIES LABELS variants
    ENVIRONMENT "WARPCHECK_BACKEND=model;WARPCHECK_ARCH=${architecture}")
endforeach()

# Machine code for sm_90, but PTX for sm_80 alone. The model can stand in only for the older GPU.
add_executable(variant_real kernel.cu)
target_link_libraries(variant_real PRIVATE warpcheck::gtest_main variant_tests)
warpcheck_enable(variant_real)
_warpcheck_test_target(variant_real)
target_compile_definitions(variant_real PRIVATE VARIANT="")
set_target_properties(variant_real PROPERTIES CUDA_ARCHITECTURES "80;90-real")
add_test(NAME real.model_sm_80 COMMAND variant_real)
add_test(NAME real.model_refuses_sm_90 COMMAND variant_real --gtest_filter=*AtItsLine)
set_tests_properties(real.model_sm_80 PROPERTIES LABELS variants
  ENVIRONMENT "WARPCHECK_BACKEND=model;WARPCHECK_ARCH=sm_80")
set_tests_properties(real.model_refuses_sm_90 PROPERTIES LABELS variants
  ENVIRONMENT "WARPCHECK_BACKEND=model;WARPCHECK_ARCH=sm_90"
  PASS_REGULAR_EXPRESSION "cannot run add_architecture[.] An sm_90 GPU would run.*FAILED")
