// A form says which combinations of modifiers and types an instruction's function was written for.
// The model runs only instructions that fit a form, so whatever a later PTX adds is unsupported
// until someone has looked at it, and cannot be mistaken for something older.

#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace warpcheck::internal::model {

// A form is written as words with spaces between them, such as "min|max [relu] s32|s16x2":
//
//   the first word   the instruction's names
//   a|b              one of these modifiers is required
//   [a|b]            one of them is allowed
//   $round           stands for several alternatives, which form.cc lists
//   m64n*k8          any modifier that starts and ends so; the decoding function checks the rest
//
// As in PTX, types must come in their order, and the other modifiers may come anywhere.
class Form {
 public:
  // One word after the first.
  struct Choice {
    std::vector<std::string_view> alternatives;
    bool is_optional = false;
    bool is_type = false;
  };

  // The text must outlive the form.
  explicit Form(std::string_view text);

  // Whether an instruction with one of the form's names, and with these modifiers, is of this form.
  bool Fits(std::span<const std::string_view> modifiers) const;

  const std::vector<std::string_view>& names() const { return names_; }
  const std::vector<Choice>& choices() const { return choices_; }

 private:
  std::vector<std::string_view> names_;
  std::vector<Choice> choices_;
};

}  // namespace warpcheck::internal::model
