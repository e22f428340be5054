# The instructions of the Tensor Memory Accelerator (TMA): bulk copies, and tensor maps.

_warpcheck_folder(HOT
  SOURCES box.cc bulk_copy.cc map_edits.cc tensor_copy.cc tensor_map.cc transfer.cc
  USES model/isa/memory)
