# Requests whose lanes take turns: atomics that collide, and loads from constant memory. The tests
# run on whichever backend the machine has.

warpcheck_add_test(lanes_test
  SOURCES atomics_test.cc constants_test.cc kernels.cu
  PROPERTIES LABELS programs)
_warpcheck_test_target(lanes_test)
