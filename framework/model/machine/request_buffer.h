// The machine's end of the request stream (memory/stream/request_stream.h).

#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "memory/stream/request_stream.h"

namespace warpcheck::internal::model {

// Collects the requests that one host thread makes, and hands them to every receiver in batches,
// so that a request costs a few stores rather than a virtual call. A request points to its pattern,
// so whoever is about to change or destroy a pattern must first call Flush().
class RequestBuffer {
 public:
  explicit RequestBuffer(std::span<RequestReceiver* const> receivers);
  RequestBuffer(const RequestBuffer&) = delete;
  RequestBuffer& operator=(const RequestBuffer&) = delete;

  bool has_receivers() const { return !channels_.empty(); }

  // Gives the site its number, and announces it.
  void AddSite(RequestSite& site);

  // Says whose the following requests are.
  void SetWarp(U64 block, int warp) {
    if (block != block_ || !followers_.empty()) ChangeWarp(block, warp);
  }

  // Says that the block of the present warp has ended.
  void EndBlock();

  void Add(const WarpRequest& request) {
    *end_++ = request;
    if (end_ == requests_.end()) [[unlikely]] {
      Flush();
    }
  }

  void Flush();

  // Ends the stream, after a launch with no fault.
  void Finish();

 private:
  using Requests = std::array<WarpRequest, 64>;

  void ChangeWarp(U64 block, int warp);

  std::vector<std::unique_ptr<RequestChannel>> channels_;
  std::vector<RequestChannel*> followers_;  // Those that follow warps.
  std::size_t sites_ = 0;
  U64 block_ = 0;
  Requests requests_;
  Requests::iterator end_ = requests_.begin();
};

}  // namespace warpcheck::internal::model
