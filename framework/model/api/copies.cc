// Copies and fills, of memory, arrays and symbols.

#include "model/api/array_copies.h"
#include "model/api/serve.h"
#include "model/device/transfers.h"

namespace warpcheck::internal::model {
namespace {

// Each of these prepares an action, which Transfer, below, runs or submits.

NodeAction Copy2D(Device& device, void* to, std::size_t to_pitch, const void* from,
                  std::size_t from_pitch, std::size_t width, std::size_t height,
                  cudaMemcpyKind kind) {
  return PrepareCopy(device, PitchedBox(to, to_pitch, width, height),
                     PitchedBox(from, from_pitch, width, height), kind);
}

NodeAction CopyPeer(Device& device, void* to, int to_device, const void* from, int from_device,
                    std::size_t bytes) {
  RequireDeviceZero(to_device);
  RequireDeviceZero(from_device);
  return PrepareLinearCopy(device, to, from, bytes, cudaMemcpyDeviceToDevice);
}

void* InSymbol(Device& device, const void* symbol, std::size_t bytes, std::size_t offset) {
  const DeviceVariable variable = device.VariableAt(symbol);
  Require(offset <= variable.size && bytes <= variable.size - offset);
  return static_cast<std::byte*>(variable.address) + offset;
}

NodeAction CopyToSymbol(Device& device, const void* symbol, const void* from, std::size_t bytes,
                        std::size_t offset, cudaMemcpyKind kind) {
  Require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost,
          cudaErrorInvalidMemcpyDirection);
  return PrepareLinearCopy(device, InSymbol(device, symbol, bytes, offset), from, bytes, kind);
}

NodeAction CopyFromSymbol(Device& device, void* to, const void* symbol, std::size_t bytes,
                          std::size_t offset, cudaMemcpyKind kind) {
  Require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost,
          cudaErrorInvalidMemcpyDirection);
  return PrepareLinearCopy(device, to, InSymbol(device, symbol, bytes, offset), bytes, kind);
}

NodeAction Fill(Device& device, void* start, int value, std::size_t bytes) {
  return PrepareFill(device, LinearBox(start, bytes), value);
}

NodeAction Fill2D(Device& device, void* start, std::size_t pitch, int value, std::size_t width,
                  std::size_t height) {
  return PrepareFill(device, PitchedBox(start, pitch, width, height), value);
}

NodeAction Fill3D(Device& device, cudaPitchedPtr volume, int value, cudaExtent extent) {
  return PrepareFill(device, BoxIn(volume, {}, extent), value);
}

// Makes the synchronous and the asynchronous entry point out of one function that prepares a copy
// or a fill.
template <auto kPrepare, cudaGraphNodeType kType>
struct Transfer;

template <typename... Arguments, NodeAction (*kPrepare)(Device&, Arguments...),
          cudaGraphNodeType kType>
struct Transfer<kPrepare, kType> {
  static void Now(Device& device, Arguments... arguments) {
    RequireNotCapturing(device.UseStream(nullptr));
    RequireNoKernelFault();
    kPrepare(device, arguments...)();
  }

  static void InStream(Device& device, Arguments... arguments, cudaStream_t stream) {
    device.Submit(stream, {kType, kPrepare(device, arguments...)});
  }
};

template <auto kPrepare>
using Copying = Transfer<kPrepare, cudaGraphNodeTypeMemcpy>;
template <auto kPrepare>
using Filling = Transfer<kPrepare, cudaGraphNodeTypeMemset>;

void GetSymbolAddress(Device& device, void** address, const void* symbol) {
  Put(address, device.VariableAt(symbol).address);
}

void GetSymbolSize(Device& device, std::size_t* bytes, const void* symbol) {
  Put(bytes, device.VariableAt(symbol).size);
}

}  // namespace

std::vector<EntryPoint> CopyEntryPoints() {
  return {
      WARPCHECK_SERVE(cudaMemcpy, Copying<PrepareLinearCopy>::Now),
      WARPCHECK_SERVE(cudaMemcpyAsync, Copying<PrepareLinearCopy>::InStream),
      WARPCHECK_SERVE(cudaMemcpy2D, Copying<Copy2D>::Now),
      WARPCHECK_SERVE(cudaMemcpy2DAsync, Copying<Copy2D>::InStream),
      WARPCHECK_SERVE(cudaMemcpy3D, Copying<PrepareVolumeCopy>::Now),
      WARPCHECK_SERVE(cudaMemcpy3DAsync, Copying<PrepareVolumeCopy>::InStream),
      WARPCHECK_SERVE(cudaMemcpyPeer, Copying<CopyPeer>::Now),
      WARPCHECK_SERVE(cudaMemcpyPeerAsync, Copying<CopyPeer>::InStream),
      WARPCHECK_SERVE(cudaMemcpyToSymbol, Copying<CopyToSymbol>::Now),
      WARPCHECK_SERVE(cudaMemcpyToSymbolAsync, Copying<CopyToSymbol>::InStream),
      WARPCHECK_SERVE(cudaMemcpyFromSymbol, Copying<CopyFromSymbol>::Now),
      WARPCHECK_SERVE(cudaMemcpyFromSymbolAsync, Copying<CopyFromSymbol>::InStream),
      WARPCHECK_SERVE(cudaMemcpy2DToArray, Copying<Copy2DToArray>::Now),
      WARPCHECK_SERVE(cudaMemcpy2DToArrayAsync, Copying<Copy2DToArray>::InStream),
      WARPCHECK_SERVE(cudaMemcpy2DFromArray, Copying<Copy2DFromArray>::Now),
      WARPCHECK_SERVE(cudaMemcpy2DFromArrayAsync, Copying<Copy2DFromArray>::InStream),
      WARPCHECK_SERVE(cudaMemcpy2DArrayToArray, Copying<Copy2DBetweenArrays>::Now),
      WARPCHECK_SERVE(cudaMemcpyToArray, Copying<CopyToArray>::Now),
      WARPCHECK_SERVE(cudaMemcpyToArrayAsync, Copying<CopyToArray>::InStream),
      WARPCHECK_SERVE(cudaMemcpyFromArray, Copying<CopyFromArray>::Now),
      WARPCHECK_SERVE(cudaMemcpyFromArrayAsync, Copying<CopyFromArray>::InStream),
      WARPCHECK_SERVE(cudaMemcpyArrayToArray, Copying<CopyBetweenArrays>::Now),
      WARPCHECK_SERVE(cudaMemset, Filling<Fill>::Now),
      WARPCHECK_SERVE(cudaMemsetAsync, Filling<Fill>::InStream),
      WARPCHECK_SERVE(cudaMemset2D, Filling<Fill2D>::Now),
      WARPCHECK_SERVE(cudaMemset2DAsync, Filling<Fill2D>::InStream),
      WARPCHECK_SERVE(cudaMemset3D, Filling<Fill3D>::Now),
      WARPCHECK_SERVE(cudaMemset3DAsync, Filling<Fill3D>::InStream),
      WARPCHECK_SERVE(cudaGetSymbolAddress, GetSymbolAddress),
      WARPCHECK_SERVE(cudaGetSymbolSize, GetSymbolSize),
  };
}

}  // namespace warpcheck::internal::model
