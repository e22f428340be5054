# The texture unit: which texels a lookup reads, and what it makes of them. Start with texture.h.

_warpcheck_folder(HOT
  SOURCES channels.cc filtering.cc footprint.cc texture_table.cc
  USES core)
