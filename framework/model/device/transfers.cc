#include "model/device/transfers.h"

#include <algorithm>
#include <cstring>

#include "model/device/recording.h"

namespace warpcheck::internal::model {
namespace {

bool IsEmpty(const Box& box) {
  return box.extent.width == 0 || box.extent.height == 0 || box.extent.depth == 0;
}

// The pitch of a single row means nothing.
bool RowsOverlap(const Box& box) {
  return (box.extent.height > 1 || box.extent.depth > 1) && box.extent.width > box.row_pitch;
}

// A box may be in the host's pageable memory, unless it is said to be on the device. But one that
// starts in an allocation has to end in it.
void RequireInBounds(Device& device, const Box& box, bool on_device) {
  if (IsEmpty(box)) return;
  Require(box.start != nullptr && !(box.array && box.array->expired()));
  Require(!RowsOverlap(box), cudaErrorInvalidPitchValue);
  const std::optional<Allocation> allocation = device.memory.Containing(box.start);
  Require(allocation || !on_device);
  if (!allocation || (allocation->kind == MemoryKind::kRegistered && !on_device)) return;
  std::uint64_t room =
      allocation->range.begin + allocation->range.size - reinterpret_cast<std::uint64_t>(box.start);
  const auto take = [&](std::uint64_t count, std::uint64_t pitch) {
    Require(pitch == 0 || count <= room / pitch);
    room -= count * pitch;
  };
  take(box.extent.depth - 1, box.slice_pitch);
  take(box.extent.height - 1, box.row_pitch);
  take(box.extent.width, 1);
}

void RequireLive(Device& device, const Box& box) {
  const std::optional<Allocation> allocation = device.memory.Containing(box.start);
  Require(IsEmpty(box) || !allocation || allocation->is_live);
}

template <typename Visit>
void ForEachRow(const Box& box, const Visit& visit) {
  if (IsEmpty(box)) return;
  for (std::size_t z = 0; z < box.extent.depth; ++z) {
    for (std::size_t y = 0; y < box.extent.height; ++y) visit(y, z);
  }
}

// Adds the box's bytes to a count of each recording that is running.
void RecordTransfer(Device& device, std::uint64_t Transfers::* count, const Box& box) {
  for (Recording* recording : CurrentRecordings(device)) {
    recording->transfers().*count += box.extent.width * box.extent.height * box.extent.depth;
    if (SimulatedCaches* caches = recording->caches()) caches->Write(box);
  }
}

std::byte* RowStart(const Box& box, std::size_t y, std::size_t z) {
  return static_cast<std::byte*>(box.start) + y * box.row_pitch + z * box.slice_pitch;
}

}  // namespace

Box PitchedBox(const void* start, std::size_t pitch, std::size_t width, std::size_t height) {
  return {.start = const_cast<void*>(start), .extent = {width, height, 1}, .row_pitch = pitch};
}

Box BoxIn(const cudaPitchedPtr& volume, const cudaPos& corner, const cudaExtent& extent) {
  Require(volume.ptr != nullptr);
  Box box{.start = volume.ptr,
          .extent = extent,
          .row_pitch = volume.pitch,
          .slice_pitch = volume.pitch * volume.ysize};
  box.start = RowStart(box, corner.y, corner.z) + corner.x;
  return box;
}

Box BoxIn(const Array& array, const cudaPos& corner, const cudaExtent& extent) {
  const TexelBox& texels = array.box;
  const auto fits = [](std::size_t start, std::size_t length, std::size_t size) {
    return start <= size && length <= size - start;
  };
  Require(fits(corner.x, extent.width, texels.row_pitch) &&
          fits(corner.y, extent.height, texels.size[1]) &&
          fits(corner.z, extent.depth, texels.size[2]));
  Box box =
      BoxIn({texels.start, texels.row_pitch, texels.row_pitch, texels.size[1]}, corner, extent);
  box.array = array.memory;
  return box;
}

const Array& ArrayOf(Device& device, cudaArray_const_t handle) {
  return device.arrays[const_cast<cudaArray_t>(handle)];
}

// A graph may be launched after its memory has been freed, so each action checks once more.

NodeAction PrepareCopy(Device& device, const Box& to, const Box& from, cudaMemcpyKind kind) {
  Require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  Require(kind == cudaMemcpyDefault || ((to_device || !to.array) && (from_device || !from.array)),
          cudaErrorInvalidMemcpyDirection);
  const auto check = [&device, to, from, to_device, from_device] {
    RequireInBounds(device, to, to_device);
    RequireInBounds(device, from, from_device);
  };
  check();
  return [&device, check, to, from] {
    check();
    RequireLive(device, to);
    RequireLive(device, from);
    RecordTransfer(device, &Transfers::bytes_copied, to);
    ForEachRow(to, [&](std::size_t y, std::size_t z) {
      std::memmove(RowStart(to, y, z), RowStart(from, y, z), to.extent.width);
    });
  };
}

NodeAction PrepareLinearCopy(Device& device, void* to, const void* from, std::size_t bytes,
                             cudaMemcpyKind kind) {
  return PrepareCopy(device, LinearBox(to, bytes), LinearBox(from, bytes), kind);
}

NodeAction PrepareVolumeCopy(Device& device, const cudaMemcpy3DParms* copy) {
  Require(copy != nullptr);
  // If an array takes part, the width is in its texels. So is x at both ends, although NVIDIA
  // documents bytes for a pointer's.
  const auto texel_bytes = [&](cudaArray_t array) {
    return array != nullptr ? ArrayOf(device, array).format.bytes() : 0;
  };
  const U32 to_unit = texel_bytes(copy->dstArray);
  const U32 from_unit = texel_bytes(copy->srcArray);
  Require(to_unit == from_unit || to_unit == 0 || from_unit == 0);
  const U32 unit = std::max({to_unit, from_unit, 1U});
  cudaExtent extent = copy->extent;
  Require(!__builtin_mul_overflow(extent.width, unit, &extent.width));
  const auto end = [&](cudaArray_t array, const cudaPitchedPtr& volume, cudaPos corner) {
    Require(!__builtin_mul_overflow(corner.x, unit, &corner.x));
    if (array == nullptr) return BoxIn(volume, corner, extent);
    Require(volume.ptr == nullptr);
    return BoxIn(ArrayOf(device, array), corner, extent);
  };
  return PrepareCopy(device, end(copy->dstArray, copy->dstPtr, copy->dstPos),
                     end(copy->srcArray, copy->srcPtr, copy->srcPos), copy->kind);
}

NodeAction PrepareFill(Device& device, const Box& box, std::uint32_t value,
                       std::size_t value_bytes) {
  Require(value_bytes == 1 || value_bytes == 2 || value_bytes == 4);
  Require(IsEmpty(box) || !RowsOverlap(box));
  RequireInBounds(device, box, /*on_device=*/true);
  return [&device, box, value, value_bytes] {
    RequireInBounds(device, box, /*on_device=*/true);
    RequireLive(device, box);
    RecordTransfer(device, &Transfers::bytes_set, box);
    ForEachRow(box, [&](std::size_t y, std::size_t z) {
      std::byte* row = RowStart(box, y, z);
      if (value_bytes == 1) {
        std::memset(row, static_cast<int>(value), box.extent.width);
        return;
      }
      for (std::size_t x = 0; x < box.extent.width; x += value_bytes) {
        std::memcpy(row + x, &value, value_bytes);
      }
    });
  };
}

}  // namespace warpcheck::internal::model
