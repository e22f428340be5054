# Benchmarks. They are built so that they keep compiling, but no test depends on their times.

add_executable(baseline_files baseline_files.cc)
_warpcheck_own_target(baseline_files)
_warpcheck_use_private_libraries(baseline_files)
_warpcheck_link_folders(baseline_files baseline/checker)

add_executable(footprint_cost footprint_cost.cc)
_warpcheck_own_target(footprint_cost)
target_include_directories(footprint_cost PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(footprint_cost PRIVATE warpcheck::kernels)
warpcheck_enable(footprint_cost)

add_executable(repeat_kernel repeat_kernel.cc)
_warpcheck_own_target(repeat_kernel)
target_include_directories(repeat_kernel PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(repeat_kernel PRIVATE warpcheck::kernels)
warpcheck_enable(repeat_kernel)

add_executable(many_launches many_launches.cc)
_warpcheck_own_target(many_launches)
target_include_directories(many_launches PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(many_launches PRIVATE warpcheck::kernels)
warpcheck_enable(many_launches)

add_executable(versus_event_loop versus_event_loop.cc)
_warpcheck_own_target(versus_event_loop)
target_include_directories(versus_event_loop PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(versus_event_loop PRIVATE warpcheck::benchmark warpcheck::kernels)
warpcheck_enable(versus_event_loop)

add_executable(model_speed model_speed.cc model_speed_kernels.cu)
_warpcheck_own_target(model_speed)
_warpcheck_use_private_libraries(model_speed)
target_compile_options(model_speed PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O2>)
target_include_directories(model_speed PRIVATE "${warpcheck_SOURCE_DIR}/tests")
target_link_libraries(model_speed PRIVATE CUDA::cudart)
warpcheck_enable(model_speed)
