# The model against what a GPU did with the same kernels. See README.md.

# The records are an sm_90 GPU's, so the kernels are built for that alone, and alike in every build
# type.
function(_warpcheck_agreement_target target)
  _warpcheck_test_target(${target})
  _warpcheck_use_internals(${target})
  warpcheck_enable(${target})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    _warpcheck_embed_library(${target})
  endif()
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 90)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-DNDEBUG>)
  target_compile_definitions(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:WARPCHECK_SOURCE_DIR="${warpcheck_SOURCE_DIR}">
    $<$<COMPILE_LANGUAGE:CXX>:WARPCHECK_NVCC_VERSION="${CMAKE_CUDA_COMPILER_VERSION}">)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endfunction()

# Adds agreement.NAME. A GoogleTest filter that selects nothing fails it. If the program skips a
# test and fails none, it ends with status 77, so that CTest's summary lists it as not run.
function(_warpcheck_agreement_test name label)
  add_test(NAME agreement.${name} COMMAND ${ARGN})
  set_tests_properties(agreement.${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77
    FAIL_REGULAR_EXPRESSION " 0 tests from 0 test")
endfunction()

add_library(agreement_harness STATIC case.cc checksum.cc comparison.cc record.cc recording.cc)
_warpcheck_agreement_target(agreement_harness)
target_link_libraries(agreement_harness PUBLIC warpcheck::measure CUDA::cudart)

file(GLOB kernels CONFIGURE_DEPENDS kernels/tuning/*.cu kernels/held_out/*.cu)
add_library(agreement_kernels OBJECT ${kernels})
_warpcheck_agreement_target(agreement_kernels)

# These need Hopper's own instructions. The model has no bank_reads for them, and no other
# architecture has their machine code.
file(GLOB hopper_kernels CONFIGURE_DEPENDS kernels/hopper/*.cu)
add_library(agreement_hopper_kernels OBJECT ${hopper_kernels})
_warpcheck_agreement_target(agreement_hopper_kernels)
set_target_properties(agreement_hopper_kernels PROPERTIES CUDA_ARCHITECTURES 90a)

add_executable(agreement_record recorder.cc)
_warpcheck_agreement_target(agreement_record)
target_link_libraries(agreement_record PRIVATE
  agreement_kernels agreement_hopper_kernels agreement_harness)

add_executable(agreement_bank_reads bank_reads.cc)
_warpcheck_agreement_target(agreement_bank_reads)
target_link_libraries(agreement_bank_reads PRIVATE agreement_kernels agreement_harness)

add_library(agreement_main OBJECT main.cc)
_warpcheck_agreement_target(agreement_main)
target_link_libraries(agreement_main PUBLIC warpcheck::warpcheck)

add_executable(agreement_test agreement_test.cc harness_test.cc)
_warpcheck_agreement_target(agreement_test)
target_link_libraries(agreement_test PRIVATE
  agreement_kernels agreement_hopper_kernels agreement_harness agreement_main)

_warpcheck_agreement_test(harness unit agreement_test "--gtest_filter=-Corpus/*:Agreement.*")
_warpcheck_agreement_test(kernels agreement agreement_test "--gtest_filter=Corpus/*:Agreement.*")
_warpcheck_agreement_test(bank_reads agreement
  agreement_bank_reads compare "${CMAKE_CURRENT_SOURCE_DIR}/records/bank_reads.txt")
# The multiprocessors are those of the GPU that made the records. Each case checks that they are.
set_tests_properties(agreement.kernels agreement.bank_reads PROPERTIES
  ENVIRONMENT "WARPCHECK_BACKEND=model;WARPCHECK_ARCH=sm_90;WARPCHECK_SM_COUNT=132")

add_subdirectory(arithmetic)
add_subdirectory(machine_code)
add_subdirectory(tma)
add_subdirectory(textures)
add_subdirectory(trace)
