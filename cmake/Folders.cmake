# Each folder under framework/ is an object library, which can include only the folders that it
# declares. Those must have been added before it, so no two folders can depend on each other.

# _warpcheck_folder(SOURCES ... [USES folder ...] [LIBRARIES target ...] [HOT])
#
# Makes the current folder a target: framework/model/isa becomes warpcheck.model.isa, which is also
# left in the variable `folder_target`. It sees the folders of USES, and those that they use. HOT is
# for code whose speed decides that of a simulated kernel.
function(_warpcheck_folder)
  cmake_parse_arguments(PARSE_ARGV 0 arg "HOT" "" "SOURCES;USES;LIBRARIES")
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${warpcheck_SOURCE_DIR}/framework"
    OUTPUT_VARIABLE folder)
  _warpcheck_folder_targets(target ${folder})
  set(folder_target ${target} PARENT_SCOPE)
  set_property(GLOBAL APPEND PROPERTY WARPCHECK_FOLDERS ${folder})

  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
  _warpcheck_own_target(${target})
  _warpcheck_use_private_libraries(${target})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target} PUBLIC ${arg_LIBRARIES})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  _warpcheck_optimise(${target} ${arg_HOT})
  _warpcheck_compile_together(${target})

  # Sources say #include "model/isa/...". An include path of framework/ would show every folder, so
  # each has a path of its own, in which a link to it is all that there is.
  set(view "${warpcheck_BINARY_DIR}/framework/views/${target}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${view}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${view}/${folder}" SYMBOLIC)
  target_include_directories(${target} PUBLIC "${view}")
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/include")
    target_include_directories(${target} PUBLIC include)
  endif()

  _warpcheck_folder_targets(used ${arg_USES})
  set(needed ${target})
  foreach(other IN LISTS used)
    if(NOT TARGET ${other})
      message(FATAL_ERROR "framework/${folder} uses ${other}, which is not below it. "
        "framework/CMakeLists.txt lists the folders from the bottom up.")
    endif()
    get_target_property(theirs ${other} WARPCHECK_NEEDED)
    list(APPEND needed ${theirs})
  endforeach()
  target_link_libraries(${target} PUBLIC ${used})
  list(REMOVE_DUPLICATES needed)
  set_target_properties(${target} PROPERTIES WARPCHECK_NEEDED "${needed}")
endfunction()

# Links the code of some folders into a library or a program, with that of all that they use.
function(_warpcheck_link_folders target)
  _warpcheck_folder_targets(folders ${ARGN})
  foreach(folder IN LISTS folders)
    get_target_property(needed ${folder} WARPCHECK_NEEDED)
    list(TRANSFORM needed REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
    target_link_libraries(${target} PRIVATE ${needed})
  endforeach()
endfunction()

# Gives the targets of some folders.
function(_warpcheck_folder_targets result)
  string(REPLACE "/" "." targets "${ARGN}")
  list(TRANSFORM targets PREPEND warpcheck.)
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Compiles a target's C++ sources as one translation unit. Most of the time for a short source goes on
# the standard library's headers and templates, and this pays for those once. The price is that two
# of the sources can't use the same name for different things, even in an unnamed namespace.
function(_warpcheck_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # From 3.31 CMake would join CUDA sources too, and the kernels of each are meant to be a module.
  get_target_property(kernels ${target} SOURCES)
  list(FILTER kernels INCLUDE REGEX "[.]cu$")
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Cold code gets -O1, which compiles much sooner than a release build's -O3. A Debug build of
# warpcheck itself leaves it unoptimised.
function(_warpcheck_optimise target is_hot)
  set(options -fno-semantic-interposition)
  if(is_hot)
    # Each instruction rounds by itself, and its loop over the lanes must vectorise in any build type.
    list(APPEND options
      -O2 -ftree-vectorize -ffp-contract=off -fno-fast-math -fno-math-errno -fno-trapping-math)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # Otherwise a loop that copies a row becomes narrower moves, which stall the next wide load.
      list(APPEND options -fno-tree-loop-distribute-patterns -fvect-cost-model=dynamic -fpeel-loops)
    endif()
  else()
    list(APPEND options "$<$<NOT:$<AND:$<CONFIG:Debug>,$<BOOL:${PROJECT_IS_TOP_LEVEL}>>>:-O1>")
  endif()
  target_compile_options(${target} PRIVATE ${options})
endfunction()
