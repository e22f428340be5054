# Accesses to the shared memory of other blocks, measured by whichever backend the machine has.

warpcheck_add_test(clusters_test SOURCES clusters_test.cc remote_kernels.cu
  PROPERTIES LABELS programs)
_warpcheck_own_target(clusters_test)
target_compile_options(clusters_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_include_directories(clusters_test PRIVATE "${warpcheck_SOURCE_DIR}/tests")
set_target_properties(clusters_test PROPERTIES CUDA_ARCHITECTURES 90)
