# Kernels of NVIDIA's CUTLASS and CuTe, measured by whichever backend the machine has.

find_path(CUTLASS_INCLUDE_DIR cute/tensor.hpp HINTS ENV CUTLASS_ROOT PATH_SUFFIXES include)
if(NOT CUTLASS_INCLUDE_DIR)
  message(STATUS "warpcheck: CUTLASS was not found, so its tests are disabled. Set CUTLASS_ROOT.")
  add_test(NAME Cutlass COMMAND "${CMAKE_COMMAND}" -E false)
  set_tests_properties(Cutlass PROPERTIES DISABLED ON)
  return()
endif()

function(_warpcheck_cutlass_target target architectures)
  _warpcheck_test_target(${target})
  target_include_directories(${target} SYSTEM PRIVATE "${CUTLASS_INCLUDE_DIR}")
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-DNDEBUG>")
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
endfunction()

# These kernels need cp.async.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER architectures EXCLUDE REGEX "^7")
if(NOT architectures)
  set(architectures 80)
endif()

# The GEMMs are libraries so that tests/perf can time them without compiling them again.
add_library(cutlass_gemm STATIC gemm.cu)
warpcheck_enable(cutlass_gemm)
_warpcheck_cutlass_target(cutlass_gemm "${architectures}")

warpcheck_add_test(cutlass_test
  SOURCES cute_gemm.cu cute_gemm_test.cc cutlass_test.cc tile_copies.cu
  LIBRARIES cutlass_gemm
  PROPERTIES LABELS cutlass)
_warpcheck_cutlass_target(cutlass_test "${architectures}")

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME CuteGemms.WithoutASwizzleFailTheirBaseline
    COMMAND Python3::Interpreter -B "${warpcheck_SOURCE_DIR}/tests/support/unswizzled.py"
      $<TARGET_FILE:cutlass_test> CuteGemms.DISABLED_MatchTheirBaseline
      "${CMAKE_CURRENT_SOURCE_DIR}/cute_gemm.cu")
  set_tests_properties(CuteGemms.WithoutASwizzleFailTheirBaseline PROPERTIES
    LABELS cutlass SKIP_RETURN_CODE 77)
endif()

# wgmma exists only in sm_90a. These kernels take longer to compile than any others, so their options
# are the same in every build, and the sanitizers' builds find them in the compiler's cache.
add_library(cutlass_hopper_gemms STATIC hopper_gemms.cu)
warpcheck_enable(cutlass_hopper_gemms)
_warpcheck_cutlass_target(cutlass_hopper_gemms 90a)

warpcheck_add_test(cutlass_hopper_test SOURCES hopper_test.cc LIBRARIES cutlass_hopper_gemms
  PROPERTIES LABELS cutlass)
_warpcheck_cutlass_target(cutlass_hopper_test 90a)
