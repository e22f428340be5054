# The user's source files, as the stacks of a Profile point into them: where each lies now, its
# text and tags, and which frames are the user's own.

_warpcheck_folder(
  SOURCES libraries.cc source_files.cc source_tree.cc stacks.cc tag_filters.cc
  USES core)
