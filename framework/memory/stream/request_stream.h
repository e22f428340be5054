// The one interface between running a kernel and accounting for it. Whatever runs the kernel emits
// each warp's memory requests, and any number of receivers make of them what they need.
//
// A receiver that counts requests looks like this:
//
//   class Counter : public RequestReceiver {
//     class MyChannel : public RequestChannel {
//       void Receive(U64, std::span<const WarpRequest> batch) override { count_ += batch.size(); }
//       void Finish() override { total_ += count_; }  // total_ is the Counter's, and atomic.
//     };
//     std::unique_ptr<RequestChannel> Open() override { return std::make_unique<MyChannel>(...); }
//   };

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <warpcheck/measurement.h>
#include <warpcheck/site.h>

#include "memory/rules/atomics.h"
#include "memory/rules/lanes.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Where requests come from: one memory instruction of the machine code, reached through one chain
// of calls. It lasts until its channel has finished.
struct RequestSite {
  // A channel's sites are numbered from 0, so that it can keep what it knows of them in a vector.
  std::size_t number = 0;
  // Identifies the site in every channel and launch of the kernel, and sorts in program order. It
  // has two numbers for each call that led here (the call's instruction, and the function that it
  // reached), and then two for the site (its instruction, and its index among the function's
  // accesses).
  std::vector<U32> position;
  // Finds the source lines, which is too slow to do for every launch.
  std::function<Stack()> find_stack;

  Access access;  // Its space is not used: with a generic address, each request has its own.
  AtomicLowering atomic;
  U32 alignment = 1;      // Any two addresses of the site differ by a multiple of this.
  std::vector<Gap> gaps;  // Traffic that no request describes, without its kernel and stack.
};

// Which lanes take part in a request, and how their addresses relate. Most requests differ from
// their site's last only in where they start, so a receiver can do its work once for each pattern.
struct LanePattern {
  static constexpr U64 kOneOff = 0;

  // Requests of one site with equal ids have equal patterns, unless the id is kOneOff.
  U64 id = kOneOff;
  Space space = Space::kGlobal;
  Mask lanes = 0;          // None for a cp.async that only fills its destination with zeros.
  bool is_remote = false;  // The lanes reach another block's shared memory.
  Addresses offsets{};     // From the request's base, modulo 2^64. Any for an inactive lane.
  // The least and the greatest offset of an active lane, if the sender has them at hand.
  std::optional<std::pair<S32, S32>> extent;
  const Destinations* destinations = nullptr;  // As in Request. Such a pattern is a one-off.
  const BulkCopy* copy = nullptr;              // Likewise.

  Addresses At(U64 base) const {
    Addresses addresses;
    for (int lane = 0; lane < kLanes; ++lane) addresses[lane] = base + offsets[lane];
    return addresses;
  }
};

// One execution of a site by one warp. Unlike the Request that the rules price, it gives the
// addresses as a pattern and a base. They have been checked, and are pointers in
// global memory, offsets in the block's shared memory, or offsets in each lane's own local memory.
struct WarpRequest {
  const RequestSite* site;
  const LanePattern* pattern;
  U64 base;

  Addresses addresses() const { return pattern->At(base); }
};

// Receives the part of one launch that one host thread runs. Only that thread calls it, so it needs
// no lock until it finishes. A block stays on one thread.
class RequestChannel {
 public:
  virtual ~RequestChannel() = default;

  // Called when a site first executes, before any of its requests.
  virtual void AddSite(const RequestSite& /*site*/) {}

  // The next requests, in the order in which they were made, all by the block with this linear
  // index in the grid. They and their patterns are valid only during the call.
  virtual void Receive(U64 block, std::span<const WarpRequest> batch) = 0;

  // A channel that follows warps gets batches that are each of one warp, and the next two calls.
  virtual bool FollowsWarps() const { return false; }
  // The batches from now on are by this warp of this block.
  virtual void SetWarp(U64 /*block*/, int /*warp*/) {}
  // The block of the present warp has ended.
  virtual void EndBlock() {}

  // There are no more. Not called once the kernel has faulted. Other channels may still be running.
  virtual void Finish() = 0;
};

// Something that wants to see the requests of launches.
class RequestReceiver {
 public:
  virtual ~RequestReceiver() = default;

  // Called by each host thread that takes part in a launch, perhaps by several at once.
  virtual std::unique_ptr<RequestChannel> Open() = 0;
};

}  // namespace warpcheck::internal
