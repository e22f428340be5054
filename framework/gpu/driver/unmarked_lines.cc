#include "gpu/driver/unmarked_lines.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace warpcheck::internal::gpu {
namespace {

constexpr int kNoBlock = -1;

// Whether a line of PTX has an instruction that begins so.
bool HasInstruction(std::string_view line, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) {
    const std::size_t at = line.find(start);
    return at != std::string_view::npos &&
           (at == 0 || std::string_view(" \t{;").find(line[at - 1]) != std::string_view::npos);
  });
}

bool HasInstructionOf(Unmarked kind, std::string_view line) {
  if (kind == Unmarked::kWgmma) return HasInstruction(line, {"wgmma.mma_async"});
  if (kind == Unmarked::kTexture) return HasInstruction(line, {"tex.", "tld4.", "txq.", "suq."});
  return HasInstruction(line, {"suld.", "sust.", "sured."});
}

// Where the instructions of one kind are in the PTX. A basic block is known by its first line.
struct PtxOutline {
  PtxOutline(Unmarked kind, std::span<const PtxOrigin> code, std::string_view ptx) {
    std::set<int> marked;
    for (const PtxOrigin& each : code) marked.insert(each.ptx_line);
    std::map<int, std::vector<int>> in_function;
    bool function_has_code = false;  // The PTX also has functions that are not part of this code.
    const auto end_function = [&] {
      if (std::exchange(function_has_code, false)) lines_of_block.merge(in_function);
      in_function.clear();
    };
    for (int number = 1, block = 1; !ptx.empty(); ++number) {
      const std::string_view line = ptx.substr(0, ptx.find('\0'));
      ptx.remove_prefix(std::min(ptx.size(), line.size() + 1));
      const bool starts_function = HasInstruction(line, {".entry", ".func"});
      if (starts_function) end_function();
      if (starts_function || line.ends_with(':')) block = number;
      block_of_line.push_back(block);
      function_has_code |= marked.contains(number);
      if (HasInstructionOf(kind, line)) in_function[block].push_back(number);
      if (HasInstruction(line, {"bra ", "bra.", "bra\t"})) block = number + 1;
    }
    end_function();
  }

  // Only a block that has such instructions counts.
  int BlockOf(int line) const {
    const bool is_known = line > 0 && line < std::ssize(block_of_line);
    return is_known && lines_of_block.contains(block_of_line[line]) ? block_of_line[line]
                                                                    : kNoBlock;
  }

  std::vector<int> block_of_line{kNoBlock};
  std::map<int, std::vector<int>> lines_of_block;
};

// An instruction that is to be placed, with the blocks of the nearest ones that have a line.
struct Unplaced {
  std::size_t index = 0;
  int block_before = kNoBlock;
  int block_after = kNoBlock;
};

std::vector<Unplaced> UnplacedIn(std::span<const PtxOrigin> code, Unmarked kind,
                                 const PtxOutline& outline) {
  std::vector<Unplaced> all;
  std::size_t followed = 0;  // So many have their block_after.
  int latest = kNoBlock;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].unmarked == kind) all.push_back({.index = i, .block_before = latest});
    const int block = code[i].unmarked ? kNoBlock : outline.BlockOf(code[i].ptx_line);
    if (block == kNoBlock) continue;
    latest = block;
    while (followed < all.size()) all[followed++].block_after = block;
  }
  for (Unplaced& each : all) {
    if (each.block_before == kNoBlock) each.block_before = each.block_after;
    if (each.block_after == kNoBlock) each.block_after = each.block_before;
  }
  return all;
}

}  // namespace

std::optional<Unmarked> UnmarkedKindOf(const MachineInstruction& instruction) {
  if (instruction.IsWgmma()) return Unmarked::kWgmma;
  if (instruction.UsesTextureUnit()) return Unmarked::kTexture;
  if (instruction.AsSurfaceAccess()) return Unmarked::kSurface;
  return std::nullopt;
}

// ptxas may reorder the instructions within a block, but those run equally often, so it does not
// matter which gets which of the block's lines.
std::map<std::size_t, std::vector<int>> PtxLinesOf(Unmarked kind, std::span<const PtxOrigin> code,
                                                   std::string_view ptx) {
  const PtxOutline outline(kind, code, ptx);
  const std::vector<Unplaced> unplaced = UnplacedIn(code, kind, outline);
  std::vector<int> all_lines;
  for (const auto& [block, lines] : outline.lines_of_block) {
    std::ranges::copy(lines, std::back_inserter(all_lines));
  }

  // Mostly ptxas keeps each instruction, and keeps the blocks in order.
  std::map<std::size_t, std::vector<int>> found;
  const auto is_beside = [&](const Unplaced& each, int line) {
    const int block = outline.BlockOf(line);
    return block == each.block_before || block == each.block_after || each.block_after == kNoBlock;
  };
  if (std::ranges::equal(unplaced, all_lines, is_beside)) {
    for (std::size_t i = 0; i < unplaced.size(); ++i) found[unplaced[i].index] = {all_lines[i]};
    return found;
  }

  // Otherwise an instruction belongs to the block that surrounds it. Unrolling repeats a block's
  // instructions all together, so any other number of them leaves the matter open.
  std::map<int, std::vector<std::size_t>> members;
  for (const Unplaced& each : unplaced) members[each.block_before].push_back(each.index);
  const bool adds_up = std::ranges::all_of(outline.lines_of_block, [&](const auto& block) {
    const auto its = members.find(block.first);
    return its != members.end() && its->second.size() % block.second.size() == 0;
  });
  for (const Unplaced& each : unplaced) {
    std::vector<int>& lines = found[each.index];
    if (each.block_before != kNoBlock) {
      const std::vector<int>& own = outline.lines_of_block.at(each.block_before);
      const std::vector<std::size_t>& its = members[each.block_before];
      lines.push_back(own[(std::ranges::lower_bound(its, each.index) - its.begin()) % own.size()]);
    }
    if (!adds_up) {
      std::ranges::copy(all_lines, std::back_inserter(lines));
    } else if (each.block_after != each.block_before) {
      std::ranges::copy(outline.lines_of_block.at(each.block_after), std::back_inserter(lines));
    }
  }
  return found;
}

}  // namespace warpcheck::internal::gpu
