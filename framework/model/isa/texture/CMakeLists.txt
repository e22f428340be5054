# Instructions on textures and surfaces.

_warpcheck_folder(HOT
  SOURCES objects.cc surface.cc texture.cc
  USES model/isa/memory model/texture)
