// The price of one warp's memory request: how many sectors of global memory it moves, or how many
// wavefronts (passes through the banks) it takes in shared memory. Each generation of GPUs has its
// own MemoryRules, defined in a file of its name.

#pragma once

#include <cstdint>
#include <span>

#include <warpcheck/site.h>

#include "memory/rules/price.h"

namespace warpcheck::internal {

// Where an instruction asks for its data to be cached. See also memory/cache.
enum class CachePolicy {
  kDefault,    // .nc too
  kThroughL1,  // .ca
  kPastL1,     // .cg, .cv, and every volatile, relaxed or acquiring access
};

// How a shared atomic treats lanes that have the same address.
enum class AtomicForm {
  kSerial,          // One after another.
  kCounted,         // As one: an increment whose result is not used.
  kCompareAndSwap,  // One after another, and every wavefront takes two.
};

// What stays the same over all the requests of one instruction.
struct Access {
  Space space = Space::kGlobal;
  Kind kind = Kind::kLoad;
  int width = 4;  // Bytes for each lane: 1, 2, 4, 8, 16 or 32.
  CachePolicy cache = CachePolicy::kDefault;
  // 1, 2 or 4 for ldmatrix and stmatrix, whose first 8 x matrices lanes each name a 16-byte row.
  // The width and the other lanes' addresses are ignored. For wgmma, see wgmma_operands.h.
  int matrices = 0;
  AtomicForm atomic = AtomicForm::kSerial;
  Mechanism mechanism = Mechanism::kPlain;
  // For constant memory alone: whether the compiler can see that all lanes have one address, and
  // how many instructions of this width it splits the load into.
  bool has_uniform_address = false;
  int parts = 1;
  // For cp.async alone: whether, for all that ptxas knows, a lane may read some of its bytes but
  // not all. Otherwise it reads all or none.
  bool reads_parts = false;
  // The aligned bytes that a load asks L2 to fetch when it misses, as with .L2::128B. 0 for none.
  int l2_fetch_bytes = 0;
};

struct BulkCopy;

// Where a cp.async writes. Its request has the sources, of just the lanes that read something.
struct Destinations {
  Mask lanes = 0;         // These include the lanes that only fill their bytes with zeros.
  Addresses addresses{};  // In shared memory. Any for an inactive lane.

  bool operator==(const Destinations&) const = default;
};

// One execution of an instruction by one warp. Local addresses are offsets in each lane's own
// memory, which the rules interleave.
struct Request {
  std::span<const std::uint64_t, 32> addresses;  // Multiples of the width. Any if inactive.
  std::uint32_t active;                          // Bit n is lane n. Not zero.
  const Destinations* destinations = nullptr;    // For cp.async alone.
  const BulkCopy* copy = nullptr;  // For TMA alone, in place of the addresses. See bulk_copy.h.
};

// The cost of one request, or the sum over many.
struct Cost {
  std::uint64_t requests = 0;
  std::uint64_t transactions = 0;
  std::uint64_t ideal_transactions = 0;
  std::uint64_t lines = 0;
  std::uint64_t lanes = 0;
  std::uint64_t collisions = 0;
  std::uint64_t touched_sectors = 0;
  std::uint64_t bank_reads = 0;  // Not part of a Site: a measurement has only its total.
  SizedTraffic sized;            // All zero from Volta on, and in shared memory.

  void Add(const Cost& other, std::uint64_t times = 1) {
    requests += other.requests * times;
    transactions += other.transactions * times;
    ideal_transactions += other.ideal_transactions * times;
    lines += other.lines * times;
    lanes += other.lanes * times;
    collisions += other.collisions * times;
    touched_sectors += other.touched_sectors * times;
    bank_reads += other.bank_reads * times;
    sized.Add(other.sized, times);
  }
};

// Every member is spelt out, or GCC would first clear the Cost with a slow string instruction.
inline Cost AsCost(const Price& price) {
  return {.requests = 0,
          .transactions = price.transactions,
          .ideal_transactions = price.ideal_transactions,
          .lines = price.lines,
          .lanes = price.lanes,
          .collisions = price.collisions,
          .touched_sectors = price.touched_sectors,
          .bank_reads = 0,
          .sized = {.transactions = {0, 0, 0}, .bytes_requested = 0}};
}

// How one generation of GPUs serves requests. The functions are pure, so any thread may call them.
//
//   const Cost cost = kVoltaRules.CostOf({.space = Space::kGlobal, .width = 4}, {addresses,
//   lanes});
struct MemoryRules {
  Cost (*global)(const Access&, const Request&);  // Local memory is priced through this too.
  Cost (*shared)(const Access&, const Request&);
  std::uint64_t shared_period = 4;  // See Period().
  // What a request adds to the hardware counter bank_reads. It is null if the GPU has none. A copy
  // of the rules may make it null, to save the time where nobody has asked for that counter.
  std::uint64_t (*bank_reads)(const Access&, const Request&) = nullptr;

  Cost CostOf(const Access& access, const Request& request) const;

  // A power of two. Adding the same multiple of it to every address leaves the cost as it is, so a
  // cost may be cached by the active lanes, their differences, and one address modulo the period.
  std::uint64_t Period(Space space) const {
    if (space == Space::kShared) return shared_period;
    return space == Space::kLocal ? 4 : 128;
  }
};

extern const MemoryRules kVoltaRules;  // And every later GPU's.
extern const MemoryRules kKeplerRules;
extern const MemoryRules kKeplerL1Rules;
extern const MemoryRules kFermiRules;
extern const MemoryRules kFermiNoL1Rules;
extern const MemoryRules kGt200Rules;

// Whether the rules give the mechanism's requests a cost. If not, they only count them.
bool IsPriced(Mechanism mechanism);

// Adds to the site's counts.
void AddTo(Site& site, const Cost& cost);

}  // namespace warpcheck::internal
