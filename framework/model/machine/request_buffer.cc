#include "model/machine/request_buffer.h"

namespace warpcheck::internal::model {

RequestBuffer::RequestBuffer(std::span<RequestReceiver* const> receivers) {
  for (RequestReceiver* receiver : receivers) channels_.push_back(receiver->Open());
  for (const auto& channel : channels_) {
    if (channel->FollowsWarps()) followers_.push_back(channel.get());
  }
}

void RequestBuffer::ChangeWarp(U64 block, int warp) {
  Flush();
  block_ = block;
  for (RequestChannel* channel : followers_) channel->SetWarp(block, warp);
}

void RequestBuffer::EndBlock() {
  if (followers_.empty()) return;
  Flush();
  for (RequestChannel* channel : followers_) channel->EndBlock();
}

void RequestBuffer::AddSite(RequestSite& site) {
  site.number = sites_++;
  for (const auto& channel : channels_) channel->AddSite(site);
}

void RequestBuffer::Flush() {
  const std::span<const WarpRequest> batch(requests_.begin(), end_);
  if (batch.empty()) return;
  end_ = requests_.begin();
  for (const auto& channel : channels_) channel->Receive(block_, batch);
}

void RequestBuffer::Finish() {
  Flush();
  for (const auto& channel : channels_) channel->Finish();
}

}  // namespace warpcheck::internal::model
