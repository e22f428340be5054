# Builds and runs each C++ example of the README and the docs.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(examples "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/examples.py")
file(GLOB pages CONFIGURE_DEPENDS "${warpcheck_SOURCE_DIR}/README.md" "${warpcheck_SOURCE_DIR}/docs/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} examples.py)
execute_process(COMMAND ${examples} extract "${CMAKE_CURRENT_BINARY_DIR}"
  OUTPUT_VARIABLE files COMMAND_ERROR_IS_FATAL ANY)

foreach(file IN LISTS files)
  cmake_path(GET file STEM stem)
  if(file MATCHES "^changed/(.*)")
    set(name changed_${stem})
    set(check change ${CMAKE_MATCH_1} $<TARGET_FILE:docs_${stem}>)
  else()
    set(name ${stem})
    set(check run ${file})
  endif()
  add_executable(docs_${name} "${CMAKE_CURRENT_BINARY_DIR}/${file}")
  if(name MATCHES "_benchmark$")
    target_link_libraries(docs_${name} PRIVATE warpcheck::benchmark)
  else()
    target_link_libraries(docs_${name} PRIVATE warpcheck::gtest_main)
  endif()
  warpcheck_enable(docs_${name})
  _warpcheck_test_target(docs_${name})
  # The oldest architecture's PTX runs everywhere, and one architecture compiles in half the time.
  set_target_properties(docs_${name} PROPERTIES CUDA_ARCHITECTURES 75)
  add_test(NAME Docs.${name} COMMAND ${examples} ${check} $<TARGET_FILE:docs_${name}>)
  set_tests_properties(Docs.${name} PROPERTIES LABELS docs)
endforeach()

add_test(NAME Docs.links COMMAND ${examples} links)
set_tests_properties(Docs.links PROPERTIES LABELS docs)
