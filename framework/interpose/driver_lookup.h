// The calls by which a program asks for a function of the driver by name, as the model serves them.
// They give out libwarpcheck's own stand-ins. A function that the model lacks is therefore found,
// and is refused by name only if it is called.

#pragma once

#include <span>
#include <string_view>

#include "model/api/entry_points.h"

namespace warpcheck::internal::interpose {

// One version of one function of the driver.
struct DriverFunction {
  std::string_view name;           // As a program asks for it: "cuMemcpyHtoD".
  int release;                     // The CUDA release that brought this version: 7000 for 7.0.
  std::string_view exported_name;  // "cuMemcpyHtoD_v2_ptds".
  void (*stand_in)();
};

// All of the toolkit's, with each function's versions in order. trampolines.cc defines it.
std::span<const DriverFunction> DriverFunctions();

// cuGetProcAddress, cudaGetDriverEntryPoint and their variants, and cuGetExportTable.
const model::EntryPointTable& LookupEntryPoints();

}  // namespace warpcheck::internal::interpose
