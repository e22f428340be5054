# A user's library and its tests. consumer_test.py puts this under a project that has found warpcheck.

add_library(scale STATIC scale.cu)
warpcheck_enable(scale)
install(TARGETS scale EXPORT scale)
install(EXPORT scale DESTINATION lib/cmake/scale)

warpcheck_add_test(scale_test SOURCES scale_test.cu LIBRARIES scale warpcheck::kernels
  PROPERTIES WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" ENVIRONMENT ";FIRST=1;SECOND=2"
    LABELS "$<0:never>;a;b" DEPENDS "" TIMEOUT 600)
# Only nvcc accepts this option, so warpcheck may add no C++ source to the target.
target_compile_options(scale_test PRIVATE --expt-relaxed-constexpr)

add_test(NAME command COMMAND warpcheck::cli --version)
