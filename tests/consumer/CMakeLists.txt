# Other people's projects, which take warpcheck by each route.

# Gives the linter the sources' flags. The tests build them outside this project.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL
  project/scale.cu project/scale_test.cu tagged/tagged.cu tagged/tagged_test.cc)
target_link_libraries(consumer_sources PRIVATE warpcheck::warpcheck warpcheck::kernels)
_warpcheck_own_target(consumer_sources)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

function(_warpcheck_consumer_test name)
  add_test(NAME consumer.${name}
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/consumer_test.py" ${name})
  set_tests_properties(consumer.${name} PROPERTIES LABELS consumer TIMEOUT 1800
    ENVIRONMENT "BUILD_UNDER_TEST=${warpcheck_BINARY_DIR}")
endfunction()

if(WARPCHECK_INSTALL)
  _warpcheck_consumer_test(Installed)
endif()
_warpcheck_consumer_test(Subproject)
_warpcheck_consumer_test(TopLevel)
_warpcheck_consumer_test(MissingLibraries)

# Each of these builds warpcheck anew.
_warpcheck_consumer_test(FromGit)
if(WARPCHECK_THOROUGH)
  _warpcheck_consumer_test(FromSubdirectory)
endif()
set_tests_properties(consumer.FromGit PROPERTIES COST 1000)

add_subdirectory(story)

# The jobs of docs/ci.md, broken in every way. It reads them with PyYAML.
if(WARPCHECK_INSTALL)
  add_test(NAME consumer.Recipes
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/recipes_test.py")
  set_tests_properties(consumer.Recipes PROPERTIES LABELS consumer
    ENVIRONMENT "BUILD_UNDER_TEST=${warpcheck_BINARY_DIR}")
  execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import yaml"
    RESULT_VARIABLE lacks_yaml ERROR_QUIET)
  if(lacks_yaml)
    message(WARNING "consumer.Recipes is disabled until ${Python3_EXECUTABLE} has PyYAML.")
    set_tests_properties(consumer.Recipes PROPERTIES DISABLED ON)
  endif()
endif()
