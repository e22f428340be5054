// Finds the model's version of a C function of the CUDA runtime, the driver or cuBLAS.

#pragma once

#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpcheck::internal::model {

// An exported name, and the functions that serve it.
struct EntryPoint {
  std::string_view name;
  void* function;
  void* per_thread_function;  // For code that was built with per-thread default streams.
  void* body = nullptr;       // The same work, for a caller that has the Device and takes a throw.
};

// The entry points of some files, by name.
class EntryPointTable {
 public:
  using Family = std::vector<EntryPoint> (*)();

  EntryPointTable(std::initializer_list<Family> families);

  // The function that serves an exported name such as "cudaMemcpyAsync_ptsz", or null.
  void* Find(std::string_view name) const;
  // The EntryPoint::body of a name that is served.
  void* BodyOf(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, EntryPoint> by_name_;
};

// All that this folder serves.
const EntryPointTable& ApiEntryPoints();

// Records a fault for a call that the model does not serve. Returns a function that takes any
// arguments, and returns that library's status for "not supported".
void* RefuseEntryPoint(std::string_view name);

}  // namespace warpcheck::internal::model
