# One function for each of the command's subcommands. None of them sees the command line.

_warpcheck_folder(
  SOURCES accept.cc diff.cc diff_input.cc diff_runs.cc doctor.cc metric_rows.cc metrics.cc report.cc
    run.cc
  USES cli/results cli/run measure)
