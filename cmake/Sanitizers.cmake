# Instruments the product's sources. Tests are only linked with the sanitizers, so that a compiler
# cache can give this build the ordinary one's objects.

list(TRANSFORM WARPCHECK_SANITIZE PREPEND -fsanitize= OUTPUT_VARIABLE sanitize)
add_link_options("$<HOST_LINK:${sanitize}>")

get_property(folders GLOBAL PROPERTY WARPCHECK_FOLDERS)
set(products warpcheck_measure warpcheck warpcheck_gtest_main warpcheck_benchmark warpcheck_cli
  warpcheck_inject)
foreach(target IN LISTS products)
  if(TARGET ${target})
    target_link_options(${target} PRIVATE ${sanitize})
  endif()
endforeach()

if(WARPCHECK_SANITIZE STREQUAL "thread")
  # What threads run in.
  list(FILTER folders INCLUDE REGEX "^(binary|harness|interpose|measure|memory/stream|model/)")
  list(REMOVE_ITEM folders model/ptx)
  set(products "")
elseif(NOT WARPCHECK_THOROUGH)
  # What works on raw memory. The rest works on text and containers, and is slow to compile.
  list(FILTER folders EXCLUDE REGEX "^(baseline|cli|criteria|report)")
  list(REMOVE_ITEM products warpcheck_cli)
endif()
_warpcheck_folder_targets(folders ${folders})
foreach(target IN LISTS folders products)
  if(TARGET ${target})
    # These come after the target's own -O. Instrumentation makes GCC warn of what is not so.
    target_compile_options(${target} PRIVATE
      ${sanitize} -fno-sanitize-recover=all -fno-omit-frame-pointer -Og -g1 -w)
  endif()
endforeach()
