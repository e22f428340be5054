# Everything that warpcheck is built against. A target that a parent project has is used as it is.

include(FetchContent)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "warpcheck needs GCC 12 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Install g++-12, and configure an empty build folder with CXX=g++-12.")
endif()

find_package(CUDAToolkit 12.6 REQUIRED)
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
find_package(CUPTI REQUIRED)
find_package(SanitizerAPI)
find_package(Threads REQUIRED)

# _warpcheck_require(package oldest_version target APT name CONDA name GIT repository tag
#                    [HEADER_ONLY [definition]] [OPTIONS name ... set to OFF])
#
# Finds a library, or fetches it, or adds it to the missing_* lists.
function(_warpcheck_require package oldest_version target)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "APT;CONDA" "GIT;HEADER_ONLY;OPTIONS")
  if(NOT TARGET ${target})
    find_package(${package} ${oldest_version} CONFIG QUIET)
    set(${package}_VERSION "${${package}_VERSION}" PARENT_SCOPE)
  endif()
  if(TARGET ${target})
    return()
  endif()
  if(NOT WARPCHECK_FETCH_DEPENDENCIES)
    list(APPEND missing_libraries "${package} ${oldest_version}+")
    list(APPEND missing_apt ${arg_APT})
    list(APPEND missing_conda ${arg_CONDA})
    return(PROPAGATE missing_libraries missing_apt missing_conda)
  endif()

  list(POP_FRONT arg_GIT repository tag)
  message(STATUS "warpcheck: fetching ${package} ${tag}")
  set(name warpcheck_${package})
  string(TOLOWER ${name} name)
  set(source GIT_REPOSITORY "https://github.com/${repository}.git" GIT_TAG ${tag} GIT_SHALLOW ON)
  if(DEFINED arg_HEADER_ONLY OR "HEADER_ONLY" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    # include/ has no CMakeLists.txt, so the library adds no option or target to the parent's.
    FetchContent_Declare(${name} ${source} GIT_SUBMODULES "" SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(${name})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE "${${name}_SOURCE_DIR}/include")
    target_compile_definitions(${target} INTERFACE ${arg_HEADER_ONLY})
  else()
    foreach(option IN LISTS arg_OPTIONS)
      set(${option} OFF)
    endforeach()
    # What users link is installed with warpcheck, or not at all.
    set(INSTALL_GTEST ${WARPCHECK_INSTALL})
    set(BENCHMARK_ENABLE_INSTALL ${WARPCHECK_INSTALL})
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    FetchContent_Declare(${name} ${source} SYSTEM)
    FetchContent_MakeAvailable(${name})
  endif()
endfunction()

# A second GoogleTest in one executable would register tests that its main never runs.
if(TARGET GTest::gtest AND NOT TARGET GTest::gmock)
  message(FATAL_ERROR "warpcheck needs gMock, and this project's GoogleTest has none. Build "
    "GoogleTest 1.12 or later with BUILD_GMOCK=ON, or install it (apt: libgmock-dev).")
endif()

foreach(list missing_libraries missing_apt missing_conda)
  set(${list} "")
endforeach()
_warpcheck_require(fmt 8 fmt::fmt APT libfmt-dev CONDA fmt
  GIT fmtlib/fmt 11.2.0 HEADER_ONLY FMT_HEADER_ONLY=1)
_warpcheck_require(nlohmann_json 3.10 nlohmann_json::nlohmann_json
  APT nlohmann-json3-dev CONDA nlohmann_json GIT nlohmann/json v3.11.3 HEADER_ONLY)
_warpcheck_require(tomlplusplus 3.3 tomlplusplus::tomlplusplus
  APT libtomlplusplus-dev CONDA tomlplusplus GIT marzer/tomlplusplus v3.4.0 HEADER_ONLY)
_warpcheck_require(CLI11 2.1 CLI11::CLI11 APT libcli11-dev CONDA cli11
  GIT CLIUtils/CLI11 v2.4.2 HEADER_ONLY)
_warpcheck_require(GTest 1.12 GTest::gmock APT libgmock-dev CONDA gmock
  GIT google/googletest v1.17.0)
if(WARPCHECK_BUILD_TESTS OR WARPCHECK_FETCH_DEPENDENCIES)
  _warpcheck_require(benchmark 1.7 benchmark::benchmark APT libbenchmark-dev CONDA benchmark
    GIT google/benchmark v1.9.4 OPTIONS BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_WERROR)
elseif(NOT TARGET benchmark::benchmark)
  find_package(benchmark 1.7 CONFIG QUIET)
endif()

if(missing_libraries)
  list(JOIN missing_libraries ", " libraries)
  list(JOIN missing_apt " " apt)
  list(JOIN missing_conda " " conda)
  # ./dev reads the apt-get line.
  message(FATAL_ERROR "warpcheck could not find: ${libraries}. Do one of these:\n"
    "  sudo apt-get install ${apt}\n"
    "  conda install -c conda-forge ${conda}\n"
    "  cmake -DWARPCHECK_FETCH_DEPENDENCIES=ON ...")
endif()
