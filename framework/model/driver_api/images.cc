#include "model/driver_api/images.h"

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include <fatbinary_section.h>

#include "binary/fat_binary.h"
#include "model/api/contexts.h"

namespace warpcheck::internal::model {
namespace {

// The first bytes of each kind of image. Anything else is taken for PTX.
constexpr std::string_view kElfStart = "\177ELF";
constexpr std::string_view kFatBinaryStart = "\x50\xED\x55\xBA";
constexpr std::string_view kWrapperStart = "\xB1\x43\x62\x46";
constexpr std::string_view kLinkTimeCodeStart = "\xED\x43\x4E\x7F";
constexpr std::string_view kBitcodeStart = "BC\xC0\xDE";
// The model's own kind. Its size follows, and then its strings, each after its own size.
constexpr std::string_view kLinkedStart = "\177warpcheck linked PTX";

void AppendSized(std::string& bytes, std::string_view part) {
  const std::uint64_t size = part.size();
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
}

Bytes TakeSized(ByteReader& reader) { return reader.Take(reader.Read<std::uint64_t>()); }

AssembledPtx ReadLinkedImage(Bytes image) {
  ByteReader whole(image, kLinkedStart.size());
  ByteReader reader(TakeSized(whole));
  AssembledPtx linked{.cubin = std::string(TakeSized(reader)), .is_linked = true};
  while (!reader.done()) {
    linked.files.push_back(
        {.text = std::string(TakeSized(reader)), .options = std::string(TakeSized(reader))});
  }
  return linked;
}

}  // namespace

Bytes ImageAt(const void* start) {
  Require(start != nullptr);
  const auto* first = static_cast<const char*>(start);
  // No mark has a NUL, so this never reads past the end of a short text.
  const auto begins_with = [first](std::string_view mark) {
    return std::strncmp(first, mark.data(), mark.size()) == 0;
  };
  if (begins_with(kFatBinaryStart)) return FatBinaryAt(start);
  if (begins_with(kWrapperStart)) {
    return FatBinaryAt(static_cast<const __fatBinC_Wrapper_t*>(start)->data);
  }
  if (!begins_with(kLinkedStart)) return first;
  const Bytes head(first, kLinkedStart.size() + sizeof(std::uint64_t));
  return {first, head.size() + ByteReader(head, kLinkedStart.size()).Read<std::uint64_t>()};
}

std::string ReadImage(const char* path) {
  Require(path != nullptr);
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  Require(file.good() && !std::filesystem::is_directory(path, ignored), CUDA_ERROR_FILE_NOT_FOUND);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string_view PtxIn(Bytes image, int capability) {
  if (image.starts_with(kFatBinaryStart)) {
    return TextUpToNul(SelectPtx(ParseFatBinary(image), capability).payload);
  }
  if (image.starts_with(kElfStart)) {
    throw Error(
        "It is a cubin, which is machine code with no PTX. Load the PTX instead: from nvrtcGetPTX, "
        "`nvcc --ptx`, or a Triton kernel's asm[\"ptx\"]. Otherwise begin the test with "
        "WARPCHECK_REQUIRE_GPU().");
  }
  if (image.starts_with(kLinkTimeCodeStart) || image.starts_with(kBitcodeStart)) {
    throw Error(
        "It is code for link-time optimisation, with no PTX. Compile it without -dlto and load the "
        "PTX, or begin the test with WARPCHECK_REQUIRE_GPU().");
  }
  return TextUpToNul(image);
}

std::string LinkedImage(const AssembledPtx& linked) {
  std::string contents;
  AppendSized(contents, linked.cubin);
  for (const PtxFile& file : linked.files) {
    AppendSized(contents, file.text);
    AppendSized(contents, file.options);
  }
  std::string image(kLinkedStart);
  AppendSized(image, contents);
  return image;
}

std::unique_ptr<LoadedBinary> LoadImage(Device& device, Bytes image, JitOptions& options) {
  const int capability = device.chip().capability;
  if (image.starts_with(kFatBinaryStart)) {
    return std::make_unique<LoadedBinary>(FatBinaries{ParseFatBinary(image)}, capability,
                                          device.memory);
  }
  if (image.starts_with(kLinkedStart)) {
    return std::make_unique<LoadedBinary>(ReadLinkedImage(image), capability, device.memory);
  }
  PtxFile ptx{.text = std::string(PtxIn(image, capability)), .options = options.for_ptxas()};
  ToolResult assembled = AssembleFile(ptx, capability);
  options.Check(assembled, capability);
  return std::make_unique<LoadedBinary>(
      AssembledPtx{.files = {std::move(ptx)}, .cubin = std::move(assembled.cubin)}, capability,
      device.memory);
}

}  // namespace warpcheck::internal::model
