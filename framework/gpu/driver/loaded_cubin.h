// Keeps copies of the cubins that the driver loads, so that counted instructions can be traced to
// their kernels and source lines.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "binary/cubin.h"
#include "gpu/driver/stack_finder.h"

namespace warpcheck::internal::gpu {

// A copy of a cubin that the driver has loaded. The Stacks of a Profile share it, so it outlives
// the driver's module for as long as they may be asked for lines. It is thread-safe.
class LoadedCubin {
 public:
  explicit LoadedCubin(std::string bytes);

  Bytes bytes() const { return bytes_; }
  const Cubin& tables() const { return tables_; }
  // Whether it was built with -G.
  bool is_debug_build() const { return is_debug_build_; }

  bool HasKernel(std::string_view symbol) const { return kernels_.contains(symbol); }

  // Returns the separately compiled functions that a kernel calls, directly or not.
  std::set<std::string> Callees(std::string_view kernel) const;

  // The same, with those that it may call through pointers.
  std::set<std::string> PossibleCallees(std::string_view kernel) const;
  // Returns the functions that one function calls and the cubin lacks, such as vprintf.
  std::set<std::string> OutsideCallees(std::string_view function) const;

  // Whether a kernel, or one of its Callees, reads a __constant__ variable.
  bool ReadsConstants(std::string_view kernel) const;

  // Returns an instruction's source lines. The first call decodes the line table.
  Stack Lookup(std::string_view function, std::uint64_t offset) const;

 private:
  const std::string bytes_;
  const Cubin tables_{bytes_};
  bool is_debug_build_ = false;
  std::set<std::string, std::less<>> kernels_;
  Cubin::Calls calls_;
  mutable std::mutex mutex_;
  mutable std::optional<StackFinder> stacks_;
};

// Returns an instruction's source lines, which are looked up when they are first read.
Stack StackOf(std::shared_ptr<const LoadedCubin> cubin, std::string function, std::uint64_t offset);

// Cubins, by the checksum with which a backend's records name them.
using CubinsByChecksum = std::map<std::uint32_t, std::shared_ptr<const LoadedCubin>>;

// The cubins that are loaded now. It is thread-safe, because modules load on any thread.
class CubinStore {
 public:
  // Call these as the driver loads and unloads a module. Adding an id again does nothing.
  void Add(std::uint64_t id, Bytes cubin);
  void Remove(std::uint64_t id);

  // Returns null if no module with this id is loaded.
  std::shared_ptr<const LoadedCubin> Find(std::uint64_t id) const;

  // Lets the next ByChecksum find the cubins that are loaded now, even if they have gone by then.
  void KeepLoaded();

  // Whether any cubin has a separately compiled function that both kernels call.
  bool ShareCallee(std::string_view kernel, std::string_view other) const;

  // Calls `checksum_of` only for cubins that it has not been asked about before.
  CubinsByChecksum ByChecksum(const std::function<std::uint32_t(Bytes cubin)>& checksum_of);

 private:
  struct Stored {
    std::shared_ptr<const LoadedCubin> cubin;
    std::optional<std::uint32_t> checksum;
  };

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Stored> stored_;
  std::map<std::uint64_t, Stored> kept_;
};

}  // namespace warpcheck::internal::gpu
