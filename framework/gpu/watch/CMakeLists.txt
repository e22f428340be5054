# Follows what a program launches and copies, for either backend on a GPU. Of CUPTI's headers it
# takes only the structs of the driver's arguments, which the Sanitizer API lays out alike.

_warpcheck_folder(
  SOURCES copy_calls.cc driver_call.cc graph_twins.cc launched_kernels.cc open_run.cc watcher.cc
  USES gpu/driver
  LIBRARIES CUPTI::headers)
