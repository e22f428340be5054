# The text of failures, cures and tables, and a Profile's JSON.

_warpcheck_folder(
  SOURCES cures.cc explanation.cc json_io.cc places.cc profile_json.cc site_groups.cc table.cc
    wording.cc
  USES source)
