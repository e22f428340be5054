// Reads and edits a few entries of a large expectation file without parsing all the others. CTest
// gives each test a process, and parsing every entry in each would make a suite's cost quadratic.
//
// A mistake anywhere in the file must still be found. So an entry is left unparsed only if it is
// known to be valid (see entry_finder.h), and no other entry has its key.

#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "baseline/files/entry_finder.h"
#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// An expectation file with empty lines in place of some entries, so that the others keep their line
// numbers. It points into its ExpectationText.
struct Excerpt {
  // Some entries in a row that were left out.
  struct Omission {
    std::string_view text;
    std::size_t lines = 0;
    std::string_view next_key;  // Of the entry that follows them.
  };

  std::string text;
  ExpectationFile file;  // What ParseExpectations makes of `text`.
  std::vector<Omission> omissions;
};

// The text of one expectation file, with the places of its entries.
class ExpectationText {
 public:
  ExpectationText(std::string text, std::string path);
  // A file that does not exist is empty. Throws an Error if it cannot be read.
  explicit ExpectationText(const std::filesystem::path& path)
      : ExpectationText(ReadExpectationText(path), path) {}
  ExpectationText(const ExpectationText&) = delete;
  ExpectationText& operator=(const ExpectationText&) = delete;

  // These throw the same Error if any part of the file is invalid.
  ExpectationFile Parse() const { return ParseExpectations(text_, path_); }
  // The excerpt has the entries of these keys, and the neighbours that new ones would go between.
  Excerpt ExcerptFor(const std::set<std::string>& keys) const;

  // Takes what SetEntries has made of an excerpt's text, and puts the omitted entries back. The
  // result is what SetEntries would have made of the whole text.
  std::string Restore(const Excerpt& excerpt, std::string_view edited) const;

 private:
  const std::string text_;
  const std::string path_;
  const std::vector<FoundEntry> entries_ = FindEntries(text_);
};

}  // namespace warpcheck::internal
