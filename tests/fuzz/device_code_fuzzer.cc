// Reads the input as a fat binary, and as a cubin with the readers of both backends.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "binary/cubin.h"
#include "binary/cubin_metadata.h"
#include "binary/fat_binary.h"
#include "binary/line_table.h"
#include "fuzzer.h"

namespace warpcheck::internal::fuzz {
namespace {

void LookUpLines(const Cubin& cubin) {
  const LineTable lines(cubin);
  std::set<std::string_view> functions = {""};
  for (const auto& [at, target] : cubin.Relocations(".debug_line")) {
    functions.insert(target.function);
  }
  for (const std::string_view function : functions) {
    for (const std::uint64_t offset : {0, 16, 64, 160, 512, 4096}) {
      for (const SourceLocation& location : lines.Lookup(function, offset)) {
        Require(location.line > 0, "a location has a line");
      }
    }
  }
}

void ReadCubin(Bytes bytes) {
  ReadResources(bytes);
  ReadSharedBytes(bytes, "", 90);
  ReadSharedOffsets(bytes, 90);
  ReadPtxCapability(bytes);
  IsLinkedWithoutOptimisation(bytes);
  AllowRefusal([&] {
    const Cubin cubin(bytes);
    AllowRefusal([&] { cubin.ReadCalls(); });
    AllowRefusal([&] { LookUpLines(cubin); });
    for (const auto& kernel : cubin.Kernels()) {
      ReadSpillInstructions(cubin, kernel);
      ReadPartlyUsedAccesses(cubin, kernel);
    }
  });
}

void ReadFatBinary(Bytes bytes) {
  const std::vector<FatBinaryEntry> entries = ParseFatBinary(bytes);
  Require(FatBinaryAt(bytes.data()).size() <= bytes.size(), "a container is within bounds");
  for (const FatBinaryEntry& entry : entries) {
    // A copy ends where the entry does, so that AddressSanitizer sees a read into the next one.
    const std::vector copy(entry.payload.begin(), entry.payload.end());
    if (entry.kind == EntryKind::kCubin) ReadCubin({copy.data(), copy.size()});
  }
  for (const int capability : {75, 90, 120}) {
    const FatBinaryEntry* cubin = SelectCubin(entries, capability);
    Require(cubin == nullptr || cubin->capability / 10 == capability / 10, "the cubin can run");
    AllowRefusal([&] {
      const FatBinaryEntry& ptx = SelectPtx(entries, capability);
      Require(ptx.capability <= capability && !ptx.is_compressed, "the PTX can run");
    });
  }
}

}  // namespace
}  // namespace warpcheck::internal::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const warpcheck::internal::Bytes bytes(reinterpret_cast<const char*>(data), size);
  warpcheck::internal::fuzz::AllowRefusal([&] { warpcheck::internal::fuzz::ReadFatBinary(bytes); });
  warpcheck::internal::fuzz::ReadCubin(bytes);
  return 0;
}
