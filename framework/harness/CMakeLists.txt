# All that fixture/ and benchmark/ do that needs neither GoogleTest nor Google Benchmark. Those two
# are static libraries, and reach this folder through the interfaces under include/.

_warpcheck_folder(
  SOURCES benchmark_counts.cc device_choice.cc guard.cc harness.cc test_journal.cc
  USES measure baseline/checker)
_warpcheck_public_headers(warpcheck_measure)
