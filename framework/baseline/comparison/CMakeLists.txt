# The comparison engine, which alone decides whether a value is worse, and the text of its verdicts.

_warpcheck_folder(
  SOURCES accesses.cc blame.cc buffers.cc comparison.cc failure.cc judgement.cc kernels.cc
    snapshots.cc
  USES baseline/files)
