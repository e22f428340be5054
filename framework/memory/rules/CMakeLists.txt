# The price of one request, for each generation of GPUs.

_warpcheck_folder(HOT
  SOURCES atomics.cc constants.cc fermi_kepler.cc gt200.cc rules.cc touched_cells.cc volta.cc
  USES core)
