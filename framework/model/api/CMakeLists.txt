# The model's implementation of each function of the CUDA runtime.

_warpcheck_folder(
  SOURCES array_copies.cc arrays.cc captures.cc contexts.cc copies.cc cublas.cc devices.cc
    entry_points.cc graphs.cc kernels.cc memory.cc streams.cc tensor_maps.cc textures.cc
  USES model/device)
