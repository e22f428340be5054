# The backend that counts on a GPU with CUPTI. Nothing else calls CUPTI.

_warpcheck_folder(
  SOURCES chip_counters.cc counted_parts.cc counter_lock.cc diagnosis.cc gpu_backend.cc
    gpu_context.cc instruction_counter.cc instruction_runs.cc library.cc range_profiler.cc
    subscription.cc
  USES gpu/records
  LIBRARIES CUPTI::headers)
set_property(SOURCE library.cc
  PROPERTY COMPILE_DEFINITIONS WARPCHECK_CUPTI_LIBRARY="${CUPTI_LIBRARY}")
