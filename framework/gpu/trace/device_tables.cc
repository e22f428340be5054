#include "gpu/trace/device_tables.h"

#include <algorithm>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/text.h"

namespace warpcheck::internal::gpu::trace {
namespace {

constexpr std::string_view kUseTables = "reach the trace backend's tables on the GPU";
constexpr std::size_t kPageBytes = PageKey::kWords * sizeof(U64);

static_assert(PageKey::kWords == SectorSet::kPageWords);

// NOLINTBEGIN(performance-no-int-to-ptr): the host never follows these pointers.
template <typename Element>
Element* OnGpu(CUdeviceptr address) {
  return reinterpret_cast<Element*>(address);
}
// NOLINTEND(performance-no-int-to-ptr)

U32 PrimeFrom(U32 least) {
  for (U32 number = std::max(least, 2U);; ++number) {
    U32 divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0) ++divisor;
    if (divisor * divisor > number) return number;
  }
}

}  // namespace

DeviceTables::DeviceTables(const Driver& driver) : driver_(driver) {
  Check(driver_, driver_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), kUseTables);
  destroy_stream_ = Cleanup([this] { driver_.cuStreamDestroy(stream_); });
  constexpr CUdeviceptr kAlignment = Tables::kMostKernels;
  Reserve(memory_, sizeof(Tables) + 2 * kAlignment);
  tables_ = ((memory_.address + kAlignment - 1) / kAlignment | 1) * kAlignment;
  Wait();
}

void DeviceTables::Abandon() {
  destroy_stream_.Cancel();
  for (Allocation* each : {&memory_, &buffers_, &host_memory_, &page_keys_, &pages_}) {
    each->free.Cancel();
  }
}

const void* DeviceTables::UserdataOf(U32 kernel) const { return OnGpu<void>(tables_ + kernel); }

void DeviceTables::AddForms(std::span<const U64> entries) {
  if (entries.empty()) return;
  if (form_count_ + entries.size() >= Tables::kFormSlots) {
    throw Error(
        fmt::format("The trace backend cannot count code with over {} of cp.async and atomics.",
                    FormatCount(Tables::kFormSlots - 1, "instruction")));
  }
  forms_.resize(Tables::kFormSlots);
  U32 first = Tables::kFormSlots;
  U32 last = 0;
  for (const U64 entry : entries) {
    U32 slot = Tables::FirstFormSlot(entry);
    while (forms_[slot] != 0 && forms_[slot] != entry) slot = (slot + 1) % Tables::kFormSlots;
    if (std::exchange(forms_[slot], entry) == 0) ++form_count_;
    first = std::min(first, slot);
    last = std::max(last, slot);
  }
  Upload(tables_ + offsetof(Tables, forms) + first * sizeof(U64), &forms_[first],
         (last + 1 - first) * sizeof(U64));
  Wait();
}

void DeviceTables::ClearForms() {
  if (std::exchange(form_count_, 0) == 0) return;
  forms_.clear();
  Zero(tables_ + offsetof(Tables, forms), sizeof(Tables::forms));
  Wait();
}

void DeviceTables::SetHostMemory(std::span<const Span> spans) {
  setup_.host_memory = Store(spans, host_memory_);
  setup_.host_memory_count = spans.size();
  StoreSetup();
}

void DeviceTables::SetFootprints(std::span<const Span> buffers, U32 page_slots) {
  if (page_slots == 0 && setup_.page_slots == 0) return;
  if (page_slots != 0) page_slots = PrimeFrom(page_slots);
  setup_.page_slots = 0;
  // Small tables are kept for the next measurement, and large ones go back to the program.
  constexpr std::size_t kMostKeptBytes = 32 << 20;
  if (page_slots == 0 && pages_.bytes > kMostKeptBytes) pages_ = {};
  Reserve(page_keys_, page_slots * sizeof(U64));
  Reserve(pages_, page_slots * kPageBytes);
  setup_.buffers = Store(buffers, buffers_);
  setup_.buffer_count = buffers.size();
  setup_.page_keys = OnGpu<U64>(page_keys_.address);
  setup_.pages = OnGpu<U64>(pages_.address);
  setup_.page_slots = page_slots;
  StoreSetup();
}

std::vector<Record> DeviceTables::Take(Footprints* footprints) {
  Usage usage{};
  Download(&usage, tables_ + offsetof(Tables, usage), sizeof usage);
  std::vector<Record> records(std::min(usage.records, kMostRecords));
  const std::size_t bytes = records.size() * sizeof(Record);
  Download(records.data(), tables_ + offsetof(Tables, records), bytes);
  Zero(tables_ + offsetof(Tables, slots),
       offsetof(Tables, records) - offsetof(Tables, slots) + bytes);
  TakePages(footprints);
  Wait();
  if (usage.records > kMostRecords) {
    throw Error(
        fmt::format("The trace backend ran out of room: it holds {}, one for each instruction, "
                    "buffer and cost. Name fewer buffers, or measure fewer kernels at a time.",
                    FormatCount(kMostRecords, "record")));
  }
  if (usage.has_lost_pages != 0) {
    throw Error(
        "The trace backend ran out of room for the footprints, since the kernels reached much "
        "memory that CUDA did not allocate. Allocate it with CUDA, or pass it to "
        "cudaHostRegister.");
  }
  return records;
}

void DeviceTables::TakePages(Footprints* footprints) {
  std::vector<U64> keys(setup_.page_slots);
  Download(keys.data(), page_keys_.address, keys.size() * sizeof(U64));
  Zero(page_keys_.address, keys.size() * sizeof(U64));
  // Each run of used slots is copied in one piece, up to this many.
  constexpr std::size_t kMostAtOnce = 128;
  std::vector<U64> words;
  for (std::size_t first = 0, count = 0; first < keys.size();
       first += std::max<std::size_t>(count, 1)) {
    count = 0;
    while (count < kMostAtOnce && first + count < keys.size() && keys[first + count] != 0) ++count;
    if (count == 0) continue;
    words.resize(count * PageKey::kWords);
    Download(words.data(), pages_.address + first * kPageBytes, count * kPageBytes);
    Zero(pages_.address + first * kPageBytes, count * kPageBytes);
    for (std::size_t i = 0; footprints != nullptr && i < count; ++i) {
      const PageKey key = PageKey::Unpack(keys[first + i]);
      footprints
          ->Of(key.buffer == kNoBuffer ? BufferIndex() : key.buffer,
               key.is_written ? Kind::kStore : Kind::kLoad)
          .AddPage(key.page,
                   std::span(words).subspan(i * PageKey::kWords).first<PageKey::kWords>());
    }
  }
}

void DeviceTables::Reserve(Allocation& allocation, std::size_t bytes) const {
  if (bytes <= allocation.bytes) return;
  allocation = {};
  CUdeviceptr address = 0;
  Check(driver_, driver_.cuMemAlloc(&address, bytes),
        fmt::format("allocate {} on the GPU for the trace backend", FormatCount(bytes, "byte")));
  allocation = {address, bytes, Cleanup([this, address] { driver_.cuMemFree(address); })};
  Zero(address, bytes);
}

const Span* DeviceTables::Store(std::span<const Span> spans, Allocation& allocation) const {
  Reserve(allocation, spans.size_bytes());
  Upload(allocation.address, spans.data(), spans.size_bytes());
  return OnGpu<Span>(allocation.address);
}

void DeviceTables::StoreSetup() const {
  Upload(tables_ + offsetof(Tables, setup), &setup_, sizeof setup_);
  Wait();
}

void DeviceTables::Upload(CUdeviceptr to, const void* from, std::size_t bytes) const {
  if (bytes != 0) Check(driver_, driver_.cuMemcpyHtoDAsync(to, from, bytes, stream_), kUseTables);
}

void DeviceTables::Download(void* to, CUdeviceptr from, std::size_t bytes) const {
  if (bytes == 0) return;
  Check(driver_, driver_.cuMemcpyDtoHAsync(to, from, bytes, stream_), kUseTables);
  Wait();
}

void DeviceTables::Zero(CUdeviceptr address, std::size_t bytes) const {
  if (bytes != 0) Check(driver_, driver_.cuMemsetD8Async(address, 0, bytes, stream_), kUseTables);
}

void DeviceTables::Wait() const {
  Check(driver_, driver_.cuStreamSynchronize(stream_), kUseTables);
}

}  // namespace warpcheck::internal::gpu::trace
