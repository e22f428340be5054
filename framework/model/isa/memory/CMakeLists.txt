# Instructions that touch memory, or work on addresses.

_warpcheck_folder(HOT
  SOURCES async.cc atomic.cc atomic_update.cc launch_control.cc load_store.cc mbarrier.cc memory.cc
    move.cc
  USES model/isa/arithmetic)
