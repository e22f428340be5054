# The backend that counts on a GPU through the Compute Sanitizer API. Nothing else includes its
# headers.

if(NOT SanitizerAPI_FOUND)
  _warpcheck_folder(SOURCES not_built.cc USES core)
  return()
endif()

_warpcheck_folder(
  SOURCES device_tables.cc kernel_code.cc library.cc patch_image.cc patcher.cc program_memory.cc
    subscription.cc tally.cc trace_backend.cc tracer.cc
  USES gpu/watch memory/cache
  LIBRARIES SanitizerAPI::headers)
target_compile_definitions(${folder_target}
  PRIVATE WARPCHECK_SANITIZER_LIBRARY="${SanitizerAPI_LIBRARY}")

# conda-forge's toolkit has a link to nvcc, by way of which nvcc finds none of its own files.
file(REAL_PATH "${CUDAToolkit_NVCC_EXECUTABLE}" nvcc)

# The patches have machine code for each family of GPUs that this nvcc knows, all from one PTX.
execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "sm_(75|[89]0|1[0-9]0)\n" families "${known}")
list(TRANSFORM families STRIP)
if(WARPCHECK_SANITIZE)
  set(families sm_90)  # Such a build is for the host's code, and each family takes seconds.
endif()
list(JOIN families "," families)
set(options -std=c++20 --expt-relaxed-constexpr --fatbin --compile-as-tools-patch
  "-gencode=arch=compute_75,code=[${families},compute_75]")
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND options "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # nvcc needs it only for its headers and its preprocessor, and no host code comes of this file.
  list(APPEND options "-ccbin=${CMAKE_CXX_COMPILER}" --allow-unsupported-compiler)
endif()
if(WARPCHECK_WERROR)
  list(APPEND options --Werror=all-warnings)
endif()

set(image "${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin")
# With a DEPFILE, CMake would write a broken makefile for a build folder whose name has a space.
set(framework "${warpcheck_SOURCE_DIR}/framework")
file(GLOB sources patches/* "${framework}/memory/rules/*.h"
  "${framework}/core/integers.h" "${framework}/core/include/warpcheck/site.h")
add_custom_command(OUTPUT "${image}" DEPENDS ${sources}
  COMMAND "${nvcc}" ${options} -o "${image}"
    "-I${framework}" "-I${framework}/core/include"
    -isystem "${SanitizerAPI_INCLUDE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/patches/patches.cu"
  COMMENT "Compiling the trace backend's patches" VERBATIM)
set_source_files_properties(patch_image.cc PROPERTIES OBJECT_DEPENDS "${image}"
  COMPILE_DEFINITIONS WARPCHECK_PATCH_IMAGE="${image}" COMPILE_OPTIONS -fno-lto)
