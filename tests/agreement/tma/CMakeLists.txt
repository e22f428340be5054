add_library(tma_cases OBJECT cases.cc copy.cu edge_maps.cc observe.cc)
_warpcheck_agreement_target(tma_cases)
target_link_libraries(tma_cases PRIVATE agreement_harness)
set_target_properties(tma_cases PROPERTIES CUDA_ARCHITECTURES 90a)  # For tensormap.replace.

add_executable(tma_record recorder.cc)
_warpcheck_agreement_target(tma_record)
target_link_libraries(tma_record PRIVATE tma_cases agreement_harness)

add_executable(tma_test tma_test.cc)
_warpcheck_agreement_target(tma_test)
target_link_libraries(tma_test PRIVATE tma_cases agreement_harness agreement_main)

_warpcheck_agreement_test(tma agreement tma_test)
set_tests_properties(agreement.tma PROPERTIES
  ENVIRONMENT "WARPCHECK_BACKEND=model;WARPCHECK_ARCH=sm_90")
