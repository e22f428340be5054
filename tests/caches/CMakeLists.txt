# The model's simulated caches, against closed forms and against a GPU. See README.md.

if(NOT TARGET cutlass_test)
  return()
endif()

# The record is an sm_90 GPU's, so the kernels are built for that alone, and alike in every build
# type. CUTLASS's are the objects of its own tests, since they are slow to compile.
add_executable(cache_recorder recorder.cc corpus/cub.cu corpus/cutlass.cc corpus/gathers.cu
  corpus/rereads.cu corpus/rows.cu corpus/stencils.cu corpus/streams.cu corpus/tiles.cu)
_warpcheck_own_target(cache_recorder)
warpcheck_enable(cache_recorder)
set_target_properties(cache_recorder PROPERTIES CUDA_ARCHITECTURES 90)
target_compile_options(cache_recorder PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-O0> "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0;-DNDEBUG>")
target_include_directories(cache_recorder PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(cache_recorder PRIVATE CUDA::cudart
  "$<FILTER:$<TARGET_OBJECTS:cutlass_test>,INCLUDE,/gemm[.]cu>"
  "$<FILTER:$<TARGET_OBJECTS:cutlass_hopper_test>,INCLUDE,/hopper_gemms[.]cu>")
add_dependencies(cache_recorder cutlass_test cutlass_hopper_test)
