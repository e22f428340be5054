# Footprints and named buffers, through the public API alone. The tests run on any backend that sees
# addresses, and are skipped on one that does not.

warpcheck_add_test(buffers_test
  SOURCES buffers_test.cc copies_test.cc kernels.cu
  ADDRESSES PROPERTIES LABELS programs)
_warpcheck_test_target(buffers_test)
target_include_directories(buffers_test
  PRIVATE "${warpcheck_SOURCE_DIR}/kernels")
target_link_libraries(buffers_test PRIVATE warpcheck::kernels)
target_compile_options(buffers_test PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-suppress-async-bulk-multicast-advisory-warning>)
