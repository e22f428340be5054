# Imitates ptxas wherever it changes which requests a kernel makes. rewrite.h changes a
# function's instructions, and lowering.h then says how each of them is to be counted.

_warpcheck_folder(
  SOURCES addresses.cc async_copies.cc atomics.cc constant_loads.cc counted_loop.cc effects.cc
    lowering.cc move_loads.cc rewrite.cc shared_layout.cc unroll.cc unroll_limits.cc
  USES model/analysis model/code)
