// The state behind the model's CUDA runtime.

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <warpcheck/measurement.h>

#include "binary/registry.h"
#include "core/settings.h"
#include "model/device/allocations.h"
#include "model/device/architecture.h"
#include "model/device/arrays.h"
#include "model/device/capture.h"
#include "model/device/handle_table.h"
#include "model/device/streams.h"
#include "model/loader/loaded_binary.h"
#include "model/machine/heap.h"
#include "model/texture/texture_table.h"

namespace warpcheck::internal::model {

class PartRecordings;
class Recording;

// A kernel of device code that was loaded at run time, and so has no host function.
struct RunTimeKernel {
  LoadedBinary* binary = nullptr;
  std::string symbol;
};

// The model's one GPU: its memory, streams, events, graphs and loaded device code. The functions in
// model/api implement CUDA's calls on it. Work runs as soon as it is submitted, inside the call
// that submits it, unless its stream is being captured.
//
// It is made at its first use, which may be before main(), and is never destroyed. Hold Lock() to
// use it. A CUDA call does so from start to end, so host threads take turns.
class Device {
 public:
  // Returns the process's device. Throws an Error for a bad setting.
  static Device& Get();

  std::unique_lock<std::recursive_mutex> Lock() { return std::unique_lock(mutex_); }

  // The architecture is chosen when it is first asked for, and is fixed once there is any device
  // code to go by. Choosing it may throw an Error.
  const Architecture& architecture();
  const Chip& chip() { return architecture().chip; }
  Origin origin();
  Settings settings() const { return settings_(); }

  // These find a kernel or a variable by the address that host code knows it by, or a kernel by its
  // handle in `functions`. They load its PTX if that has not been done, and may throw an Error.
  LoadedKernel& KernelAt(const void* host_address);
  DeviceVariable VariableAt(const void* host_address);
  DeviceVariable VariableOf(const Registry::DeviceSymbol& symbol);
  // Keeps device code that was loaded at run time. This fixes the architecture.
  LoadedBinary& Adopt(std::unique_ptr<LoadedBinary> binary);

  bool IsLegacy(cudaStream_t handle) const;
  Stream& StreamOf(cudaStream_t handle);
  // Like StreamOf, but for a call that adds work or waits, which a capture may forbid in the legacy
  // stream.
  Stream& UseStream(cudaStream_t handle);
  // Runs the node, or adds it to the graph if the stream is being captured. After a kernel's fault
  // it refuses to run anything.
  void Submit(cudaStream_t handle, Graph::Node node);

  // Does what cudaDeviceReset does.
  void Reset();

  Allocations memory;
  Heap heap{memory};
  HandleTable<Stream, cudaStream_t> streams;
  HandleTable<Event, cudaEvent_t> events;
  HandleTable<Graph, cudaGraph_t> graphs;
  HandleTable<ExecutableGraph, cudaGraphExec_t> executable_graphs;
  HandleTable<RunTimeKernel, void*> functions;
  HandleTable<Array, cudaArray_t> arrays;
  HandleTable<MipmappedArray, cudaMipmappedArray_t> mipmapped_arrays;
  TextureTable textures;                                 // Surfaces too.
  std::map<U64, ObjectDescription> object_descriptions;  // Of those, by handle.
  OpenCaptures captures;
  bool null_stream_is_per_thread = false;   // True of the call that is being served,
  bool call_is_drivers = false;             // as is this.
  std::map<cudaLimit, std::size_t> limits;  // Those that have been set.
  unsigned flags = 0;                       // Those of cudaSetDeviceFlags.
  Recording* recording = nullptr;           // Set while Measure runs the work.
  PartRecordings* watch = nullptr;          // Set while a whole test or program is counted.
  bool has_launched = false;

 private:
  explicit Device(SettingsSource settings);

  LoadedBinary& BinaryOf(const Registry::Binary& binary);

  const SettingsSource settings_;
  std::recursive_mutex mutex_;
  std::optional<Architecture> architecture_;
  bool architecture_is_fixed_ = false;
  std::map<int, std::unique_ptr<LoadedBinary>> binaries_;  // By Registry::Binary::id.
  std::vector<std::unique_ptr<LoadedBinary>> adopted_;
  Stream legacy_stream_;
  // These are not thread_local, since the destructors of static objects may still use them.
  std::map<std::thread::id, Stream> per_thread_streams_;
};

// If a kernel has faulted, refuses the current call with that status, as every call that waits for
// a GPU does.
void RequireNoKernelFault();

}  // namespace warpcheck::internal::model
