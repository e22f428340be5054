include(GoogleTest)

# An option for nvcc alone must be wrapped in $<COMPILE_LANGUAGE:CUDA> here, since warpcheck_enable
# then adds a C++ source to each executable.
set(_warpcheck_in_own_tests ON)

# Compiles a test's host code as quickly as it can be: unoptimised, and with the C++ sources as one
# translation unit, so that gMock is parsed once. Device code is optimised as usual.
function(_warpcheck_test_target target)
  _warpcheck_own_target(${target})
  _warpcheck_compile_together(${target})
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-O0> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)
  target_include_directories(${target} PRIVATE "${warpcheck_SOURCE_DIR}/tests")
  target_compile_definitions(${target} PRIVATE WARPCHECK_TESTS_DIR="${warpcheck_SOURCE_DIR}/tests")
endfunction()

# libwarpcheck.so exports no private name. So a test that uses one links the code itself, in one of
# two ways, and never loads the library as well: the two would each have their own state.
#
# - A test of some folders alone calls _warpcheck_link_folders.
# - A program that also calls Measure or launches kernels calls _warpcheck_embed_library.

# Lets a target include any private header, by its path under framework/.
function(_warpcheck_use_internals target)
  target_include_directories(${target} PRIVATE "${warpcheck_SOURCE_DIR}/framework")
  _warpcheck_use_private_libraries(${target})
endfunction()

# Links all the code of libwarpcheck.so into an executable, the stand-ins for CUDA included. The
# library may stay on the link line, where warpcheck::warpcheck puts it. It has nothing left to
# offer, so the linker drops it, and the test LibraryBoundary checks that it did.
function(_warpcheck_embed_library target)
  get_target_property(code warpcheck_measure LINK_LIBRARIES)
  target_link_libraries(${target} PRIVATE ${code})
  target_link_options(${target} PRIVATE "$<HOST_LINK:LINKER:--as-needed>")
  _warpcheck_use_private_libraries(${target})
  get_target_property(is_optional ${target} EXCLUDE_FROM_ALL)
  if(NOT is_optional)
    set_property(TARGET warpcheck_measure APPEND
      PROPERTY WARPCHECK_EMBEDDERS "$<TARGET_FILE:${target}>")
  endif()
endfunction()

add_subdirectory(buffers)
add_subdirectory(clusters)
add_subdirectory(driver)
add_subdirectory(lanes)
add_subdirectory(model)
add_subdirectory(programs)
add_subdirectory(reports)
add_subdirectory(selftest)
add_subdirectory(variants)
# Those run the model's threads in every way, which is all that ThreadSanitizer is there for.
if(WARPCHECK_SANITIZE STREQUAL "thread")
  return()
endif()
add_subdirectory(adoption)
add_subdirectory(agreement)
add_subdirectory(cutlass)
add_subdirectory(caches)
if(WARPCHECK_THOROUGH OR NOT WARPCHECK_SANITIZE)
  add_subdirectory(cli)
endif()
add_subdirectory(consumer)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(guards)
add_subdirectory(perf)
add_subdirectory(regressions)
add_subdirectory(stress)
add_subdirectory(unit)
add_subdirectory(wgmma)
