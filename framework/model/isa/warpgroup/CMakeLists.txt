# wgmma: Hopper's matrix products, which four warps carry out together.

_warpcheck_folder(HOT
  SOURCES descriptor.cc wgmma.cc
  USES model/isa/memory)
