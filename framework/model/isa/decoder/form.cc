#include "model/isa/decoder/form.h"

#include <algorithm>
#include <bitset>
#include <stdexcept>
#include <string>
#include <utility>

#include "model/ptx/syntax.h"

namespace warpcheck::internal::model {
namespace {

constexpr std::size_t kMostChoices = 32;

struct Abbreviation {
  std::string_view name;
  std::string_view alternatives;
};

constexpr Abbreviation kAbbreviations[] = {
    {"$bits", "b16|b32|b64"},
    {"$unsigned", "u16|u32|u64"},
    {"$signed", "s16|s32|s64"},
    {"$int", "$unsigned|$signed"},
    {"$int8", "u8|s8|$int"},
    {"$word", "u32|s32"},
    {"$words", "$word|u64|s64"},
    {"$scalar", "$bits|$int|f32|f64"},
    {"$in_memory", "b8|u8|s8|$scalar|b128"},
    {"$tiny_pair", "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2"},
    {"$round", "rn|rz|rm|rp"},
    {"$round_whole", "rni|rzi|rmi|rpi"},
    {"$order", "eq|ne|lt|le|gt|ge"},
    {"$unsigned_order", "$order|lo|ls|hi|hs"},
    {"$float_order", "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"$logic", "and|or|xor"},
    {"$wmma_k16", "m16n16k16|m32n8k16|m8n32k16"},
    {"$wmma_shape", "$wmma_k16|m16n16k8|m8n8k4|m8n8k32|m8n8k128"},
    {"$layout", "row|col"},
    {"$scope", "cta|cluster|gpu|sys"},
    {"$atomic_order", "relaxed|acquire|release|acq_rel"},
    {"$own_shared", "shared|shared::cta"},
    {"$shared", "$own_shared|shared::cluster"},
    {"$space", "global|const|local|$shared|param|param::entry|param::func"},
    {"$l1_policy",
     "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"},
    {"$l2_policy", "L2::evict_normal|L2::evict_first|L2::evict_last"},
    {"$l2_prefetch", "L2::64B|L2::128B|L2::256B"},
};

// Removes the text up to the separator, and returns it.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + 1));
  return first;
}

void Expand(std::string_view word, std::vector<std::string_view>& alternatives) {
  while (!word.empty()) {
    const std::string_view alternative = TakeUntil(word, '|');
    if (!alternative.starts_with('$')) {
      alternatives.push_back(alternative);
      continue;
    }
    const auto* known = std::ranges::find(kAbbreviations, alternative, &Abbreviation::name);
    if (known == std::end(kAbbreviations)) {
      throw std::logic_error("A form uses the unknown abbreviation " + std::string(alternative));
    }
    Expand(known->alternatives, alternatives);
  }
}

bool Matches(std::string_view alternative, std::string_view modifier) {
  const std::size_t star = alternative.find('*');
  if (star == std::string_view::npos) return alternative == modifier;
  return modifier.starts_with(alternative.substr(0, star)) &&
         modifier.ends_with(alternative.substr(star + 1));
}

}  // namespace

Form::Form(std::string_view text) {
  Expand(TakeUntil(text, ' '), names_);
  while (!text.empty()) {
    const std::string_view word = TakeUntil(text, ' ');
    Choice choice{.is_optional = word.starts_with('[')};
    Expand(choice.is_optional ? word.substr(1, word.size() - 2) : word, choice.alternatives);
    choice.is_type = ptx::FindType(choice.alternatives.at(0)).has_value();
    choices_.push_back(std::move(choice));
  }
}

bool Form::Fits(std::span<const std::string_view> modifiers) const {
  std::bitset<kMostChoices> made;
  const auto place = [&](std::string_view modifier) {
    bool earlier_type_is_missing = false;
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      const Choice& choice = choices_[i];
      if (made.test(i) || (choice.is_type && std::exchange(earlier_type_is_missing, true)))
        continue;
      const auto matches = [&](std::string_view each) { return Matches(each, modifier); };
      if (std::ranges::none_of(choice.alternatives, matches)) continue;
      made.set(i);
      return true;
    }
    return false;
  };
  if (!std::ranges::all_of(modifiers, place)) return false;
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    if (!made.test(i) && !choices_[i].is_optional) return false;
  }
  return true;
}

}  // namespace warpcheck::internal::model
