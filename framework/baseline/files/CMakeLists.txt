# Expectation files: which ones a device uses, how they are parsed, and how they are edited safely.

_warpcheck_folder(
  SOURCES baselines.cc editor.cc entry_finder.cc entry_text.cc excerpts.cc expectations.cc
    safe_io.cc toml_text.cc
  USES report
  LIBRARIES tomlplusplus::tomlplusplus)
