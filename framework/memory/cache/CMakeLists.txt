# What depends on the addresses of many requests: footprints, the traffic on named buffers, and the
# simulation of the caches.

_warpcheck_folder(HOT
  SOURCES buffer_map.cc footprint_receiver.cc footprints.cc pattern_extent.cc sector_set.cc
    access_tracer.cc cache_hierarchy.cc block_replay.cc cache_simulation.cc
  USES chips memory/stream)
