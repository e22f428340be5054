// Patches the kernels of one context, and knows where their instructions lie.

#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gpu/trace/device_tables.h"
#include "gpu/trace/library.h"
#include "gpu/trace/tally.h"

namespace warpcheck::internal::gpu::trace {

// The Sanitizer API patches a whole module in place. So none of a module's kernels may be running
// when it is patched or unpatched, and a graph that was instantiated before then must not be
// launched until it has been unpatched. The context must be current for every call.
class Patcher {
 public:
  // Loads the patches into the context. The other arguments must outlive this.
  Patcher(const Libraries& libraries, CUcontext context, const CubinStore& cubins,
          DeviceTables& tables);

  // Makes sure that a kernel's next launches are counted. It may be a CUkernel. Returns how many
  // instructions it has, with the functions that it may call.
  U64 Patch(CUfunction function, const Origin& origin);
  void UnpatchAll() noexcept;

  // Whether the tables are so full that all should be unpatched before more is patched.
  bool IsCrowded() const;

  // Throws an Error for a record of an instruction that is in none of its kernel's functions.
  Reading Locate(std::vector<Record> records) const;

 private:
  // Where a function lies in the GPU's memory.
  struct Placed {
    U64 end = 0;
    const std::string* function = nullptr;
  };

  struct PatchedKernel {
    std::shared_ptr<const KernelCode> code;
    std::map<U64, Placed> functions;  // By their first pc.
  };

  void PatchModule(CUmodule module);

  const Libraries libraries_;
  const CubinStore& cubins_;
  DeviceTables& tables_;
  std::set<CUmodule> modules_;
  std::map<CUfunction, U64> functions_;  // Their sizes, as the launches have named them.
  std::vector<PatchedKernel> kernels_;   // By the number that the patches were given.
};

}  // namespace warpcheck::internal::gpu::trace
