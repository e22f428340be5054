# What any backend on a GPU needs, and can have from NVIDIA's driver alone: devices, launches,
# graphs, loaded cubins with their source lines, and an empty L2. It includes nothing of CUPTI.

_warpcheck_folder(
  SOURCES cache_scrubber.cc counter_permission.cc device.cc driver.cc embedded_ptx.cc
    function_table.cc graph_contents.cc installed_gpus.cc launches.cc loaded_cubin.cc
    stack_finder.cc unmarked_lines.cc
  USES binary model/ptx)
