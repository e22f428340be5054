# The model's memory instructions against those that nvdisasm lists. See ../README.md.

add_library(machine_code_comparison STATIC comparison.cc disassembly.cc)
_warpcheck_agreement_target(machine_code_comparison)
target_link_libraries(machine_code_comparison PUBLIC agreement_harness)

add_executable(machine_code_compare compare.cc)
_warpcheck_agreement_target(machine_code_compare)
target_link_libraries(machine_code_compare PRIVATE machine_code_comparison)

add_executable(machine_code_test encoding_test.cc harness_test.cc machine_code_test.cc)
_warpcheck_agreement_target(machine_code_test)
target_link_libraries(machine_code_test PRIVATE machine_code_comparison agreement_main)
_warpcheck_agreement_test(machine_code_harness unit machine_code_test "--gtest_filter=-Corpus/*")

add_library(machine_code_sources_for_the_linter OBJECT EXCLUDE_FROM_ALL encodings.cu)
_warpcheck_own_target(machine_code_sources_for_the_linter)

find_program(NVDISASM nvdisasm HINTS "${CUDAToolkit_BIN_DIR}")
set(architectures 75 80 89 90 100 120)
foreach(architecture IN LISTS architectures)
  set(filter "Corpus/*/sm_${architecture}")
  if(NOT WARPCHECK_THOROUGH)
    string(APPEND filter "-Corpus/MachineCode.*")
  endif()
  _warpcheck_agreement_test(machine_code.sm_${architecture} agreement
    machine_code_test "--gtest_filter=${filter}")
  list(APPEND tests agreement.machine_code.sm_${architecture})
endforeach()
set_tests_properties(${tests} PROPERTIES ENVIRONMENT "NVDISASM=${NVDISASM}")

# A sanitizer's build would compile the corpus again only to get the same answer.
if(NOT NVDISASM OR WARPCHECK_SANITIZE OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8)
  set_tests_properties(${tests} PROPERTIES DISABLED ON)
  if(NOT WARPCHECK_SANITIZE)
    message(WARNING "agreement.machine_code is disabled. It needs nvcc 12.8 or later, and nvdisasm "
      "on PATH or named in NVDISASM.")
  endif()
  return()
endif()

# nvcc's front end is the costly part, so sm_89 and sm_120 share their elders' PTX.
set(options
  -gencode=arch=compute_75,code=[compute_75,sm_75]
  -gencode=arch=compute_80,code=[compute_80,sm_80,sm_89]
  -gencode=arch=compute_90,code=[compute_90,sm_90]
  -gencode=arch=compute_100,code=[compute_100,sm_100,sm_120])
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND options "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
set(sources "${CMAKE_CURRENT_SOURCE_DIR}/encodings.cu")
if(WARPCHECK_THOROUGH)
  list(APPEND sources ${kernels})
endif()
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME set)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${set}/${stem}.fatbin")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${set}")
  add_custom_command(OUTPUT "${output}" VERBATIM
    COMMAND "${CMAKE_CUDA_COMPILER}" --fatbin --no-compress -lineinfo -std=c++17 -DNDEBUG -w
      ${options} "-I${warpcheck_SOURCE_DIR}/tests" "${source}" -o "${output}"
    DEPENDS "${source}" ../case.h "${CMAKE_CUDA_COMPILER}")
  list(APPEND fat_binaries "${output}")
endforeach()
add_custom_target(machine_code_corpus DEPENDS ${fat_binaries})
add_dependencies(machine_code_test machine_code_corpus)
