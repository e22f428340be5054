# The text of failures, cures and tables, and a Profile's JSON.

_warpcheck_folder(
  SOURCES buffer_text.cc explanation.cc json_io.cc places.cc profile_json.cc site_groups.cc table.cc
    wording.cc
    cures/copy_source.cc cures/cures.cc cures/global_memory.cc cures/occupancy.cc
    cures/sampled_request.cc cures/shared_memory.cc cures/tile.cc cures/vector_width.cc
  USES chips source)
