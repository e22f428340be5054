# CUPTI's price of each class of instruction, under each guard, against the hardware's counters.
warpcheck_add_test(guards_test SOURCES guards_test.cc guarded_kernels.cu
  LIBRARIES CUPTI::headers PROPERTIES LABELS guards)
_warpcheck_test_target(guards_test)
_warpcheck_embed_library(guards_test)
