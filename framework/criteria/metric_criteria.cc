// The criteria that judge the value of a metric.

#include <cmath>
#include <sstream>
#include <utility>

#include <warpcheck/internal/criteria.h>

#include "core/catalogue.h"
#include "core/describe.h"
#include "core/simulated_metrics.h"
#include "core/text.h"
#include "report/explanation.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

// The test's arithmetic and ours may round a ratio differently in its last bits.
constexpr Tolerance kRounding{.percent = 1e-12};

// One metric and what it should be. EXPECT_METRIC and HasMetric word their messages from its parts.
class MetricCheck {
 public:
  MetricCheck(std::string metric, MetricGoal goal)
      : metric_(std::move(metric)), goal_(std::move(goal)) {
    RequireKnownMetric(metric_);
    if (criterion() == nullptr && !std::isfinite(number())) {
      throw Error("The expected " + metric_ + " is " + FormatNumber(number()) +
                  ". Check the arithmetic that gives it.");
    }
  }

  const std::string& metric() const { return metric_; }

  bool Passes(const Profile& profile) const {
    const double actual = profile[metric_];
    if (criterion() != nullptr) return criterion()->judge(actual, nullptr);
    const Metric* known = FindMetric(metric_);
    const bool is_ratio = known != nullptr && known->is_ratio();
    return (is_ratio ? kRounding : DefaultTolerance(metric_)).Allows(number(), actual);
  }

  // Gives a phrase such as "is 8,192" or "isn't >= 99".
  std::string DescribeGoal(bool negated) const {
    if (criterion() != nullptr) return criterion()->describe(negated);
    std::string text = (negated ? "isn't " : "is ") + FormatExactly(number());
    const Tolerance tolerance = DefaultTolerance(metric_);
    if (tolerance.is_zero()) return text;
    return text + " +/- " + FormatNumber(tolerance.Around(number())) +
           " (the default tolerance: " + FormatNumber(tolerance.percent) + "%, and at least " +
           FormatNumber(tolerance.floor) + ")";
  }

  // Gives a phrase such as "65,536 sectors (gpu: NVIDIA H200, sm_90)".
  std::string DescribeActual(const Profile& profile) const {
    const double actual = profile[metric_];
    std::ostringstream remark;
    if (criterion() != nullptr) criterion()->judge(actual, &remark);
    return FormatMetric(metric_, actual, profile.origin()) +
           (remark.str().empty() ? "" : ", " + remark.str()) + " (" + Describe(profile.origin()) +
           ")";
  }

 private:
  // Null if the goal is a number.
  const Criterion<double>* criterion() const { return std::get_if<Criterion<double>>(&goal_); }
  double number() const { return std::get<double>(goal_); }

  std::string metric_;
  MetricGoal goal_;
};

// The worst value that IsNoWorseThan allows a metric.
struct MetricLimit {
  std::string metric;
  double value;
};

bool IsWithinLimits(const Profile& profile, const std::vector<MetricLimit>& limits,
                    std::ostream* out) {
  std::vector<MetricLimit> exceeded;
  for (const MetricLimit& limit : limits) {
    if (IsWorse(limit.metric, limit.value, profile[limit.metric])) exceeded.push_back(limit);
  }
  if (out != nullptr) {
    const char* separator = "whose ";
    for (const MetricLimit& limit : exceeded.empty() ? limits : exceeded) {
      *out << std::exchange(separator, ", and whose ") << limit.metric << " is "
           << FormatMetric(limit.metric, profile[limit.metric], profile.origin());
    }
    *out << " (" << Describe(profile.origin()) << ")";
    if (!exceeded.empty()) *out << ExplainMetric(profile, exceeded.front().metric);
  }
  return exceeded.empty();
}

}  // namespace

Criterion<Profile> MetricCriterion(std::string metric, MetricGoal goal) {
  const MetricCheck check(std::move(metric), std::move(goal));
  const auto judge = [check](const Profile& profile, std::ostream* out) {
    const bool passes = check.Passes(profile);
    if (out != nullptr) {
      *out << "whose " << check.metric() << " is " << check.DescribeActual(profile);
      if (!passes) *out << ExplainMetric(profile, check.metric());
    }
    return passes;
  };
  const auto describe = [check](bool negated) {
    return "has " + check.metric() + " that " + check.DescribeGoal(negated);
  };
  return {.judge = judge, .describe = describe};
}

std::optional<std::string> MetricFailure(const Profile& profile, std::string metric,
                                         MetricGoal goal) {
  const MetricCheck check(std::move(metric), std::move(goal));
  if (check.Passes(profile)) return std::nullopt;
  return "Expected: " + check.metric() + " " + check.DescribeGoal(false) +
         "\n  Actual: " + check.DescribeActual(profile) + ExplainMetric(profile, check.metric());
}

Criterion<Profile> NoWorseCriterion(const Profile& other, const std::vector<std::string>& metrics) {
  const Origin& origin = other.origin();
  if (metrics.empty()) {
    throw Error("IsNoWorseThan() has no metric to compare. Name some: {\"gld_transactions\"}.");
  }
  std::vector<MetricLimit> limits;
  limits.reserve(metrics.size());
  for (const std::string& metric : metrics) {
    limits.push_back({.metric = StoredName(other.measurement(), metric), .value = other[metric]});
  }
  const auto judge = [origin, limits](const Profile& profile, std::ostream* out) {
    if (profile.backend() != origin.backend) {
      throw Error("IsNoWorseThan() cannot compare Profiles from different backends (" +
                  Describe(profile.origin()) + " against " + Describe(origin) +
                  "). Measure both with the same one.");
    }
    return IsWithinLimits(profile, limits, out);
  };
  const auto describe = [origin, limits](bool negated) {
    std::string text;
    const char* separator = negated ? "is worse than " : "is no worse than ";
    for (const MetricLimit& limit : limits) {
      text += std::exchange(separator, negated ? " or " : " and ");
      text += FormatMetric(limit.metric, limit.value, origin) + " in " + limit.metric;
    }
    return text;
  };
  return {.judge = judge, .describe = describe};
}

}  // namespace warpcheck::internal
