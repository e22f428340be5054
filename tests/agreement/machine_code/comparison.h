// A kernel's machine code against what the model expects it to be.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/loader/listing.h"

namespace warpcheck::agreement {

// The architectures that the build compiles the corpus for.
inline constexpr int kCapabilities[] = {75, 80, 89, 90, 100, 120};

using Instructions = std::vector<internal::model::MemoryInstruction>;

// The two lists of one kernel, on one architecture. Local accesses are left out where the model
// names them as a gap, and likewise shared ones.
struct KernelListings {
  std::string name;  // Without template arguments.
  Instructions machine;
  Instructions model;
  std::uint64_t machine_shared_bytes = 0;
  std::uint64_t model_shared_bytes = 0;
};

// For each kernel with a memory instruction, in a file that `nvcc --fatbin --no-compress` made.
// Throws an Error if the file lacks PTX or machine code for the capability.
std::vector<KernelListings> ListKernels(const std::filesystem::path& fat_binary, int capability);

// What is left of two lists once equal instructions cancel. An instruction with a generic address
// cancels one in any space, since ptxas names the space wherever it can prove it.
struct Difference {
  // "+4 shared load 4 B, -1 shared load 16 B": what the model has more and fewer of. Empty if none.
  std::string text;
  int machine_instructions_matched = 0;
};

Difference Compare(const Instructions& machine, const Instructions& model);

// How far some kernels agree.
struct Score {
  int kernels = 0;
  int equal_kernels = 0;
  int instructions = 0;  // Of the machine code.
  int matched_instructions = 0;

  void Add(const KernelListings& kernel);
  std::string Describe() const;  // "9 of 10 kernels equal, 98 of 100 instructions matched"
};

// The difference on each source line that has one.
std::string ExplainByLine(const KernelListings& kernel);

}  // namespace warpcheck::agreement
