// Loads device code for the model: it picks the PTX that a GPU's code would come from,
// and learns from the cubin, or from ptxas, what PTX does not show.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/cubin_metadata.h"
#include "binary/fat_binary.h"
#include "model/loader/program.h"
#include "model/loader/run_ptxas.h"

namespace warpcheck::internal::model {

class LoadedBinary;

// A kernel as the runtime knows it: its decoded code, and the attributes that a program can ask for
// and set. Its LoadedBinary owns it.
struct LoadedKernel {
  std::string name;  // As in KernelInfo::name.
  LoadedBinary* binary = nullptr;
  const Kernel* kernel = nullptr;
  std::optional<ThreadResources> built;  // Set if the binary has machine code for the device.
  std::optional<int> max_dynamic_shared_bytes;  // Set by cudaFuncSetAttribute, as are the rest.
  bool allows_large_clusters = false;
  std::optional<Extent> set_cluster;

  std::optional<Extent> required_cluster() const {
    return kernel->required_cluster ? kernel->required_cluster : set_cluster;
  }
};

// What only ptxas knows of a kernel. Each is unset if it could not be learnt.
struct RegisterUse {
  std::optional<std::uint64_t> registers;
  std::optional<std::uint64_t> spilled_bytes;
  bool has_no_stack = false;  // So any local arrays of its PTX have become registers.
  std::optional<std::uint64_t> shared_spill_bytes;  // For a whole block.
};

// What ParseWrapper returns: one fat binary, or a linked one followed by those of its files.
using FatBinaries = std::vector<std::vector<FatBinaryEntry>>;

// PTX that a program has loaded at run time, with the machine code that was then made of it.
struct AssembledPtx {
  std::vector<PtxFile> files;
  std::string cubin;  // Empty if there was no tool to make it.
  bool is_linked = false;
};

// The device code that one call of __cudaRegisterFatBinary announced, or that a program loaded at
// run time: that of one source file or, with separate compilation, of all the files that were
// linked. The Device keeps it for good, and uses it only under its lock. It copies what it needs,
// since Profiles outlive a module or a library that is unloaded.
class LoadedBinary {
 public:
  // These throw an Error unless given the PTX of the code that a device of this capability would
  // run.
  LoadedBinary(const FatBinaries& contents, int capability, DeviceMemory& memory);
  LoadedBinary(const void* wrapper, int capability, DeviceMemory& memory)
      : LoadedBinary(ParseWrapper(wrapper), capability, memory) {}
  LoadedBinary(AssembledPtx code, int capability, DeviceMemory& memory);

  std::vector<std::string> KernelSymbols() const;

  // These take a mangled symbol, and throw an Error if the PTX does not define it.
  LoadedKernel& KernelNamed(const std::string& symbol);
  DeviceVariable VariableNamed(const std::string& symbol);

  // The first call for a kernel may run ptxas.
  const RegisterUse& RegisterUseOf(const LoadedKernel& loaded);

  Program& program() { return *program_; }
  bool is_debug() const { return is_debug_; }

  // Restores the variables and the attributes of the kernels, as cudaDeviceReset does.
  void Reset();

 private:
  void MakeProgram(DeviceMemory& memory);
  [[noreturn]] void ThrowMissing(const std::string& symbol) const;
  RegisterUse FindRegisterUse(const LoadedKernel& loaded) const;
  std::optional<std::uint64_t> FindSharedSpills(const Kernel& kernel) const;
  std::optional<AssemblerReport> AssembleAgain(const Kernel& kernel) const;

  int capability_;  // Of the machine code, which may be older than the device.
  std::vector<PtxFile> ptx_;
  std::string why_ptx_is_missing_;  // Set if some of the linked files have no usable PTX.
  std::string cubin_;  // Empty if there is no uncompressed machine code for the device.
  std::map<std::string, ThreadResources, std::less<>> resources_;  // Of the cubin's kernels.
  bool is_debug_ = false;
  bool is_linked_ = false;
  std::unique_ptr<Program> program_;
  std::map<std::string, LoadedKernel> kernels_;
  std::map<const LoadedKernel*, RegisterUse> register_use_;
};

}  // namespace warpcheck::internal::model
