# The backend that counts on a GPU with CUPTI. Nothing else includes CUPTI's headers.

_warpcheck_folder(
  SOURCES chip_counters.cc copy_calls.cc counter_lock.cc diagnosis.cc gpu_backend.cc gpu_context.cc
    graph_twins.cc instruction_counter.cc instruction_runs.cc library.cc open_run.cc
    range_profiler.cc watcher.cc
  USES gpu/records
  LIBRARIES CUPTI::headers)
set_property(SOURCE library.cc
  PROPERTY COMPILE_DEFINITIONS WARPCHECK_CUPTI_LIBRARY="${CUPTI_LIBRARY}")
