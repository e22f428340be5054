# What EXPECT_BASELINE does in a test process: it checks baselines, and updates them on request.

_warpcheck_folder(
  SOURCES checker.cc entry_update.cc misplaced_baselines.cc update.cc
  USES baseline/results)
