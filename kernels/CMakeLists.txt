add_library(warpcheck_kernels STATIC
  async_copy.cu
  banks.cu
  copy.cu
  gather.cu
  histogram.cu
  local_memory.cu
  lookup.cu
  matmul.cu
  matrix_fragments.cu
  particles.cu
  reduction.cu
  reread.cu
  scatter_add.cu
  tma_copy.cu
  tma_matmul.cu
  transpose.cu)
add_library(warpcheck::kernels ALIAS warpcheck_kernels)
_warpcheck_own_target(warpcheck_kernels)
_warpcheck_public_headers(warpcheck_kernels)
set_target_properties(warpcheck_kernels PROPERTIES EXPORT_NAME kernels)
target_compile_features(warpcheck_kernels PUBLIC cxx_std_17)
target_link_libraries(warpcheck_kernels PUBLIC CUDA::toolkit)
warpcheck_enable(warpcheck_kernels)

# The model runs PTX, which "90-real" and "native" would leave out.
get_target_property(architectures warpcheck_kernels CUDA_ARCHITECTURES)
if(architectures STREQUAL "native")
  set(architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
endif()
if(architectures MATCHES "-real")
  list(TRANSFORM architectures REPLACE "-(real|virtual)$" "")
  list(REMOVE_DUPLICATES architectures)
  set_target_properties(warpcheck_kernels PROPERTIES CUDA_ARCHITECTURES "${architectures}")
endif()

# A build for "75;90" would leave the architectures in between without cp.async.
if(architectures MATCHES "(^|;)(8[1-9]|9[0-9]|1[0-9][0-9])")
  set_source_files_properties(async_copy.cu PROPERTIES
    COMPILE_OPTIONS --generate-code=arch=compute_80,code=compute_80)
endif()

# wgmma exists only in sm_90a, which an sm_90 GPU takes in preference to sm_90.
if(architectures MATCHES "(^|;)(90(-virtual)?|all|all-major)(;|$)" AND NOT architectures MATCHES "90a")
  set_source_files_properties(tma_matmul.cu PROPERTIES COMPILE_OPTIONS
    "--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]")
endif()

if(NOT PROJECT_IS_TOP_LEVEL AND NOT WARPCHECK_INSTALL)
  set_target_properties(warpcheck_kernels PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
