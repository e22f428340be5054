# The instructions of the Tensor Memory Accelerator (TMA): bulk copies, and tensor maps.

_warpcheck_folder(HOT
  SOURCES bulk_copy.cc
  USES model/isa/memory)
