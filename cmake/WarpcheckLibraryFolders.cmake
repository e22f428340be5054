# A script that runs during the build. It lists the folders whose headers are libraries, which reports
# fold away, as string literals for framework/source/libraries.cc.
#
# No property tells which of a target's include folders are SYSTEM, so they are read from the commands
# that compile the kernels. Those are known by the --no-compress that warpcheck_enable() adds.
#
#   COMMANDS  the build's compile_commands.json
#   NAMED     a file with the list of folders that were given to warpcheck_library_folders()
#   OUTPUT    the file to write. It is left alone if it would stay the same.

cmake_minimum_required(VERSION 3.25)

# A semicolon or an unmatched bracket would break a CMake list, so words stand in for them meanwhile.
function(read_escaped file result)
  file(READ "${file}" text)
  string(REPLACE ";" "%semicolon%" text "${text}")
  string(REPLACE "[" "%open%" text "${text}")
  string(REPLACE "]" "%close%" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(unescape variable)
  string(REPLACE "%semicolon%" ";" text "${${variable}}")
  string(REPLACE "%open%" "[" text "${text}")
  string(REPLACE "%close%" "]" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Splits a command that runs in `directory`. Makefiles keep nvcc's include folders in a file of options.
function(split_command command directory result)
  separate_arguments(words UNIX_COMMAND "${command}")
  set(previous "")
  foreach(word IN LISTS words)
    if(previous STREQUAL "--options-file")
      cmake_path(ABSOLUTE_PATH word BASE_DIRECTORY "${directory}" OUTPUT_VARIABLE file)
      unescape(file)
      if(EXISTS "${file}")
        read_escaped("${file}" text)
        separate_arguments(options UNIX_COMMAND "${text}")
        list(APPEND words ${options})
      endif()
    endif()
    set(previous "${word}")
  endforeach()
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

set(entries "")
if(EXISTS "${COMMANDS}")
  read_escaped("${COMMANDS}" text)
  string(REGEX MATCHALL "\"directory\": [^\n]*\n *\"command\": [^\n]*--no-compress[^\n]*\"" entries "${text}")
endif()

set(system "")
set(own "")
foreach(entry IN LISTS entries)
  string(JSON directory GET "{${entry}}" directory)
  string(JSON command GET "{${entry}}" command)
  split_command("${command}" "${directory}" words)
  string(REGEX REPLACE ";(-isystem|--system-include)[;=]?" ";-isystem=" words "${words}")
  list(FILTER words INCLUDE REGEX "^(-I|-isystem=).")
  foreach(word IN LISTS words)
    string(REGEX MATCH "^(-I|-isystem=)(.+)" word "${word}")
    cmake_path(ABSOLUTE_PATH CMAKE_MATCH_2 BASE_DIRECTORY "${directory}" NORMALIZE OUTPUT_VARIABLE folder)
    if(CMAKE_MATCH_1 STREQUAL "-I")
      list(APPEND own "${folder}")
    else()
      list(APPEND system "${folder}")
    endif()
  endforeach()
endforeach()

# A folder that any of the kernels are compiled with as an ordinary one is the user's own.
list(REMOVE_ITEM system "" ${own})
read_escaped("${NAMED}" named)
string(REPLACE "%semicolon%" ";" named "${named}")
set(folders ${system} ${named})
list(REMOVE_DUPLICATES folders)
set(literals "")
foreach(folder IN LISTS folders)
  string(APPEND literals "R\"path(${folder})path\",\n")
endforeach()
unescape(literals)
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "@literals@" @ONLY)
