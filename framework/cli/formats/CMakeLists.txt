# The formats in which the command writes a report.

# The HTML page, with its style and scripts in place, becomes a string in html_page.h.
set(scripts html/elements.js html/lanes.js html/detail.js html/app.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/page.html html/style.css ${scripts})
set(SCRIPT "")
foreach(script IN LISTS scripts)
  file(READ ${script} text)
  string(APPEND SCRIPT "${text}")
endforeach()
file(READ html/style.css STYLE)
file(READ html/page.html PAGE)
set(DATA "@DATA@")
string(CONFIGURE "${PAGE}" PAGE @ONLY)
configure_file(html_page.h.in html_page.h @ONLY)

_warpcheck_folder(
  SOURCES annotations.cc formats.cc html.cc markdown.cc report.cc series.cc terminal.cc text.cc
  USES baseline/comparison)
target_include_directories(${folder_target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
