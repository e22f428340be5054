// The result of Measure, and its forms as a table and as JSON.

#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/error.h>
#include <warpcheck/export.h>
#include <warpcheck/measurement.h>
#include <warpcheck/site.h>

namespace warpcheck {

// How some work used memory. Read a metric by its name, after narrowing the Profile if need be:
//
//   const Profile p = Measure(work);
//   const double sectors = p.Kernel("transpose")["gld_transactions"];
//
// A Profile never changes: a filter returns a new one. It is cheap to copy, and stays valid after
// the work's memory is freed. Whatever it cannot answer truthfully, it answers with an Error.
class WARPCHECK_API Profile {
 public:
  // Holds nothing: every query throws until a measured Profile is assigned.
  Profile() = default;
  // Throws if a counter is not finite.
  explicit Profile(Measurement measurement);

  [[nodiscard]] bool measured() const { return measurement_ != nullptr; }

  // A metric's value over all kernels, by its catalogue name or the raw name that was asked for.
  double operator[](std::string_view metric) const;
  // Whether operator[] would return a value.
  bool Has(std::string_view metric) const;
  // The names of the metrics that have a value: the catalogue's in order, then raw counters.
  std::vector<std::string> Metrics() const;

  // Global transactions by their size in bytes, which varies only on GPUs older than Volta.
  std::map<int, std::uint64_t> TransactionsBySize() const;

  const std::string& backend() const { return measurement().origin.backend; }
  const Origin& origin() const { return measurement().origin; }
  const std::vector<KernelInfo>& kernels() const { return measurement().kernels; }
  const Measurement& measurement() const;

  const std::vector<Site>& sites() const& { return measurement().sites; }
  // A temporary gives a copy, so that `for (const Site& site : p.Loads().sites())` is safe.
  std::vector<Site> sites() const&& { return measurement().sites; }

  // Filters. Each throws if it selects nothing. Hardware counters belong to the whole measurement,
  // so a narrowed Profile has none, and it has a footprint only if the filter kept all of the
  // accesses that add to it, or none. They are not [[nodiscard]], since a test may call one for its
  // Error alone: EXPECT_THROW(p.Shared(), Error).
  Profile Global() const;
  Profile Shared() const;
  Profile Loads() const;
  Profile Stores() const;
  Profile Where(const std::function<bool(const Site&)>& predicate) const;
  // The sites with, or without, a line marked `// warpcheck: tag` anywhere in their stack.
  Profile Only(std::string_view tag) const;
  Profile Except(std::string_view tag) const;
  // The kernels with this unqualified name, or whose name matches this glob.
  Profile Kernel(std::string_view pattern) const;
  // The traffic on a buffer that Options::Buffer has named, with that buffer's footprints. If
  // nothing touched the buffer, its counts are zero.
  Profile Buffer(std::string_view name) const;

  // Acknowledges traffic that no metric covers, so that the metrics give what was counted.
  [[nodiscard]] Profile CountedOnly() const;

 private:
  std::shared_ptr<const Measurement> measurement_;
};

// Prints a table of the metrics and the sites.
WARPCHECK_API std::ostream& operator<<(std::ostream& out, const Profile& profile);
// Names the Profile in one line. GoogleTest prefers this to the table.
WARPCHECK_API void PrintTo(const Profile& profile, std::ostream* out);

// The versioned JSON form. ProfileFromJson throws an Error for anything that is not one.
WARPCHECK_API std::string ToJson(const Profile& profile);
WARPCHECK_API Profile ProfileFromJson(std::string_view text);

}  // namespace warpcheck
