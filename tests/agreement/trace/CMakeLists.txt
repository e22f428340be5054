# The trace backend against the other two. It needs a GPU, so tests/stress/on_gpu.sh runs it.

add_executable(trace_agreement trace_agreement.cc)
_warpcheck_agreement_target(trace_agreement)
target_link_libraries(trace_agreement PRIVATE
  agreement_kernels agreement_hopper_kernels agreement_harness selftest_workloads)
