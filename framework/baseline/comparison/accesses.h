// The record of a kernel's accesses that an entry keeps, so that a failure can blame the one that
// changed. It decides no verdict. It holds no line numbers and no order, and is written again only
// when a count changes, so moving code leaves it alone.
//
// It has a word for each sort of access on each line, such as `gld4:512,2048,0,512@3fa1`. That is a
// global load of 4 bytes a lane. The numbers are its requests, transactions, excess transactions,
// 128-byte lines, lanes, collisions and requests to host memory, without the zeros at the end. The
// last part is a hash of the line's text, if that could be read.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

namespace warpcheck::internal {

// The lines of source files that were saved with some results, by their paths in the stacks.
// Wherever a pointer to these is null, this machine's files are read.
using SavedSources = std::map<std::string, std::vector<std::string>, std::less<>>;

// `kernel` is one kernel's part of a Profile. This resolves its source lines.
std::string RecordAccesses(const Profile& kernel, const SavedSources* sources);

// One access as the record has it and as it is now. Each is a sum of sites, and has only the
// members that the record keeps. One of the two is unset if the access came or went.
struct AccessPair {
  std::optional<Site> before;
  std::optional<Site> now;
  std::vector<Site> sites;  // Those that make up `now`.
  bool is_edited = false;   // Its line has a text that the record does not know.
};

// Returns the accesses whose counts differ from the record's. An access is known by the text of its
// line or, if that was edited, by its counts. Words of the record that cannot be read are ignored.
std::vector<AccessPair> FindChangedAccesses(std::string_view record, const Profile& kernel,
                                            const SavedSources* sources);

}  // namespace warpcheck::internal
