# Textures, surfaces and CUDA arrays, against the Programming Guide's formulas and a GPU's record.
# record.h says how to record.

add_executable(textures_test
  api_test.cc counts_test.cc driver_test.cc faults_test.cc guide_test.cc inline_ptx.cu kernels.cu
  record.cc resource.cc values_test.cc)
_warpcheck_agreement_target(textures_test)
target_link_libraries(textures_test PRIVATE agreement_main)

set(need_no_record "Guide.*:Faults.*:Counts.*:Driver.*")
_warpcheck_agreement_test(textures unit textures_test "--gtest_filter=${need_no_record}")
_warpcheck_agreement_test(textures_record agreement textures_test "--gtest_filter=-${need_no_record}")
set_tests_properties(agreement.textures agreement.textures_record PROPERTIES
  ENVIRONMENT "WARPCHECK_BACKEND=model;WARPCHECK_ARCH=sm_90")
