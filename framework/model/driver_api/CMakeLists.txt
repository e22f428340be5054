# The model's implementation of the driver API, and of the runtime's libraries, which are the
# driver's under other names. Most of it hands the work on to model/api.

_warpcheck_folder(
  SOURCES context_calls.cc device_calls.cc function_calls.cc graph_calls.cc images.cc jit_options.cc
    link_calls.cc memory_calls.cc module_calls.cc modules.cc stream_calls.cc table.cc
    texture_calls.cc transfer_calls.cc
  USES model/api)
