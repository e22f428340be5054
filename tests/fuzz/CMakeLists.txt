# fuzz.py sets WARPCHECK_LIBFUZZER in a build of its own. In any other, a target replays files.

# _warpcheck_fuzzer(name folder), for the folder under framework/ that it tests.
function(_warpcheck_fuzzer name folder)
  set(target ${name}_fuzzer)
  add_executable(${target} ${target}.cc)
  _warpcheck_own_target(${target})
  _warpcheck_use_private_libraries(${target})
  _warpcheck_link_folders(${target} ${folder})
  if(WARPCHECK_LIBFUZZER)
    target_compile_options(${target} PRIVATE ${sanitizers})
    target_link_options(${target} PRIVATE ${sanitizers})
  else()
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PRIVATE fuzz_replay)
  endif()
endfunction()

set(headers "${warpcheck_SOURCE_DIR}/framework/core/include")
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all
  -D_GLIBCXX_ASSERTIONS)
add_library(fuzz_replay OBJECT replay.cc)
_warpcheck_own_target(fuzz_replay)
target_include_directories(fuzz_replay PRIVATE "${headers}")

if(WARPCHECK_LIBFUZZER)
  get_property(folders GLOBAL PROPERTY WARPCHECK_FOLDERS)
  _warpcheck_folder_targets(folders ${folders})
  foreach(folder IN LISTS folders)
    target_compile_options(${folder} PRIVATE ${sanitizers})
    # These are mostly loops over lanes, which are slow to optimise and never run here.
    if(folder MATCHES "\\.isa\\.")
      target_compile_options(${folder} PRIVATE -O0)
    endif()
  endforeach()
endif()

_warpcheck_fuzzer(device_code binary)
_warpcheck_fuzzer(expectations baseline/comparison)
_warpcheck_fuzzer(ptx model/loader)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME FuzzersTakeTheirSeeds COMMAND Python3::Interpreter -B
    "${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py" --replay --seeds-from "${warpcheck_BINARY_DIR}")
  set_tests_properties(FuzzersTakeTheirSeeds PROPERTIES LABELS unit)
endif()
