_warpcheck_unit_test(matchers_test
  SOURCES assertions_test.cc copy_conflicts_test.cc footprints_test.cc matchers_test.cc nvcc_test.cu
  LIBRARIES warpcheck::warpcheck)
set_target_properties(matchers_test PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_ARCHITECTURES 75)

# Each public header compiles alone, as C++17, with only what a user's target is given.
set(sources)
foreach(target warpcheck_measure warpcheck)
  get_target_property(headers ${target} HEADER_SET)
  foreach(header IN LISTS headers)
    string(REGEX REPLACE ".*/include/warpcheck/" "" name "${header}")
    file(CONFIGURE OUTPUT "alone/${name}.cc" CONTENT "#include <warpcheck/${name}>\n")
    list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/alone/${name}.cc")
  endforeach()
endforeach()
add_library(public_headers_alone OBJECT ${sources})
_warpcheck_own_target(public_headers_alone)
set_target_properties(public_headers_alone PROPERTIES CXX_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(public_headers_alone PRIVATE -O0 -Wpedantic -Wconversion)
target_link_libraries(public_headers_alone PRIVATE warpcheck::warpcheck)
