# Requests whose lanes take turns: atomics that collide, and loads from constant memory. The tests
# run on whichever backend the machine has.

warpcheck_add_test(lanes_test
  SOURCES atomics_test.cc constants_test.cc kernels.cu
  PROPERTIES LABELS programs)
_warpcheck_own_target(lanes_test)
target_compile_options(lanes_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_include_directories(lanes_test PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_compile_definitions(lanes_test PRIVATE WARPCHECK_TESTS_DIR="${warpcheck_SOURCE_DIR}/tests")
