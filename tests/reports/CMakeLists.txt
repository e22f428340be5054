# What failures say of real kernels: the lines that they lead with, and cures that are then applied.

warpcheck_add_test(reports_test SOURCES cures_test.cc kernels.cu libraries_test.cc
  PROPERTIES LABELS programs)
_warpcheck_test_target(reports_test)
target_compile_definitions(reports_test PRIVATE WARPCHECK_REPORTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(reports_test PRIVATE named)

# The two ways in which a build makes a folder a library's.
target_include_directories(reports_test SYSTEM PRIVATE system)
warpcheck_library_folders(named)

find_package(Python3 3.9 COMPONENTS Interpreter)
function(_warpcheck_baseline_cure name cure)
  add_test(NAME BaselineCures.${name}IsCured
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/baseline_cures.py"
      $<TARGET_FILE:reports_test> BaselineCures.DISABLED_${name} "${cure}")
  set_tests_properties(BaselineCures.${name}IsCured PROPERTIES LABELS programs)
endfunction()
if(Python3_FOUND)
  _warpcheck_baseline_cure(VectorWidth "a struct declared alignas(16)")
  _warpcheck_baseline_cure(SecondRead "declare the pointers __restrict__")
endif()
