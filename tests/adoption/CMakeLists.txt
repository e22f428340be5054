# WARPCHECK_GUARD and `warpcheck run`, on tests and programs that know nothing of warpcheck.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# _warpcheck_adoption_test(name script [variable=value ...])
function(_warpcheck_adoption_test name script)
  add_test(NAME Adoption.${name}
    COMMAND "${CMAKE_COMMAND}" -E env "CLI=$<TARGET_FILE:warpcheck_cli>" ${ARGN}
      "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(Adoption.${name} PROPERTIES LABELS cli)
endfunction()

add_library(adoption_kernels OBJECT kernels.cu)
warpcheck_enable(adoption_kernels)
_warpcheck_test_target(adoption_kernels)

add_executable(adoption_tests tests.cc)
target_link_libraries(adoption_tests PRIVATE adoption_kernels GTest::gtest_main)
warpcheck_enable(adoption_tests)
_warpcheck_test_target(adoption_tests)
_warpcheck_adoption_test(Guard guard_test.py "TESTS=$<TARGET_FILE:adoption_tests>")

find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT NVTX_INCLUDE_DIR)
  message(STATUS "warpcheck: the toolkit has no NVTX, so the tests of `warpcheck run` are left out")
  return()
endif()

add_library(adoption_main OBJECT program.cc)
target_link_libraries(adoption_main PUBLIC CUDA::toolkit Threads::Threads ${CMAKE_DL_LIBS})
_warpcheck_test_target(adoption_main)
add_library(adoption_compressed_kernels OBJECT kernels.cu)
target_compile_options(adoption_compressed_kernels PRIVATE -Xfatbin=-compress-all)
_warpcheck_test_target(adoption_compressed_kernels)

# One program that the model can run, and two that it cannot.
set(shared adoption_kernels CUDA::cudart)
set(static adoption_kernels CUDA::cudart_static)
set(compressed adoption_compressed_kernels CUDA::cudart)
if(TARGET CUDA::cuda_driver)
  # It needs the driver, and must still start on a machine that has none.
  list(APPEND shared -Wl,--push-state,--no-as-needed CUDA::cuda_driver -Wl,--pop-state)
endif()
set(programs "")
foreach(variant shared static compressed)
  set(program adoption_${variant}_program)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE adoption_main ${${variant}})
  set_target_properties(${program} PROPERTIES CUDA_RUNTIME_LIBRARY None)
  string(TOUPPER ${variant}_program variable)
  list(APPEND programs "${variable}=$<TARGET_FILE:${program}>")
endforeach()

add_library(adoption_eager_library SHARED eager_library.cu)
target_compile_options(adoption_eager_library PRIVATE --no-compress)
set_target_properties(adoption_eager_library PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
_warpcheck_test_target(adoption_eager_library)
add_executable(adoption_eager_program)
target_link_libraries(adoption_eager_program PRIVATE adoption_main adoption_kernels CUDA::cudart
  -Wl,--push-state,--no-as-needed adoption_eager_library -Wl,--pop-state)
set_target_properties(adoption_eager_program PROPERTIES CUDA_RUNTIME_LIBRARY None)

_warpcheck_adoption_test(Run run_test.py ${programs}
  "EAGER_PROGRAM=$<TARGET_FILE:adoption_eager_program>")
