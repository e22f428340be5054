# Tests that need no GPU, one executable and one folder for each component.

# _warpcheck_unit_test(name SOURCES ... [FOLDERS ...] [LIBRARIES ...])
#
# FOLDERS are those under framework/ whose code it tests. It gets the ones that they use too.
function(_warpcheck_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FOLDERS;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  _warpcheck_test_target(${name})
  _warpcheck_use_private_libraries(${name})
  _warpcheck_link_folders(${name} ${arg_FOLDERS})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit)
endfunction()

# _warpcheck_link_doubles(target source library ...)
#
# Adds a source whose functions take the place of the folders' own. Call it before linking those:
# the linker is told to keep the first definition of each name.
function(_warpcheck_link_doubles target source)
  set(doubles ${target}_doubles)
  add_library(${doubles} OBJECT ${source})
  _warpcheck_test_target(${doubles})
  _warpcheck_use_internals(${doubles})
  target_include_directories(${doubles} PRIVATE $<TARGET_PROPERTY:warpcheck_measure,HEADER_DIRS>)
  target_link_libraries(${doubles} PRIVATE CUDA::toolkit ${ARGN})
  target_link_libraries(${target} PRIVATE ${doubles})
  target_link_options(${target} PRIVATE LINKER:--allow-multiple-definition)
endfunction()

add_subdirectory(api)
add_subdirectory(ptx)
add_subdirectory(machine)
add_subdirectory(memory)
add_subdirectory(binary)
add_subdirectory(baseline)
add_subdirectory(core)
add_subdirectory(fixture)
add_subdirectory(matchers)
add_subdirectory(report)
add_subdirectory(cupti)
add_subdirectory(trace)
if(TARGET warpcheck::benchmark)
  add_subdirectory(benchmark)
endif()
