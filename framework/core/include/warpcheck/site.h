// A site is one memory instruction of a kernel. Most metrics are sums over sites, and a failure
// points to the source lines of the worst ones.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/export.h>

namespace warpcheck {

// Which memory an instruction accesses, and what it does there.
enum class Space { kGlobal, kShared, kLocal };
enum class Kind { kLoad, kStore, kAtomic };

// How an instruction moves its data. Each mechanism has metrics of its own, and stays out of those
// of plain accesses. The one exception is the global side of cp.async, which is a global load.
enum class Mechanism {
  kPlain,         // Loads, stores and atomics, ldmatrix and stmatrix among them.
  kAsyncCopy,     // cp.async, which has two sites: a global load and a shared store.
  kTma,           // A bulk or tensor copy from or to global memory. A reduction is a store.
  kWgmma,         // The operands that wgmma reads from shared memory.
  kTexture,       // A texture fetch, which is a global load.
  kSurface,       // A surface access, in global memory.
  kRemoteShared,  // Any access to the shared memory of another block of the cluster.
  kConstant,      // A load from constant memory at an index, which is a global load.
};

// The size of a global or local transaction from Volta on.
constexpr int kSectorBytes = 32;

// The words that messages use, such as "global" and "load".
WARPCHECK_API std::string_view Name(Space space);
WARPCHECK_API std::string_view Name(Kind kind);
WARPCHECK_API std::string_view Name(Mechanism mechanism);

struct SourceLocation {
  std::string file;
  int line = 0;

  // These are templates so that they give way to operators that a program defines for itself.
  template <typename = void>
  bool operator==(const SourceLocation& other) const {
    return line == other.line && file == other.file;
  }
  template <typename = void>
  bool operator!=(const SourceLocation& other) const {
    return !(*this == other);
  }
};

// An instruction's chain of inlined source locations, outermost first: the line in the kernel, then
// the line in each function that it calls. Empty if the code has no line information. It reads like
// a vector, but looks the lines up only when first read, so a test that passes seldom pays for
// them. Copies share the result.
class WARPCHECK_API Stack {
 public:
  using value_type = SourceLocation;
  using const_iterator = std::vector<SourceLocation>::const_iterator;
  using iterator = const_iterator;
  using size_type = std::size_t;

  Stack() = default;
  Stack(std::initializer_list<SourceLocation> frames);
  explicit Stack(std::vector<SourceLocation> frames);
  Stack(std::vector<SourceLocation> frames, std::vector<std::vector<SourceLocation>> alternatives);
  // These call `resolve` when the stack is first read.
  explicit Stack(std::function<std::vector<SourceLocation>()> resolve);
  explicit Stack(std::function<Stack()> resolve);

  const std::vector<SourceLocation>& frames() const;
  // Other chains that the instruction may have. Line information does not always say which of two
  // calls to one function an instruction came from, and frames() is then only a guess. An empty
  // chain stands for more than can be listed.
  const std::vector<std::vector<SourceLocation>>& alternatives() const;

  const_iterator begin() const { return frames().begin(); }
  const_iterator end() const { return frames().end(); }
  size_type size() const { return frames().size(); }
  [[nodiscard]] bool empty() const { return frames().empty(); }
  const SourceLocation& operator[](size_type index) const { return frames().at(index); }
  const SourceLocation& front() const { return (*this)[0]; }
  const SourceLocation& back() const { return (*this)[size() - 1]; }

 private:
  struct State;
  const State& Resolved() const;

  std::shared_ptr<State> state_;
};

// The addresses of one request of a site, lane by lane. Offsets are in bytes from a 128-byte
// boundary, and -1 marks an inactive lane.
struct SampleAccess {
  std::array<std::int64_t, 32> offsets{};

  // The rest is what it takes to price the request again, as a report does to try a cure.
  std::uint64_t transactions = 0;  // What this request cost. 0 if that was not saved.
  std::uint64_t origin = 0;        // In shared memory, the address of that boundary.
  int matrices = 0;                // How many an ldmatrix or stmatrix moves.
  bool past_l1 = false;            // Whether it asks to bypass L1, as cp.async.cg does.
  bool reads_parts = false;        // Whether a cp.async has a source size that may be any number.
  // For the shared side of a cp.async, the offsets of its sources in global memory.
  std::optional<std::array<std::int64_t, 32>> sources = std::nullopt;
  // In shared memory, all the site's requests lay between these addresses. Both are 0 if not known.
  std::uint64_t reach_start = 0;
  std::uint64_t reach_end = 0;
};

// Global or local traffic on a GPU older than Volta, whose transactions come in several sizes.
struct SizedTraffic {
  static constexpr std::array<int, 3> kSizes = {32, 64, 128};

  std::array<std::uint64_t, 3> transactions{};  // How many there were of each of kSizes.
  std::uint64_t bytes_requested = 0;            // A request adds at most the bytes that it moved.

  void Add(const SizedTraffic& other, std::uint64_t times = 1) {
    for (std::size_t i = 0; i < kSizes.size(); ++i)
      transactions[i] += other.transactions[i] * times;
    bytes_requested += other.bytes_requested * times;
  }
  WARPCHECK_API std::uint64_t bytes_moved() const;
};

// One memory instruction, and what it cost over a whole measurement.
struct Site {
  std::string kernel;  // As in KernelInfo::name.
  Space space = Space::kGlobal;
  Kind kind = Kind::kLoad;
  int width = 0;                         // Bytes for each lane.
  std::uint64_t requests = 0;            // Warp instructions with an active lane.
  std::uint64_t transactions = 0;        // Sectors, or wavefronts in shared memory.
  std::uint64_t ideal_transactions = 0;  // What perfectly arranged addresses would have cost.
  std::uint64_t lines = 0;               // 128-byte tag lookups. Global memory only.
  Stack stack;
  std::optional<SampleAccess> sample;  // The costliest request, if the backend sees addresses.
  std::optional<SizedTraffic> sized;   // Unset where every transaction is a sector or a wavefront.
  Mechanism mechanism = Mechanism::kPlain;
  // False if the backend knows only the requests, as for a texture fetch. The site's width,
  // transactions and lines then mean nothing, and no metric, table or report uses them.
  bool priced = true;
  // The active lanes of all requests. It is counted only for global atomics and for cp.async.
  std::uint64_t lanes = 0;
  // The lanes of global atomics that wait for another lane of their request, at the same address.
  std::uint64_t collisions = 0;
  // The wavefronts of a cp.async depend on its source. So its shared site also has the sectors of
  // its global one, and their ideal, and in `lines` its lines.
  std::uint64_t source_sectors = 0;
  std::uint64_t ideal_source_sectors = 0;
  // The requests that reached pinned or registered host memory, if the backend sees addresses.
  std::uint64_t host_requests = 0;
  // For TMA, the sectors of global memory that its copies touch. Unlike `transactions`, this counts
  // a multicast once, and leaves out the parts of a box that lie outside the tensor.
  std::uint64_t touched_sectors = 0;

  std::uint64_t excess_transactions() const { return transactions - ideal_transactions; }
  // For global and local memory only. Efficiency is ideal_bytes() as a share of bytes_moved().
  WARPCHECK_API std::uint64_t ideal_bytes() const;
  WARPCHECK_API std::uint64_t bytes_moved() const;
};

WARPCHECK_API std::ostream& operator<<(std::ostream& out, Space space);
WARPCHECK_API std::ostream& operator<<(std::ostream& out, Kind kind);
WARPCHECK_API std::ostream& operator<<(std::ostream& out, Mechanism mechanism);
WARPCHECK_API std::ostream& operator<<(std::ostream& out, const Site& site);

}  // namespace warpcheck
