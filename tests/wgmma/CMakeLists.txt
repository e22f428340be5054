# wgmma in every type, shape and layout, on whichever backend the machine has.

# The runtime can load PTX text from CUDA 12.8 on.
if(CUDAToolkit_VERSION VERSION_LESS 12.8)
  return()
endif()

warpcheck_add_test(wgmma_test SOURCES cases.cc reference.cc runner.cc wgmma_test.cc
  PROPERTIES LABELS wgmma)
_warpcheck_own_target(wgmma_test)
_warpcheck_use_private_libraries(wgmma_test)
target_include_directories(wgmma_test PRIVATE "${warpcheck_SOURCE_DIR}/tests")
# Only the other two sources have long loops.
set_source_files_properties(runner.cc wgmma_test.cc PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(cases.cc reference.cc PROPERTIES COMPILE_OPTIONS -O1)
