# Lists the driver's functions. A machine need not have a driver, nor a toolkit its stub, so they
# come from cudaTypedefs.h. That has a type for each version of each function, named after the
# release that brought it: PFN_cuMemAlloc_v2000 is cuMemAlloc, and PFN_cuMemAlloc_v3020 is
# cuMemAlloc_v2.

# Gives the exported names, and writes driver_versions.inc, by which cuGetProcAddress finds them.
function(_warpcheck_list_driver_functions result)
  find_file(types_header cudaTypedefs.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${types_header}")
  file(READ "${types_header}" text)
  string(REGEX MATCHALL "\\*PFN_cu[A-Za-z0-9]+_v[0-9]+(_ptsz|_ptds)?" types "${text}")
  # The profiler's functions have a header of their own, and CUDA 12 lacks the types of the others.
  foreach(type cuProfilerInitialize_v4000 cuProfilerStart_v4000 cuProfilerStop_v4000
               cuLibraryEnumerateKernels_v12040 cuLibraryGetKernelCount_v12040
               cuModuleEnumerateFunctions_v12040 cuModuleGetFunctionCount_v12040)
    string(REGEX REPLACE "[0-9]+$" "" stem ${type})
    if(NOT types MATCHES "PFN_${stem}")
      list(APPEND types *PFN_${type})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES types)
  # A function's versions now follow each other, and a per-thread form follows its own version.
  list(SORT types COMPARE NATURAL)

  set(names "")
  set(rows "")
  set(previous "")
  foreach(type IN LISTS types)
    string(REGEX MATCH "PFN_([A-Za-z0-9]+)_v([0-9]+)(.*)" type "${type}")
    set(function ${CMAKE_MATCH_1})
    set(release ${CMAKE_MATCH_2})
    set(per_thread_suffix "${CMAKE_MATCH_3}")
    if(NOT function STREQUAL previous)
      set(version 1)
      set(name ${function})
    elseif(per_thread_suffix STREQUAL "")
      math(EXPR version "${version} + 1")
      set(name ${function}_v${version})
    endif()
    set(previous ${function})
    list(APPEND names ${name}${per_thread_suffix})
    string(APPEND rows "WARPCHECK_DRIVER_VERSION(${function}, ${release}, ${name}${per_thread_suffix})\n")
  endforeach()
  file(CONFIGURE OUTPUT driver_versions.inc CONTENT "${rows}")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Writes driver_statuses.inc, with the enumerators of CUresult.
function(_warpcheck_list_driver_statuses)
  find_file(driver_header cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(STRINGS "${driver_header}" rows REGEX "^ +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) *= *[0-9]+")
  list(TRANSFORM rows REPLACE "^ +([A-Z0-9_]+).*" "WARPCHECK_DRIVER_STATUS(\\1)")
  list(JOIN rows "\n" rows)
  file(CONFIGURE OUTPUT driver_statuses.inc CONTENT "${rows}\n")
endfunction()
