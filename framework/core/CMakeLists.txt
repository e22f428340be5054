# What every other folder shares: Profile, Site, the catalogue of metrics, the table of backends and
# the settings.

_warpcheck_folder(
  SOURCES buffer_metrics.cc buffers.cc catalogue.cc command_line.cc describe.cc kernel_name.cc
    metrics/exact.cc metrics/launch.cc metrics/requested.cc profile.cc profile_filters.cc
    settings.cc simulated_metrics.cc site.cc text.cc)
_warpcheck_public_headers(warpcheck_measure)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/include")
configure_file(version.h.in "${generated}/warpcheck/version.h" @ONLY)
target_include_directories(${folder_target} PUBLIC "${generated}")
target_sources(warpcheck_measure
  PUBLIC FILE_SET HEADERS BASE_DIRS "${generated}" FILES "${generated}/warpcheck/version.h")
