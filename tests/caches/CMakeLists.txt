# The model's simulated caches, against closed forms and against a GPU. See README.md.

warpcheck_add_test(caches_test
  SOURCES caches_test.cc kernels.cu
  PROPERTIES LABELS programs ENVIRONMENT WARPCHECK_BACKEND=model)
_warpcheck_test_target(caches_test)
set_target_properties(caches_test PROPERTIES CUDA_ARCHITECTURES 90a)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME SimulatedCaches.InBaselines
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/baselines_test.py"
      $<TARGET_FILE:caches_test>)
  set_tests_properties(SimulatedCaches.InBaselines PROPERTIES LABELS programs)
endif()

if(NOT TARGET cutlass_test)
  return()
endif()

# The record is an sm_90 GPU's, so the kernels are built for that alone, and alike in every build
# type. CUTLASS's are those of its own tests, since they are slow to compile.
add_library(cache_corpus STATIC corpus/cub.cu corpus/cutlass.cc corpus/gathers.cu corpus/rereads.cu
  corpus/rows.cu corpus/stencils.cu corpus/streams.cu corpus/tiles.cu)
_warpcheck_test_target(cache_corpus)
warpcheck_enable(cache_corpus)
set_target_properties(cache_corpus PROPERTIES CUDA_ARCHITECTURES 90)
target_compile_options(cache_corpus PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-DNDEBUG>)
target_include_directories(cache_corpus PUBLIC "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(cache_corpus PUBLIC CUDA::cudart cutlass_gemm cutlass_hopper_gemms)

add_executable(cache_recorder recorder.cc)
_warpcheck_test_target(cache_recorder)
warpcheck_enable(cache_recorder)
target_link_libraries(cache_recorder PRIVATE cache_corpus)

if(Python3_FOUND)
  add_test(NAME SimulatedCaches.AgreeWithAGpu
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/compare.py"
      $<TARGET_FILE:cache_recorder>
      stream/misaligned stream/bulk reread/after_memset tile/direct_* cub/reduce)
  set_tests_properties(SimulatedCaches.AgreeWithAGpu PROPERTIES LABELS agreement)
endif()
