# The stream of a kernel's requests, and the receiver that prices it into sites.

_warpcheck_folder(HOT
  SOURCES copy_shapes.cc site_cost.cc site_pricer.cc
  USES memory/rules)
