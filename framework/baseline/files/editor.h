// Edits to an expectation file, from text to text. Whatever an edit does not concern stays byte for
// byte. Each function takes the text along with what ParseExpectations made of it, and throws an
// Error unless the result reads back as intended.

#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// What some entries are to become, by their keys. One that the file has must be an edited copy of
// that one, since the locations in it tell which comments belong to which of its parts.
using NewEntries = std::map<std::string, BaselineEntry>;

// An entry that keeps its kernels and its metrics has its values changed in place, and any other is
// written anew with its comments. If the file's entries are sorted, new ones go in order, so that
// it does not matter which process writes first. Otherwise they go at the end.
//
// A file gets a [recorded] table along with its first entries. After that, only the conditions that
// the table lists are brought up to date, but `guard` is added to any file. Its `format` rises with
// its first entry that needs that.
std::string SetEntries(std::string_view text, const ExpectationFile& file,
                       const NewEntries& entries, const RecordingConditions& conditions);

// The comments on an entry's lines, and those directly above them, are removed with it.
std::string RemoveEntries(std::string_view text, const ExpectationFile& file,
                          const std::set<std::string>& keys);

// Throws an Error if the edited text of a file is too large to be read again.
void RequireWithinLimit(std::string_view edited, std::string_view path);

// Throws the Error for an edit that did not come out as intended.
[[noreturn]] void RejectEdit(std::string_view path);

}  // namespace warpcheck::internal
