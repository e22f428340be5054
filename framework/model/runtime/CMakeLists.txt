target_sources(warpcheck_measure PRIVATE
  allocations.cc
  api/captures.cc
  api/copies.cc
  api/cublas.cc
  api/devices.cc
  api/entry_points.cc
  api/graphs.cc
  api/kernels.cc
  api/memory.cc
  api/streams.cc
  architecture.cc
  capture.cc
  cubin.cc
  device.cc
  fat_binary.cc
  faults.cc
  graph.cc
  launch.cc
  model_backend.cc
  module.cc
  properties.cc
  ptxas.cc
  recording.cc
  registry.cc
  transfers.cc)
set_property(SOURCE ptxas.cc TARGET_DIRECTORY warpcheck_measure
  PROPERTY COMPILE_DEFINITIONS WARPCHECK_TOOLKIT_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas")
