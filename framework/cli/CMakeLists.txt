# The warpcheck command. Its folders are not part of the library.

add_subdirectory(formats)
add_subdirectory(results)
add_subdirectory(run)
add_subdirectory(commands)

add_executable(warpcheck_cli main.cc)
add_executable(warpcheck::cli ALIAS warpcheck_cli)
_warpcheck_own_target(warpcheck_cli)
_warpcheck_use_private_libraries(warpcheck_cli)
set_target_properties(warpcheck_cli PROPERTIES
  EXPORT_NAME cli OUTPUT_NAME warpcheck RUNTIME_OUTPUT_DIRECTORY "${warpcheck_BINARY_DIR}/bin")
# It uses private names, so it links the folders' code and not libwarpcheck.so. Most of the model is
# of no use to it, and the linker leaves that out.
_warpcheck_link_folders(warpcheck_cli cli/commands)
target_link_libraries(warpcheck_cli PRIVATE CLI11::CLI11 Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(warpcheck_cli PRIVATE LINKER:--gc-sections)
# `warpcheck run` looks along the run path for the libraries that it loads into a program.
set(injected warpcheck_measure warpcheck_inject warpcheck_no_driver)
add_dependencies(warpcheck_cli ${injected})
list(TRANSFORM injected REPLACE ".+" "$<TARGET_FILE_DIR:\\0>")
set_property(TARGET warpcheck_cli APPEND PROPERTY BUILD_RPATH ${injected})
# The library does the heavy work, so optimising these would only slow the build.
foreach(target warpcheck_cli warpcheck.cli.commands warpcheck.cli.results warpcheck.cli.run)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
