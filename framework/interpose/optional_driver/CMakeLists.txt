# Lets a program start on a machine with no driver, although one of its shared libraries needs
# libcuda.so.1. warpcheck_enable() links warpcheck::optional_driver into such a program, ahead of
# that library.
#
# Neither library here has any code. optional_driver names two "auxiliary" libraries, which the
# loader takes if they exist: the real driver, and then no_driver, whose SONAME is the driver's. A
# later need for libcuda.so.1 is met by the first of them that was loaded, and libwarpcheck defines
# all the functions. A stub on the search path would not do, since it would hide a real driver.

add_library(warpcheck_optional_driver SHARED empty.cc)
add_library(warpcheck::optional_driver ALIAS warpcheck_optional_driver)
add_library(warpcheck_no_driver MODULE empty.cc)
add_dependencies(warpcheck_optional_driver warpcheck_no_driver)

# Without "lib" in its name, ldconfig never takes it for the driver.
set_target_properties(warpcheck_no_driver PROPERTIES PREFIX "")
target_link_options(warpcheck_no_driver PRIVATE LINKER:-soname,libcuda.so.1)

set_target_properties(warpcheck_optional_driver PROPERTIES
  EXPORT_NAME optional_driver BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
target_link_options(warpcheck_optional_driver PRIVATE
  LINKER:--auxiliary=libcuda.so.1 "LINKER:--auxiliary=$<TARGET_FILE_NAME:warpcheck_no_driver>")
