// cuLink*: linking several files of PTX at run time. The toolkit's assembler and linker check them,
// and give the machine code from which registers are read. The model itself runs their PTX.

#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "model/driver_api/forward.h"
#include "model/driver_api/images.h"

namespace warpcheck::internal::model {
namespace {

struct LinkState {
  JitOptions options;
  std::vector<PtxFile> files;
  std::vector<std::string> objects;  // The machine code of each file.
  std::string image;                 // The result, which lasts as long as the state.
};

HandleTable<LinkState, CUlinkState>& LinkStates() {
  static auto& states = *new HandleTable<LinkState, CUlinkState>;
  return states;
}

void CreateLink(Device&, unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  Require(state != nullptr);
  *state = LinkStates().Add({.options = JitOptions(count, options, values)});
}

void DestroyLink(Device&, CUlinkState state) { LinkStates().Remove(state); }

std::string_view PtxToLink(CUjitInputType type, Bytes input, int capability) try {
  if (type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_LIBRARY) {
    throw Error(
        "It is an object file or an archive. Link its PTX instead, or begin the test with "
        "WARPCHECK_REQUIRE_GPU().");
  }
  return PtxIn(input, capability);
} catch (const Error& error) {
  throw Error(fmt::format("The model cannot link an input of cuLinkAddData or cuLinkAddFile. {}",
                          error.what()));
}

void AddToLink(Device& device, CUlinkState handle, CUjitInputType type, void* data,
               std::size_t bytes, const char* /*name*/, unsigned count, CUjit_option* options,
               void** values) {
  LinkState& state = LinkStates()[handle];
  Require(data != nullptr && bytes > 0 && type < CU_JIT_NUM_INPUT_TYPES);
  const int capability = device.chip().capability;
  PtxFile file{.text = std::string(PtxToLink(type, {static_cast<char*>(data), bytes}, capability)),
               .options = "--compile-only" + state.options.for_ptxas() +
                          JitOptions(count, options, values).for_ptxas()};
  ToolResult assembled = AssembleFile(file, capability);
  state.options.Check(assembled, capability);
  state.files.push_back(std::move(file));
  state.objects.push_back(std::move(assembled.cubin));
}

void AddFileToLink(Device& device, CUlinkState state, CUjitInputType type, const char* path,
                   unsigned count, CUjit_option* options, void** values) {
  std::string input = ReadImage(path);
  AddToLink(device, state, type, input.data(), input.size(), path, count, options, values);
}

void CompleteLink(Device& device, CUlinkState handle, void** image, std::size_t* bytes) {
  LinkState& state = LinkStates()[handle];
  const int capability = device.chip().capability;
  ToolResult linked = LinkObjects(state.files, state.objects, capability);
  state.options.Check(linked, capability);
  state.image = LinkedImage({.files = state.files, .cubin = std::move(linked.cubin)});
  Put(image, state.image.data());
  if (bytes != nullptr) *bytes = state.image.size();
}

}  // namespace

std::vector<EntryPoint> LinkCalls() {
  return {
      WARPCHECK_SERVE(cuLinkCreate, CreateLink),     WARPCHECK_SERVE(cuLinkAddData, AddToLink),
      WARPCHECK_SERVE(cuLinkAddFile, AddFileToLink), WARPCHECK_SERVE(cuLinkComplete, CompleteLink),
      WARPCHECK_SERVE(cuLinkDestroy, DestroyLink),
  };
}

}  // namespace warpcheck::internal::model
