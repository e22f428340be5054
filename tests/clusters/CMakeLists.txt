# Accesses to the shared memory of other blocks, measured by whichever backend the machine has.

warpcheck_add_test(clusters_test SOURCES clusters_test.cc remote_kernels.cu
  PROPERTIES LABELS programs)
_warpcheck_test_target(clusters_test)
set_target_properties(clusters_test PROPERTIES CUDA_ARCHITECTURES 90)
