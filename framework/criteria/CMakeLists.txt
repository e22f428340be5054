# How each matcher judges a Profile and explains itself. matchers/ presents these to gMock.

_warpcheck_folder(
  SOURCES copy_conflicts.cc footprint_criteria.cc metric_criteria.cc number_criteria.cc
    site_criteria.cc
  USES report)
_warpcheck_public_headers(warpcheck_measure)
