# The form in which the model keeps a decoded kernel. model/isa writes it, and model/machine runs
# it. Start with row.h and op.h.

_warpcheck_folder(
  SOURCES kernel_code.cc op.cc
  USES memory/rules model/ptx)
