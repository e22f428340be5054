// Decides where each CUDA function that libwarpcheck exports really goes. trampolines.cc asks at a
// function's first call, and remembers the answer.

#pragma once

namespace warpcheck::internal::interpose {

struct Route {
  void* target = nullptr;
  bool is_final = true;  // If false, the next call has to ask again.
};

// Where a call of an exported function goes: to the model, or to NVIDIA's library. Unless the call
// only registers device code, this fixes the process's backend.
Route RouteOf(const char* name) noexcept;

// Where a call of dlopen goes. Under the model, a program that opens the driver gets the model.
void* RouteOfLoad(const char* file) noexcept;

}  // namespace warpcheck::internal::interpose
