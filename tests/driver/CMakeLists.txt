# Programs that use the driver API, and code that is compiled at run time. They link the driver, and
# still start on a machine with none.

if(NOT TARGET CUDA::cuda_driver)
  message(STATUS "warpcheck: the toolkit has no stub of the driver, so its tests are left out")
  return()
endif()

function(_warpcheck_driver_target target)
  _warpcheck_test_target(${target})
  target_compile_definitions(${target} PRIVATE SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# A shared library that needs the driver itself.
add_library(driver_library SHARED library.cc)
target_link_libraries(driver_library PRIVATE CUDA::cuda_driver)
_warpcheck_driver_target(driver_library)

warpcheck_add_test(driver_test
  SOURCES api_test.cc link_order_test.cc modules_test.cc triton_test.cc
  LIBRARIES CUDA::cuda_driver driver_library ${CMAKE_DL_LIBS} PROPERTIES LABELS programs)
_warpcheck_driver_target(driver_test)
# Some distributions' compilers keep every library, and others drop those that are not needed.
target_link_options(driver_test PRIVATE LINKER:--no-as-needed)

# gather.cu in each of the forms that a program can load from a file.
set(nvcc "${CMAKE_CUDA_COMPILER}" -arch=sm_75 -lineinfo --no-compress)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
foreach(format ptx fatbin cubin)
  add_custom_command(OUTPUT gather.${format} DEPENDS gather.cu VERBATIM
    COMMAND ${nvcc} --${format} "${CMAKE_CURRENT_SOURCE_DIR}/gather.cu" -o gather.${format})
  target_sources(driver_test PRIVATE gather.${format})
endforeach()
add_library(driver_sources_for_the_linter OBJECT EXCLUDE_FROM_ALL gather.cu)
_warpcheck_own_target(driver_sources_for_the_linter)

if(TARGET CUDA::nvrtc)
  target_sources(driver_test PRIVATE nvrtc_test.cc)
  target_link_libraries(driver_test PRIVATE CUDA::nvrtc)
else()
  message(STATUS "warpcheck: NVRTC was not found, so its tests are left out")
endif()
