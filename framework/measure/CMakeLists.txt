# Measure, and the choice of backend.

_warpcheck_folder(
  SOURCES backend_choice.cc driver_watch.cc measure.cc watch.cc
  USES gpu/cupti gpu/trace model/device)
# Tests replace these functions at link time, so calls to them must not be inlined.
set_source_files_properties(backend_choice.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
_warpcheck_public_headers(warpcheck_measure)
