cmake_minimum_required(VERSION 3.25)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  if(NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75 90 CACHE STRING "GPU architectures to build kernels for")
  endif()
  if(NOT DEFINED ENV{CMAKE_BUILD_TYPE})
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel")
  endif()
else()
  # Otherwise project() gives our version to a parent that has none.
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    set(CMAKE_PROJECT_VERSION${part} "${CMAKE_PROJECT_VERSION${part}}")
  endforeach()
endif()

project(warpcheck VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Unit tests for how CUDA kernels use memory")

set(tests_by_default ${PROJECT_IS_TOP_LEVEL})
if(DEFINED BUILD_TESTING AND NOT BUILD_TESTING)
  set(tests_by_default OFF)  # CMake's own switch, which packagers set for every project.
endif()
option(WARPCHECK_BUILD_TESTS "Build warpcheck's own tests and examples" ${tests_by_default})
option(WARPCHECK_INSTALL "Generate warpcheck's install rules" ${PROJECT_IS_TOP_LEVEL})
option(WARPCHECK_FETCH_DEPENDENCIES "Download a pinned version of each missing library" OFF)
option(WARPCHECK_THOROUGH "Add the tests that take too long for every change" OFF)
option(WARPCHECK_WERROR "Treat warnings in warpcheck's code as errors" OFF)
set(WARPCHECK_SANITIZE "" CACHE STRING "Sanitizers for warpcheck's libraries: address;undefined")

# Only the reference kernels need the CUDA language. Enabling it would choose a parent's
# architectures for it.
if(PROJECT_IS_TOP_LEVEL OR WARPCHECK_BUILD_TESTS)
  enable_language(CUDA)
endif()

include(cmake/Dependencies.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
endif()
include(cmake/Targets.cmake)
include(cmake/Folders.cmake)
include(cmake/WarpcheckTesting.cmake)

add_subdirectory(framework)
add_subdirectory(matchers)
if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(kernels)
endif()

if(WARPCHECK_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()
if(WARPCHECK_INSTALL)
  include(cmake/Install.cmake)
endif()

if(WARPCHECK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples/demo)
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
elseif(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples/demo EXCLUDE_FROM_ALL)
endif()
