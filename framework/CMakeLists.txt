# warpcheck::measure is one shared library with everything that needs no GoogleTest. Being shared,
# it holds one copy of the process's state, and keeps its private dependencies to itself.
add_library(warpcheck_measure SHARED)
add_library(warpcheck::measure ALIAS warpcheck_measure)
set_target_properties(warpcheck_measure PROPERTIES
  EXPORT_NAME measure OUTPUT_NAME warpcheck
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(warpcheck_measure PUBLIC cxx_std_17)
target_link_libraries(warpcheck_measure PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# It exports only what its public headers mark WARPCHECK_API, and the CUDA functions that it stands
# in for. It is never unloaded, since CUPTI's callbacks and the model's threads run its code.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(warpcheck_measure PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
set_target_properties(warpcheck_measure PROPERTIES LINK_DEPENDS "${exports}")

# From the bottom up: a folder may use only those that come before it.
add_subdirectory(core)
add_subdirectory(source)
add_subdirectory(binary)
add_subdirectory(memory/rules)
add_subdirectory(memory/stream)
add_subdirectory(chips)
add_subdirectory(model/ptx)
add_subdirectory(model/analysis)
add_subdirectory(model/code)
add_subdirectory(model/machine)
add_subdirectory(model/scheduler)
add_subdirectory(model/passes)
add_subdirectory(model/texture)
add_subdirectory(model/isa)
add_subdirectory(model/loader)
add_subdirectory(model/device)
add_subdirectory(model/api)
add_subdirectory(model/driver_api)
add_subdirectory(gpu/driver)
add_subdirectory(gpu/cupti)
add_subdirectory(measure)
add_subdirectory(interpose)
add_subdirectory(report)
add_subdirectory(criteria)
add_subdirectory(baseline/files)
add_subdirectory(baseline/comparison)
add_subdirectory(baseline/results)
add_subdirectory(baseline/checker)
add_subdirectory(harness)
_warpcheck_link_folders(warpcheck_measure interpose criteria harness)

add_subdirectory(interpose/optional_driver)
add_subdirectory(fixture)
if(TARGET benchmark::benchmark)
  add_subdirectory(benchmark)
endif()
add_subdirectory(cli)
