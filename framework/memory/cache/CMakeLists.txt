# What depends on the addresses of many requests: footprints, and the traffic on named buffers.

_warpcheck_folder(HOT
  SOURCES buffer_map.cc footprint_receiver.cc footprints.cc pattern_extent.cc sector_set.cc
  USES memory/stream)
