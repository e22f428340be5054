# Finds the Compute Sanitizer API, which the trace backend needs. SanitizerAPI_ROOT may name a
# toolkit, a conda environment or the folder nvidia/cu13 of the wheel.
#
#   SanitizerAPI::headers   the headers alone, since the library is loaded at run time
#   SanitizerAPI_LIBRARY    the library that matches them

set(_sanitizer_roots
  "${CUDAToolkit_LIBRARY_ROOT}" "${CUDAToolkit_BIN_DIR}/.." "${CUDAToolkit_TARGET_DIR}"
  "${CUDAToolkit_TARGET_DIR}/../..")

find_path(SanitizerAPI_INCLUDE_DIR sanitizer_patching.h
  HINTS ${_sanitizer_roots} PATH_SUFFIXES compute-sanitizer/include include)
find_library(SanitizerAPI_LIBRARY sanitizer-public
  HINTS ${_sanitizer_roots} PATH_SUFFIXES compute-sanitizer lib64 lib)
mark_as_advanced(SanitizerAPI_INCLUDE_DIR SanitizerAPI_LIBRARY)
unset(_sanitizer_roots)

# Older versions cannot patch all of the bulk copies, which would then go uncounted.
set(SanitizerAPI_PATCHES_BULK_COPIES "")
if(SanitizerAPI_INCLUDE_DIR)
  file(STRINGS "${SanitizerAPI_INCLUDE_DIR}/sanitizer_patching.h" SanitizerAPI_PATCHES_BULK_COPIES
    REGEX "INSTRUCTION_BULK_REDUCTION_SHARED_TO_SHARED")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SanitizerAPI
  REQUIRED_VARS SanitizerAPI_LIBRARY SanitizerAPI_INCLUDE_DIR SanitizerAPI_PATCHES_BULK_COPIES
    CUDAToolkit_NVCC_EXECUTABLE
  REASON_FAILURE_MESSAGE "warpcheck will have no trace backend. For that, install the Compute \
Sanitizer of CUDA 12.9 or later, or set SanitizerAPI_ROOT.")

if(SanitizerAPI_FOUND AND NOT TARGET SanitizerAPI::headers)
  add_library(SanitizerAPI::headers INTERFACE IMPORTED)
  target_include_directories(SanitizerAPI::headers
    INTERFACE "${SanitizerAPI_INCLUDE_DIR}" ${CUDAToolkit_INCLUDE_DIRS})
endif()
