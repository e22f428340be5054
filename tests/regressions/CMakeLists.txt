# The self-test's baseline checks, linked with edited copies of the reference kernels.

find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

file(GLOB kernel_sources CONFIGURE_DEPENDS "${warpcheck_SOURCE_DIR}/kernels/*.cu")
get_target_property(architectures warpcheck_kernels CUDA_ARCHITECTURES)

add_custom_target(regressions DEPENDS selftest)
foreach(variant harmless seeded_0 seeded_1 seeded_2)
  # The edited files are compiled as one, so that the toolkit's headers are parsed once.
  add_custom_command(OUTPUT ${variant}/all.cu DEPENDS edits.py variants.py ${kernel_sources} VERBATIM
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/variants.py" ${variant})
  set(target selftest_${variant})
  add_executable(${target} ${variant}/all.cu)
  target_include_directories(${target} PRIVATE . "${warpcheck_SOURCE_DIR}/kernels")
  target_link_libraries(${target} PRIVATE selftest_every_kernel warpcheck::gtest_main)
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  _warpcheck_test_target(${target})
  warpcheck_enable(${target})
  add_dependencies(regressions ${target})
endforeach()

add_executable(seeded_pipeline pipeline.cu)
target_link_libraries(seeded_pipeline PRIVATE warpcheck::gtest_main)
_warpcheck_test_target(seeded_pipeline)
warpcheck_enable(seeded_pipeline)
add_dependencies(regressions seeded_pipeline)

add_test(NAME SeededPipeline COMMAND Python3::Interpreter -B
  "${CMAKE_CURRENT_SOURCE_DIR}/pipeline.py" $<TARGET_FILE:seeded_pipeline>)
add_test(NAME SeededRegressions COMMAND Python3::Interpreter -B
  "${CMAKE_CURRENT_SOURCE_DIR}/check.py" "${warpcheck_BINARY_DIR}")
set_tests_properties(SeededPipeline SeededRegressions PROPERTIES LABELS selftest)
