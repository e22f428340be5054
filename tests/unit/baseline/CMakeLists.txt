# A user's test executable, with one source of tests that comes in through two libraries.
foreach(library plain own_folder)
  add_library(baseline_probe_${library} OBJECT probe_library.cc)
  target_compile_definitions(baseline_probe_${library} PRIVATE LIBRARY=${library})
endforeach()
add_executable(baseline_probe probe.cc)
foreach(target baseline_probe baseline_probe_plain baseline_probe_own_folder)
  _warpcheck_test_target(${target})
  target_link_libraries(${target} PRIVATE warpcheck::gtest_main)
endforeach()
target_link_libraries(baseline_probe PRIVATE baseline_probe_plain baseline_probe_own_folder)
warpcheck_enable(baseline_probe)
warpcheck_enable(baseline_probe_plain)
warpcheck_enable(baseline_probe_own_folder EXPECTATIONS [[../it's "odd", #1 @é@]])

_warpcheck_unit_test(baseline_test
  SOURCES buffers_test.cc comparison_test.cc excerpts_test.cc file_test.cc format2_test.cc
    macro_test.cc misplaced_baselines_test.cc released_files_test.cc update_test.cc upgrade_test.cc
  FOLDERS cli/results)
add_dependencies(baseline_test baseline_probe)
