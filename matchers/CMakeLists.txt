# The matchers and assertions, which are part of warpcheck::warpcheck. framework/criteria does their
# judging.

# One EXPECT_ and one ASSERT_ macro for each row of the catalogue.
set(rows "")
foreach(table exact launch requested)
  set(table "${warpcheck_SOURCE_DIR}/framework/core/metrics/${table}.cc")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(STRINGS "${table}" names REGEX "\\.name = \"[a-z0-9_]+\"")
  list(APPEND rows ${names})
endforeach()
set(METRIC_MACROS "")
foreach(row IN LISTS rows)
  string(REGEX REPLACE ".*\\.name = \"([a-z0-9_]+)\".*" "\\1" metric "${row}")
  string(TOUPPER "${metric}" upper)
  foreach(verb EXPECT ASSERT)
    string(APPEND METRIC_MACROS
      "\n#define ${verb}_${upper}(...) \\\n"
      "  WARPCHECK_${verb}_(::warpcheck::internal::CheckNamedMetric(\"${metric}\", __VA_ARGS__), \\\n"
      "                    \"${verb}_${upper}(\" #__VA_ARGS__ \")\")")
  endforeach()
endforeach()
set(generated "${CMAKE_CURRENT_BINARY_DIR}/include")
configure_file(metric_assertions.h.in "${generated}/warpcheck/metric_assertions.h" @ONLY)

_warpcheck_public_headers(warpcheck)
target_sources(warpcheck
  PUBLIC FILE_SET HEADERS BASE_DIRS "${generated}" FILES "${generated}/warpcheck/metric_assertions.h"
  PRIVATE assertions.cc matchers.cc)
