# Makes sites of CUPTI's counts of each machine instruction. It needs neither CUPTI nor a GPU.

_warpcheck_folder(SOURCES counter_corrections.cc instruction_sites.cc sites.cc USES gpu/watch)
