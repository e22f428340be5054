# The table of architectures, and how many blocks fit on a multiprocessor of each.

_warpcheck_folder(
  SOURCES architectures.cc occupancy.cc
  USES memory/rules)
