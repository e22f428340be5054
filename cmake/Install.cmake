# Install rules, the package config and the archive. No installed file names its own prefix.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/warpcheck")
set(bundled_dir "${CMAKE_INSTALL_LIBDIR}/warpcheck")

foreach(target warpcheck_measure warpcheck warpcheck_gtest_main warpcheck_kernels
               warpcheck_benchmark warpcheck_cli)
  if(NOT TARGET ${target})
    continue()
  endif()
  get_target_property(type ${target} TYPE)
  set(origin "${CMAKE_INSTALL_FULL_LIBDIR}")
  if(type STREQUAL "EXECUTABLE")
    set(origin "${CMAKE_INSTALL_FULL_BINDIR}")
  endif()
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY "${origin}" OUTPUT_VARIABLE lib)
  set_property(TARGET ${target} APPEND
    PROPERTY INSTALL_RPATH "$ORIGIN/${lib}" "$ORIGIN/${lib}/warpcheck")
  install(TARGETS ${target} EXPORT warpcheck RUNTIME_DEPENDENCY_SET needed FILE_SET HEADERS)
endforeach()
install(TARGETS warpcheck_optional_driver EXPORT warpcheck LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
set_property(TARGET warpcheck_inject APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
install(TARGETS warpcheck_no_driver warpcheck_inject LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")

# Where a private library is a shared one, a copy goes along, so that users need not install it.
# Its folder is named because CMake cannot read the run path that conda's compiler writes.
set(private_folders "")
foreach(library fmt::fmt tomlplusplus::tomlplusplus)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    list(APPEND private_folders DIRECTORIES "$<TARGET_FILE_DIR:${library}>")
  endif()
endforeach()
install(RUNTIME_DEPENDENCY_SET needed ${private_folders}
  PRE_INCLUDE_REGEXES "^libfmt" "^libtomlplusplus" PRE_EXCLUDE_REGEXES "."
  LIBRARY DESTINATION "${bundled_dir}")

# A GoogleTest that was built along with us states its version on the target.
if(NOT GTest_VERSION)
  get_target_property(GTest_VERSION GTest::gmock VERSION)
endif()
string(REGEX MATCH "^[0-9]+\\.[0-9]+" gtest_release "${GTest_VERSION}")

configure_file(cmake/warpcheckConfig.cmake.in package/warpcheckConfig.cmake @ONLY)
write_basic_package_version_file(package/warpcheckConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(EXPORT warpcheck NAMESPACE warpcheck:: FILE warpcheckTargets.cmake
  DESTINATION "${package_dir}")
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_dir}")
install(FILES cmake/WarpcheckTesting.cmake cmake/WarpcheckLibraryFolders.cmake
  DESTINATION "${package_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/warpcheck")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_SYSTEM_NAME "linux-${CMAKE_SYSTEM_PROCESSOR}-cuda${CUDAToolkit_VERSION_MAJOR}")
  include(CPack)
endif()
