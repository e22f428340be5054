# libwarpcheck exports every function of the toolkit's libcudart and cuBLAS, and of the driver, so
# that none can be called behind the model's back. The list comes from the toolkit itself.

function(_warpcheck_exported_names library pattern result)
  execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${library}"
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T ${pattern}[A-Za-z0-9_]*" names "${symbols}")
  if(NOT names)
    message(FATAL_ERROR "${library} exports no ${pattern} function. Check the CUDA toolkit.")
  endif()
  list(TRANSFORM names REPLACE "^ T " "")
  set(${result} ${names} PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${library}")
endfunction()

get_target_property(cudart_path CUDA::cudart IMPORTED_LOCATION)
get_filename_component(library_dir "${cudart_path}" DIRECTORY)
_warpcheck_exported_names("${cudart_path}" "_*cuda" names)
# registration.cc defines these.
list(FILTER names EXCLUDE
  REGEX "^__cuda(RegisterFatBinary|UnregisterFatBinary|RegisterFunction|RegisterVar|RegisterManagedVar)$")

if(TARGET CUDA::cublas)
  get_target_property(cublas_path CUDA::cublas IMPORTED_LOCATION)
  _warpcheck_exported_names("${cublas_path}" "cublas" cublas_names)
  list(APPEND names ${cublas_names})
endif()
list(APPEND names cublasLtMatmul cublasLtMatrixTransform)

include(DriverFunctions.cmake)
_warpcheck_list_driver_functions(driver_names)
list(APPEND names ${driver_names})
_warpcheck_list_driver_statuses()

list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE ".+" "WARPCHECK_EXPORT(\\0)")
list(JOIN names "\n" exports)
file(CONFIGURE OUTPUT exports.inc CONTENT "${exports}\n")

_warpcheck_folder(
  SOURCES driver_lookup.cc real_libraries.cc registration.cc routing.cc status_names.cc
    trampolines.cc
  USES measure model/driver_api)
target_include_directories(${folder_target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_property(SOURCE real_libraries.cc
  PROPERTY COMPILE_DEFINITIONS WARPCHECK_TOOLKIT_LIBRARIES="${library_dir}")
set_property(SOURCE trampolines.cc PROPERTY COMPILE_OPTIONS -fno-lto)
