# The parts of `warpcheck run`: starting the program, and holding its Profiles to a baseline.

_warpcheck_folder(
  SOURCES child_process.cc counted_program.cc program_baseline.cc scratch_folder.cc
  USES baseline/checker cli/formats)
target_include_directories(${folder_target} PRIVATE ../../inject)
set_property(SOURCE counted_program.cc PROPERTY COMPILE_DEFINITIONS
  WARPCHECK_LIBRARY="$<TARGET_SONAME_FILE_NAME:warpcheck_measure>"
  WARPCHECK_INJECTED="$<TARGET_FILE_NAME:warpcheck_inject>"
  WARPCHECK_NO_DRIVER="$<TARGET_FILE_NAME:warpcheck_no_driver>")
