# From a program's embedded PTX to kernels that the machine can run.

_warpcheck_folder(
  SOURCES run_ptxas.cc function_builder.cc kernel_builder.cc linker.cc listing.cc loaded_binary.cc
    program.cc
  USES binary model/isa model/scheduler)
set_property(SOURCE run_ptxas.cc
  PROPERTY COMPILE_DEFINITIONS WARPCHECK_TOOLKIT_PROGRAMS="${CUDAToolkit_BIN_DIR}")
