// A double of the Sanitizer API, and a fixture that has the trace backend run on it.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "gpu/driver/loaded_cubin.h"
#include "gpu/trace/kernel_code.h"
#include "gpu/trace/library.h"
#include "gpu/trace/trace_backend.h"
#include "unit/trace/patch_caller.h"

namespace warpcheck::internal::gpu::trace {

using test::PatchCall;

// The API has one module, traced_kernels.cu, whose kernels never run. A launch instead makes the
// calls of the patches that the test gives it. Memory and streams are those of the process's own
// driver, which is usually the model. Only one may exist at a time.
class FakeSanitizer {
 public:
  static constexpr std::uint64_t kFunctionBytes = 1 << 24;

  FakeSanitizer();
  FakeSanitizer(const FakeSanitizer&) = delete;
  FakeSanitizer& operator=(const FakeSanitizer&) = delete;
  ~FakeSanitizer();

  Libraries libraries() const { return {driver_, sanitizer_}; }

  // What a program does. A call's pc is given as an offset in the kernel.
  void MakeContext();
  void LoadModule();
  void UnloadModule();
  void Allocate(std::uint64_t address, std::uint64_t bytes, bool is_on_host = false);
  void Free(std::uint64_t address);
  void Launch(const std::string& kernel, std::vector<PatchCall> calls, int warps = 1);

  // Returns the offset of a kernel's first instruction of this form.
  std::uint64_t OffsetOf(const std::string& kernel, Form form) const;

  // Asked before each call of the API, with the function's name. Nonzero is the call's status.
  std::function<int(std::string_view)> fail = [](std::string_view) { return 0; };
  // Ways to be wrong with success.
  bool is_silenced = false;  // Another tool has the process's callbacks.
  bool loses_launches = false;

  bool is_patched = false;
  int times_patched = 0;
  int patched_launches = 0;

 private:
  void DefineSanitizer();
  void DefineDriver();
  void CallBack(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) const;
  void DriverCall(const char* function, void* arguments, const char* kernel,
                  const std::function<void()>& body) const;
  std::uint64_t StartOf(const std::string& kernel) const;

  const LoadedCubin cubin_;
  const std::set<std::string, std::less<>> kernels_;  // A CUfunction points to one of these.
  Driver driver_;
  Sanitizer sanitizer_;
  Sanitizer_CallbackFunc callback_ = nullptr;
  void* callback_data_ = nullptr;
  bool is_loaded_ = false;
  std::map<CUfunction, const void*> userdata_;
};

class TraceTest : public testing::Test {
 protected:
  TraceTest() {
    api.MakeContext();
    api.LoadModule();
  }

  Profile Measure(const std::function<void()>& work, const Options& options = {}) {
    return Profile(backend->Measure(work, options));
  }
  Profile Measure(const std::vector<PatchCall>& calls, const Options& options = {}) {
    return Measure([&] { api.Launch("plain", calls); }, options);
  }

  // An access whose lanes are so many bytes apart.
  static PatchCall Strided(std::uint64_t start, int stride, PatchCall call = {}) {
    for (int lane = 0; lane < kLanes; ++lane) call.addresses[lane] = start + lane * stride;
    return call;
  }

  static auto FailsWith(const std::string& text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
  }

  // The patches never follow an address, so this one needs no memory.
  static constexpr std::uint64_t kData = 0x7f00'0000'0000;

  FakeSanitizer api;
  const std::unique_ptr<Backend> backend = MakeTraceBackend(api.libraries());
};

}  // namespace warpcheck::internal::gpu::trace
