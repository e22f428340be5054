// The part of NVTX's binary interface by which a tool follows ranges. NVTX is compiled into each
// program, so these numbers and layouts cannot change. They are declared here because its headers
// are a package apart from the compiler's, which a build of warpcheck would otherwise need.
// tests/adoption calls each function through the real headers.

#pragma once

#include <cstddef>
#include <cstdint>

namespace warpcheck::internal::nvtx {

using Handle = const void*;  // Of a domain or a registered string. The tool chooses its value.
using RangeId = std::uint64_t;

struct EventAttributes {
  enum class MessageType : std::int32_t { kNarrow = 1, kWide = 2, kRegistered = 3 };

  std::uint64_t version_to_payload[4];
  MessageType message_type;
  const void* message;
};

// Where a program keeps its pointer to one of NVTX's functions.
struct Slot {
  int module;
  unsigned index;
};

constexpr int kCore = 1;
constexpr Slot kRangeStartEx{kCore, 4};
constexpr Slot kRangeStartA{kCore, 5};
constexpr Slot kRangeStartW{kCore, 6};
constexpr Slot kRangeEnd{kCore, 7};
constexpr Slot kRangePushEx{kCore, 8};
constexpr Slot kRangePushA{kCore, 9};
constexpr Slot kRangePushW{kCore, 10};
constexpr Slot kRangePop{kCore, 11};

constexpr int kDomains = 5;
constexpr Slot kDomainRangeStartEx{kDomains, 2};
constexpr Slot kDomainRangeEnd{kDomains, 3};
constexpr Slot kDomainRangePushEx{kDomains, 4};
constexpr Slot kDomainRangePop{kDomains, 5};
constexpr Slot kDomainRegisterStringA{kDomains, 10};
constexpr Slot kDomainRegisterStringW{kDomains, 11};
constexpr Slot kDomainCreateA{kDomains, 12};
constexpr Slot kDomainCreateW{kDomains, 13};

using Function = void (*)();

// What the program's GetExportTable gives for kCallbackTable.
struct CallbackTable {
  std::size_t size;
  int (*get_slots)(int module, Function*** slots, unsigned* count);  // Returns 0 if it fails.
};

using GetExportTable = const void* (*)(std::uint32_t id);
constexpr std::uint32_t kCallbackTable = 1;

}  // namespace warpcheck::internal::nvtx
