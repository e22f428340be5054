# The library that `warpcheck run` loads into a program. It sees only the installed headers of
# libwarpcheck.so, which does the counting.

add_library(warpcheck_inject MODULE inject.cc nvtx_ranges.cc)
_warpcheck_own_target(warpcheck_inject)
_warpcheck_compile_together(warpcheck_inject)
target_compile_options(warpcheck_inject PRIVATE -O0)
target_link_libraries(warpcheck_inject PRIVATE warpcheck::measure CUDA::toolkit ${CMAKE_DL_LIBS})
# It hands its counts over when the process exits, so it must not be unloaded before.
target_link_options(warpcheck_inject PRIVATE LINKER:-z,nodelete)
set_target_properties(warpcheck_inject PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
