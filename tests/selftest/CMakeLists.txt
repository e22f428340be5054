# The reference kernels, measured by whichever backend the machine has.

add_library(selftest_workloads STATIC workloads.cc)
_warpcheck_own_target(selftest_workloads)
target_include_directories(selftest_workloads PUBLIC "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(selftest_workloads PUBLIC warpcheck::kernels)

# tests/regressions links these tests with edited kernels too.
add_library(selftest_every_kernel OBJECT every_kernel_test.cc)
_warpcheck_test_target(selftest_every_kernel)
target_link_libraries(selftest_every_kernel PUBLIC selftest_workloads warpcheck::warpcheck)

# Regressions only, since we have baselines for few GPUs. On any other, each test says so and passes.
warpcheck_add_test(selftest
  SOURCES global_memory_test.cc matchers_test.cc serialisation_test.cc
    shared_memory_test.cc tma_test.cc wgmma_test.cc
  LIBRARIES selftest_every_kernel
  EXPECTATIONS "${warpcheck_SOURCE_DIR}/expectations"
  PROPERTIES LABELS selftest ENVIRONMENT WARPCHECK_BASELINE=regressions)
_warpcheck_test_target(selftest)
target_compile_definitions(selftest PRIVATE WARPCHECK_KERNELS_DIR="${warpcheck_SOURCE_DIR}/kernels")

# The model's baselines are checked strictly, for each architecture that this build has PTX for.
set(model_architectures 13 20 20_nol1 35 35_l1)
get_target_property(built warpcheck_kernels CUDA_ARCHITECTURES)
list(SORT built COMPARE NATURAL)
string(REGEX MATCH "^[0-9]+" oldest_built "${built}")
foreach(arch 75 80 86 89 90 100 120)
  if(arch GREATER_EQUAL oldest_built AND (arch LESS 100 OR NOT CUDAToolkit_VERSION VERSION_LESS 12.8))
    list(APPEND model_architectures ${arch})
  endif()
endforeach()
foreach(arch IN LISTS model_architectures)
  add_test(NAME ModelBaselines.sm_${arch}
    COMMAND selftest --gtest_filter=*.MatchesItsBaseline/* --warpcheck_backend=model
      --warpcheck_arch=sm_${arch} --warpcheck_baseline=strict)
  set_tests_properties(ModelBaselines.sm_${arch} PROPERTIES LABELS selftest)
endforeach()

add_executable(run_workloads run_workloads.cc)
_warpcheck_test_target(run_workloads)
target_link_libraries(run_workloads PRIVATE selftest_workloads)
warpcheck_enable(run_workloads)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME CompareWithNcu
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/compare_with_ncu_test.py")
  set_tests_properties(CompareWithNcu PROPERTIES LABELS unit)
  # It comes after the tests above have had their turn to update the files.
  add_test(NAME ModelBaselines.CountAsSm90Does
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/like_sm_90.py")
  list(TRANSFORM model_architectures PREPEND ModelBaselines.sm_ OUTPUT_VARIABLE earlier)
  set_tests_properties(ModelBaselines.CountAsSm90Does PROPERTIES LABELS selftest DEPENDS "${earlier}")
  add_test(NAME TmaMatmul.WithoutASwizzleFailsItsBaseline
    COMMAND Python3::Interpreter -B "${warpcheck_SOURCE_DIR}/tests/support/unswizzled.py"
      $<TARGET_FILE:selftest> TmaMatmul.DISABLED_MatchesABaselineOfItsOwn
      "${warpcheck_SOURCE_DIR}/kernels/tma_matmul.cu" --tag boxes)
  set_tests_properties(TmaMatmul.WithoutASwizzleFailsItsBaseline PROPERTIES
    LABELS selftest SKIP_RETURN_CODE 77)
endif()
