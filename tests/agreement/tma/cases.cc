#include "agreement/tma/cases.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "agreement/tma/draw.h"

namespace warpcheck::agreement::tma {
namespace {

constexpr int kChunk = 16;  // TMA's unit of alignment.

// By CUtensorMapDataType.
constexpr int kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
constexpr int kLastType = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ;

// Chooses all of a tensor copy that tiled and im2col maps have in common. Its rows may start inside
// the tensor or before it, and end anywhere.
Copy AnyTensorCopy(Draw& draw, Form form, int rank, int least_size) {
  Copy copy{.form = form};
  MapSpec& map = copy.map;
  const bool loads = form == Form::kTensorLoad;
  map.rank = rank;
  map.type = draw.Between(0, kLastType);
  map.fill = map.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 ? draw.Between(0, 1) : 0;
  map.swizzle = draw.Between(0, 3);
  map.offset = kChunk * draw.OneOf({0, 0, 0, 1, 2, 7});
  const int element = kElementBytes[map.type];
  const int span = map.swizzle == 0 ? 8 : 1 << map.swizzle;
  const int narrower = draw.Between(1, span);
  map.box[0] = draw.OneOf({span, span, narrower}) * kChunk / element;
  map.sizes[0] = draw.Between(1, 200 / element);
  std::uint64_t stride = (map.sizes[0] * element / kChunk + draw.Between(1, 2)) * kChunk;
  for (int axis = 1; axis < rank; ++axis) {
    map.sizes[axis] = draw.Between(least_size, 4);
    map.steps[axis] = draw.OneOf({1, 1, 1, 2, 3});
    map.strides[axis - 1] = stride;
    stride *= map.sizes[axis];
  }
  copy.start[0] = draw.OneOf({0, 0, 1, loads ? -1 : 2}) * kChunk / element;
  copy.shared_offset = 128 * draw.Between(0, 7);
  return copy;
}

Copy Tiled(Draw& draw, Form form, int rank) {
  Copy copy = AnyTensorCopy(draw, form, rank, /*least_size=*/2);
  MapSpec& map = copy.map;
  copy.bytes = map.box[0] * kElementBytes[map.type];
  for (int axis = 1; axis < rank; ++axis) {
    map.box[axis] = draw.Between(1, axis == 1 ? 6 : 2);
    copy.start[axis] = draw.OneOf({0, 0, 1, form == Form::kTensorLoad ? -1 : 1});
    copy.bytes *= (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
  }
  return copy;
}

Copy Im2col(Draw& draw, Form form, int rank) {
  Copy copy = AnyTensorCopy(draw, form, rank, /*least_size=*/3);
  MapSpec& map = copy.map;
  const bool loads = form == Form::kTensorLoad;
  map.is_im2col = true;
  map.box[1] = draw.Between(1, 40);
  copy.bytes = map.box[0] * map.box[1] * kElementBytes[map.type];
  for (int i = 0; i < rank - 2; ++i) {
    // A store's window must lie inside the image.
    map.lower_corner[i] = draw.Between(loads ? -2 : 0, 1);
    map.upper_corner[i] = draw.Between(-1, loads ? 2 : 0);
    const int last = static_cast<int>(map.sizes[i + 1]) - 1 + map.upper_corner[i];
    copy.start[i + 1] = draw.Between(map.lower_corner[i], last);
    copy.offsets[i] = loads ? draw.Between(0, 2) : 0;
  }
  copy.start[rank - 1] = draw.Between(0, 1);
  return copy;
}

// Axis 0 of an interleaved tensor counts slices of 16 or 32 bytes, and may have a step.
Copy Interleaved(Draw& draw, Form form, int rank) {
  Copy copy{.form = form};
  MapSpec& map = copy.map;
  map.type = draw.OneOf({CU_TENSOR_MAP_DATA_TYPE_FLOAT16, CU_TENSOR_MAP_DATA_TYPE_FLOAT32});
  map.fill = draw.Between(0, 1);
  map.rank = rank;
  map.interleave = draw.Between(1, 2);
  map.swizzle = map.interleave == 2 ? 1 : draw.OneOf({0, 0, 1, 2, 3});
  copy.bytes = kChunk * map.interleave;
  for (int axis = 0; axis < rank; ++axis) {
    map.sizes[axis] = axis == 0 ? draw.Between(4, 12) : draw.Between(2, 3);
    map.box[axis] = axis == 0 ? 8 : draw.Between(1, 2);
    map.steps[axis] = draw.OneOf({1, 1, 1, 2});
    if (axis > 0) map.strides[axis - 1] = 128 << 2 * axis;
    copy.start[axis] = draw.Between(form == Form::kTensorLoad ? -1 : 0, 1);
    if (axis == rank - 2) continue;  // A box has one group of channels.
    copy.bytes *= (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
  }
  return copy;
}

Copy Bulk(Draw& draw, Form form) {
  Copy copy{.form = form};
  copy.start[0] = kChunk * draw.Between(0, 20);
  copy.shared_offset = kChunk * draw.Between(0, 20);
  copy.bytes = kChunk * draw.Between(1, draw.OneOf({8, 200}));
  return copy;
}

// A dense tile of 4 KiB, which is enough for each pair of edge values to meet.
Copy WholeTile(Form form, unsigned type) {
  const unsigned columns = 256 / kElementBytes[type];
  return {.form = form,
          .map = {.type = type, .sizes = {columns, 16}, .strides = {256}, .box = {columns, 16}},
          .bytes = 4096};
}

std::vector<Copy> Types() {
  std::vector<Copy> copies;
  for (int type = 0; type <= kLastType; ++type) {
    copies.push_back(WholeTile(Form::kTensorLoad, type));
    copies.push_back(WholeTile(Form::kTensorStore, type));
  }
  return copies;
}

std::vector<Copy> Reductions(Draw& draw) {
  // How many of add, min, max, and, or, xor, inc and dec each type has. s64 lacks add.
  constexpr int kFunctions[] = {0, 0, kTensorReductions, 6, 6, 3, 3, 1, 1, 3, 1, 1, 1};
  std::vector<Copy> copies;
  for (int type = 0; type <= kLastType; ++type) {
    for (int i = type == CU_TENSOR_MAP_DATA_TYPE_INT64 ? 1 : 0; i < kFunctions[type]; ++i) {
      copies.emplace_back(WholeTile(Form::kTensorReduction, type)).reduction = i;
    }
  }
  for (int i = 0; i < kBulkReductions; ++i) {
    copies.push_back({.form = Form::kBulkReduction, .reduction = i, .bytes = kSharedBytes});
  }
  for (int i = 0; i < kRemoteReductions; ++i) {
    copies.push_back({.form = Form::kRemoteReduction, .reduction = i, .bytes = 4096, .blocks = 2});
  }
  for (int added = 0; added < 10;) {
    Copy copy = added % 2 == 0 ? Tiled(draw, Form::kTensorReduction, 2)
                               : Im2col(draw, Form::kTensorReduction, 4);
    if (kFunctions[copy.map.type] == 0 || copy.map.type == CU_TENSOR_MAP_DATA_TYPE_INT64) continue;
    copy.reduction = copy.map.is_im2col ? kTensorReductions : 0;
    copies.push_back(copy);
    ++added;
  }
  return copies;
}

Copy Multicast(Draw& draw, int i) {
  Copy copy = i % 3 == 0   ? Bulk(draw, Form::kBulkLoad)
              : i % 3 == 1 ? Tiled(draw, Form::kTensorLoad, 2)
                           : Im2col(draw, Form::kTensorLoad, 4);
  copy.blocks = draw.OneOf({2, 4});
  copy.multicast_mask = draw.Between(1, (1 << copy.blocks) - 1);
  return copy;
}

// Several lanes of one warp execute the instruction together.
Copy ByLanes(Draw& draw, int i) {
  constexpr int kForms = static_cast<int>(Form::kPrefetch) + 1;
  constexpr int kAlike[] = {1, 3, 32};
  return {.form = static_cast<Form>(i % kForms),
          .map = {.type = CU_TENSOR_MAP_DATA_TYPE_UINT32,
                  .sizes = {32, 64},
                  .strides = {128},
                  .box = {16, 2}},
          .bytes = 128,
          .blocks = 2,
          .lanes = draw.OneOf({7, 32}),
          .lanes_alike = kAlike[i / kForms]};
}

std::vector<Group> MakeGroups() {
  std::vector<Group> groups;
  Draw draw(/*seed=*/0);
  // Each group has a seed of its own, so that a change to one leaves the others as they are.
  const auto add = [&](const char* name, int count, const std::function<Copy(int)>& make) {
    draw = Draw(groups.size() + 1);
    Group& group = groups.emplace_back(Group{name});
    for (int i = 0; i < count; ++i) group.copies.push_back(make(i));
  };
  const auto tensor_form = [](int i) {
    return i % 2 == 0 ? Form::kTensorLoad : Form::kTensorStore;
  };
  groups.push_back({"types", Types()});
  groups.push_back({"reductions", Reductions(draw)});
  add("tiled", 100, [&](int i) { return Tiled(draw, tensor_form(i), 1 + i % 5); });
  add("im2col", 60, [&](int i) { return Im2col(draw, tensor_form(i), 3 + i % 3); });
  add("bulk", 30, [&](int i) {
    constexpr Form kForms[] = {Form::kBulkLoad, Form::kBulkStore, Form::kRemoteStore};
    Copy copy = Bulk(draw, kForms[i % 3]);
    copy.blocks = 2;
    return copy;
  });
  add("multicast", 15, [&](int i) { return Multicast(draw, i); });
  add("lanes", 27, [&](int i) { return ByLanes(draw, i); });
  add("places", 40, [&](int i) {
    Copy copy = Tiled(draw, tensor_form(i / 4), 1 + i % 5);
    copy.place = static_cast<MapPlace>(1 + i % 4);
    return copy;
  });
  add("interleaved", 36, [&](int i) { return Interleaved(draw, tensor_form(i), 3 + i % 3); });
  return groups;
}

}  // namespace

const std::vector<Group>& AllGroups() {
  static const std::vector<Group> groups = MakeGroups();
  return groups;
}

std::string Describe(const Copy& copy) {
  return fmt::format(
      "form {}, reduction {}, {} bytes at {} + {}, shared offset {}, mask {:#x}, {} lanes{}",
      static_cast<int>(copy.form), copy.reduction, copy.bytes, copy.start, copy.offsets,
      copy.shared_offset, copy.multicast_mask, copy.lanes,
      copy.has_map()
          ? fmt::format("; map in place {}: {}", static_cast<int>(copy.place), Describe(copy.map))
          : "");
}

}  // namespace warpcheck::agreement::tma
