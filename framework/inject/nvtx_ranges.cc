#include "nvtx_ranges.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

#include "nvtx_abi.h"

namespace warpcheck::internal {
namespace {

// NVIDIA's libraries mark each of their own calls, which says nothing that the kernels' names
// don't.
constexpr std::string_view kLibraryDomains[] = {"CCCL",   "cuBLAS",   "cuBLASLt", "cuDNN", "cuFFT",
                                                "cuRAND", "cuSOLVER", "cuSPARSE", "NCCL"};

// The main thread's number is that of the process.
pid_t ThisThread() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// The handle of a domain or of a registered string is the address of its text.
const std::string& TextOf(nvtx::Handle handle) { return *static_cast<const std::string*>(handle); }

std::string Utf8(const char* text) { return text == nullptr ? "" : text; }

// The C library's conversions depend on the program's locale.
std::string Utf8(const wchar_t* text) {
  constexpr unsigned char kFirstBytes[] = {0x00, 0xC0, 0xE0, 0xF0};
  std::string bytes;
  for (const wchar_t letter : std::wstring_view(text == nullptr ? L"" : text)) {
    const auto code = std::bit_cast<std::uint32_t>(letter);
    int more = static_cast<int>(code > 0x7F) + static_cast<int>(code > 0x7FF) +
               static_cast<int>(code > 0xFFFF);
    bytes += static_cast<char>(kFirstBytes[more] | code >> 6 * more);
    while (more-- > 0) bytes += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
  }
  return bytes;
}

std::string Utf8(const nvtx::EventAttributes* event) {
  if (event == nullptr || event->message == nullptr) return "";
  switch (event->message_type) {
    using enum nvtx::EventAttributes::MessageType;
    case kNarrow:
      return Utf8(static_cast<const char*>(event->message));
    case kWide:
      return Utf8(static_cast<const wchar_t*>(event->message));
    case kRegistered:
      return TextOf(event->message);
  }
  return "";
}

// The ranges that are open in the process. It is thread-safe, and never destroyed.
class OpenRanges {
 public:
  static OpenRanges& Get() {
    static auto& ranges = *new OpenRanges;
    return ranges;
  }

  nvtx::Handle Register(std::string text) {
    const std::lock_guard lock(mutex_);
    return &*texts_.insert(std::move(text)).first;
  }

  // This and Pop return the range's depth in its thread and domain, as NVTX's functions do.
  int Push(nvtx::Handle domain, std::string name) {
    const std::lock_guard lock(mutex_);
    ranges_.push_back({.name = std::move(name), .domain = domain, .thread = ThisThread()});
    return CountPushed(domain) - 1;
  }

  int Pop(nvtx::Handle domain) {
    const std::lock_guard lock(mutex_);
    const auto last = std::find_if(ranges_.rbegin(), ranges_.rend(), IsPushedHere{domain});
    if (last == ranges_.rend()) return -1;
    ranges_.erase(std::next(last).base());
    return CountPushed(domain);
  }

  nvtx::RangeId Start(nvtx::Handle domain, std::string name) {
    const std::lock_guard lock(mutex_);
    ranges_.push_back({.name = std::move(name), .domain = domain, .id = ++last_id_});
    return last_id_;
  }

  void End(nvtx::RangeId id) {
    const std::lock_guard lock(mutex_);
    std::erase_if(ranges_, [&](const Range& range) { return id != 0 && range.id == id; });
  }

  std::string Path() const {
    const std::lock_guard lock(mutex_);
    const bool has_own = std::ranges::any_of(ranges_, [self = ThisThread()](const Range& range) {
      return range.thread == self && range.NamesLaunches();
    });
    const pid_t thread = has_own ? ThisThread() : getpid();
    std::string path;
    for (const Range& range : ranges_) {
      if (!range.NamesLaunches() || (range.id == 0 && range.thread != thread)) continue;
      path += (path.empty() ? "" : "/") + range.name;
    }
    return path;
  }

 private:
  struct Range {
    bool NamesLaunches() const {
      return !name.empty() &&
             (domain == nullptr || std::ranges::count(kLibraryDomains, TextOf(domain)) == 0);
    }

    std::string name;
    nvtx::Handle domain = nullptr;
    pid_t thread = 0;      // If it was pushed.
    nvtx::RangeId id = 0;  // If it was started.
  };

  struct IsPushedHere {
    bool operator()(const Range& range) const {
      return range.thread == thread && range.domain == domain;
    }

    nvtx::Handle domain;
    pid_t thread = ThisThread();
  };

  int CountPushed(nvtx::Handle domain) const {
    return static_cast<int>(std::ranges::count_if(ranges_, IsPushedHere{domain}));
  }

  mutable std::mutex mutex_;
  std::vector<Range> ranges_;  // In the order in which they were opened.
  std::set<std::string> texts_;
  nvtx::RangeId last_id_ = 0;
};

// NVTX has each function for narrow text, for wide text and for a struct of attributes.
template <typename Text>
int PushRange(const Text* text) {
  return OpenRanges::Get().Push(nullptr, Utf8(text));
}

template <typename Text>
nvtx::RangeId StartRange(const Text* text) {
  return OpenRanges::Get().Start(nullptr, Utf8(text));
}

template <typename Text>
nvtx::Handle CreateDomain(const Text* text) {
  return OpenRanges::Get().Register(Utf8(text));
}

template <typename Text>
nvtx::Handle RegisterString(nvtx::Handle, const Text* text) {
  return OpenRanges::Get().Register(Utf8(text));
}

int PopRange() { return OpenRanges::Get().Pop(nullptr); }

void EndRange(nvtx::RangeId id) { OpenRanges::Get().End(id); }

int PushInDomain(nvtx::Handle domain, const nvtx::EventAttributes* event) {
  return OpenRanges::Get().Push(domain, Utf8(event));
}

int PopInDomain(nvtx::Handle domain) { return OpenRanges::Get().Pop(domain); }

nvtx::RangeId StartInDomain(nvtx::Handle domain, const nvtx::EventAttributes* event) {
  return OpenRanges::Get().Start(domain, Utf8(event));
}

void EndInDomain(nvtx::Handle, nvtx::RangeId id) { EndRange(id); }

}  // namespace

std::string OpenNvtxRanges() { return OpenRanges::Get().Path(); }

// NVTX calls this, and then makes every function that was not set here do nothing.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    nvtx::GetExportTable get_table) {
  const auto* table = static_cast<const nvtx::CallbackTable*>(get_table(nvtx::kCallbackTable));
  if (table == nullptr) return 0;
  const auto set = [&](nvtx::Slot slot, auto* function) {
    nvtx::Function** slots = nullptr;
    unsigned count = 0;
    if (table->get_slots(slot.module, &slots, &count) != 0 && slot.index < count)
      *slots[slot.index] = reinterpret_cast<nvtx::Function>(function);
  };
  set(nvtx::kRangePushA, &PushRange<char>);
  set(nvtx::kRangePushW, &PushRange<wchar_t>);
  set(nvtx::kRangePushEx, &PushRange<nvtx::EventAttributes>);
  set(nvtx::kRangePop, &PopRange);
  set(nvtx::kRangeStartA, &StartRange<char>);
  set(nvtx::kRangeStartW, &StartRange<wchar_t>);
  set(nvtx::kRangeStartEx, &StartRange<nvtx::EventAttributes>);
  set(nvtx::kRangeEnd, &EndRange);
  set(nvtx::kDomainCreateA, &CreateDomain<char>);
  set(nvtx::kDomainCreateW, &CreateDomain<wchar_t>);
  set(nvtx::kDomainRegisterStringA, &RegisterString<char>);
  set(nvtx::kDomainRegisterStringW, &RegisterString<wchar_t>);
  set(nvtx::kDomainRangePushEx, &PushInDomain);
  set(nvtx::kDomainRangePop, &PopInDomain);
  set(nvtx::kDomainRangeStartEx, &StartInDomain);
  set(nvtx::kDomainRangeEnd, &EndInDomain);
  return 1;
}

}  // namespace warpcheck::internal
