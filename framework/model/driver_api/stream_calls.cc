// Streams, events, host functions and capture.

#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {
namespace {

// A stream works in any context, so each is said to belong to the caller's, or else to the primary.
void GetStreamContext(Device& device, CUstream stream, CUcontext* context) {
  device.StreamOf(stream);  // Refuses an unknown handle.
  Put(context, Contexts::Current() != nullptr ? Contexts::Current() : Contexts::Get().primary);
}

void GetStreamContexts(Device& device, CUstream stream, CUcontext* context, CUgreenCtx* green) {
  GetStreamContext(device, stream, context);
  if (green != nullptr) *green = nullptr;
}

// The arguments after the id vary with the version, and all ask for the graph so far.
constexpr auto kGetCaptureState = [](Device& device, CUstream stream, CUstreamCaptureStatus* status,
                                     cuuint64_t* id, auto*... graph_so_far) {
  cudaGraph_t graph = nullptr;
  cudaGraph_t* wanted = ((graph_so_far != nullptr) || ...) ? &graph : nullptr;
#if CUDART_VERSION >= 13000
  WARPCHECK_RUNTIME(cudaStreamGetCaptureInfo)
  (device, stream, status, id, wanted, nullptr, nullptr, nullptr);
#else
  WARPCHECK_RUNTIME(cudaStreamGetCaptureInfo)(device, stream, status, id, wanted, nullptr, nullptr);
#endif
};

}  // namespace

std::vector<EntryPoint> StreamCalls() {
  return {
      WARPCHECK_FORWARD(cuStreamCreate, cudaStreamCreateWithFlags),
      WARPCHECK_FORWARD(cuStreamCreateWithPriority, cudaStreamCreateWithPriority),
      WARPCHECK_FORWARD(cuStreamDestroy, cudaStreamDestroy),
      WARPCHECK_FORWARD(cuStreamGetFlags, cudaStreamGetFlags),
      WARPCHECK_FORWARD(cuStreamGetPriority, cudaStreamGetPriority),
      WARPCHECK_FORWARD(cuStreamGetId, cudaStreamGetId),
      WARPCHECK_SERVE(cuStreamGetCtx, GetStreamContext),
      WARPCHECK_SERVE(cuStreamGetCtx_v2, GetStreamContexts),
      WARPCHECK_FORWARD(cuStreamSynchronize, cudaStreamSynchronize),
      WARPCHECK_FORWARD(cuStreamQuery, cudaStreamQuery),
      WARPCHECK_FORWARD(cuStreamWaitEvent, cudaStreamWaitEvent),
      WARPCHECK_FORWARD(cuStreamAddCallback, cudaStreamAddCallback),
      WARPCHECK_FORWARD(cuLaunchHostFunc, cudaLaunchHostFunc),
      WARPCHECK_SERVE(cuStreamSetAttribute, kIgnore),
      WARPCHECK_SERVE(cuStreamCopyAttributes, kIgnore),
      WARPCHECK_FORWARD(cuEventCreate, cudaEventCreateWithFlags),
      WARPCHECK_FORWARD(cuEventDestroy, cudaEventDestroy),
      WARPCHECK_FORWARD(cuEventRecord, cudaEventRecord),
      WARPCHECK_FORWARD(cuEventRecordWithFlags, cudaEventRecordWithFlags),
      WARPCHECK_FORWARD(cuEventSynchronize, cudaEventSynchronize),
      WARPCHECK_FORWARD(cuEventQuery, cudaEventQuery),
      WARPCHECK_SERVE_VERSION(kContext, cuEventElapsedTime, PFN_cuEventElapsedTime_v2000,
                              WARPCHECK_RUNTIME(cudaEventElapsedTime)),
#if CUDA_VERSION >= 12080
      WARPCHECK_FORWARD(cuEventElapsedTime_v2, cudaEventElapsedTime),
      WARPCHECK_FORWARD(cuStreamGetDevice, cudaStreamGetDevice),
#endif
      WARPCHECK_FORWARD(cuStreamBeginCapture, cudaStreamBeginCapture),
      WARPCHECK_FORWARD(cuStreamEndCapture, cudaStreamEndCapture),
      WARPCHECK_FORWARD(cuStreamIsCapturing, cudaStreamIsCapturing),
      WARPCHECK_SERVE_VERSION(kContext, cuStreamGetCaptureInfo_v2,
                              PFN_cuStreamGetCaptureInfo_v11030, kGetCaptureState),
      WARPCHECK_SERVE_VERSION(kContext, cuStreamGetCaptureInfo_v3,
                              PFN_cuStreamGetCaptureInfo_v12030, kGetCaptureState),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuThreadExchangeStreamCaptureMode,
                                cudaThreadExchangeStreamCaptureMode),
  };
}

}  // namespace warpcheck::internal::model
