# The model as a CUDA device: memory, streams, graphs and launches. Also its Backend.

_warpcheck_folder(
  SOURCES allocations.cc architecture.cc arrays.cc capture.cc device.cc faults.cc graph.cc
    checked_launch.cc model_backend.cc properties.cc recording.cc simulated_caches.cc transfers.cc
  USES chips memory/cache model/loader model/texture)
