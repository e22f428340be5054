# The warpcheck command, run as a user runs it, on results that the model has just made.

add_executable(cli_sample sample.cc)
_warpcheck_test_target(cli_sample)
target_link_libraries(cli_sample PRIVATE warpcheck::gtest_main selftest_workloads)
warpcheck_enable(cli_sample)

add_executable(cli_scripted scripted.cc)
_warpcheck_test_target(cli_scripted)
target_link_libraries(cli_scripted PRIVATE warpcheck::gtest_main warpcheck::kernels)
warpcheck_enable(cli_scripted)

add_library(fake_nvidia MODULE fake_nvidia.cc fake_nvidia_defaults.cc)
_warpcheck_own_target(fake_nvidia)
_warpcheck_link_folders(fake_nvidia gpu/cupti)
set_target_properties(fake_nvidia PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY fake_nvidia)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_program(CHROMIUM NAMES chromium chromium-browser google-chrome)
find_program(ACTIONLINT actionlint)
set(python "${CMAKE_COMMAND}" -E env
  "CLI=$<TARGET_FILE:warpcheck_cli>" "SAMPLE=$<TARGET_FILE:cli_sample>"
  "SCRIPTED=$<TARGET_FILE:cli_scripted>" "WITH_ADDRESSES=$<TARGET_FILE:buffers_test>"
  "HAS_TRACE=$<BOOL:${SanitizerAPI_FOUND}>"
  "FAKE_NVIDIA=$<TARGET_FILE:fake_nvidia>" "CHROMIUM=${CHROMIUM}" "ACTIONLINT=${ACTIONLINT}"
  "${Python3_EXECUTABLE}" -B)

# _warpcheck_cli_test(name script [variable that names a program it needs])
function(_warpcheck_cli_test name script)
  add_test(NAME Cli.${name} COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(Cli.${name} PROPERTIES LABELS cli)
  if(ARGC GREATER 2 AND NOT ${ARGV2})
    message(WARNING "Cli.${name} is disabled until its program is on PATH, or named in ${ARGV2}.")
    set_tests_properties(Cli.${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

_warpcheck_cli_test(Accept accept_test.py)
_warpcheck_cli_test(Annotations annotations_test.py)
_warpcheck_cli_test(Buffers buffers_test.py)
_warpcheck_cli_test(CiRecipes ci_recipes_test.py ACTIONLINT)
_warpcheck_cli_test(Coverage coverage_test.py)
_warpcheck_cli_test(Diff diff_test.py)
_warpcheck_cli_test(Html html_test.py CHROMIUM)
_warpcheck_cli_test(LaterVersions later_versions_test.py)
_warpcheck_cli_test(Machine machine_test.py)
_warpcheck_cli_test(Prune prune_test.py)
_warpcheck_cli_test(Report report_test.py)

add_custom_target(report_picture COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/make_picture.py"
  DEPENDS warpcheck_cli cli_sample VERBATIM)
