#include <fmt/core.h>

#include <algorithm>

#include "rules/rating/pillars.h"

namespace gpuvet {
namespace {

class SecurityRater {
 public:
  SecurityRater(const Report& report, const std::vector<NodeStanding>& standings, const Policy& policy)
      : report_(report), standings_(standings), policy_(policy), rubric_(policy.rubric) {}

  Pillar rate() {
    rate_coverage();
    rate_lag();
    rate_escapes();
    rate_exploited();
    rate_checks();
    for (const std::string& reason : report_.incomplete_because) {
      if (reason.starts_with("stale"))
        pillar_.caveats.push_back("Newer fixes may be missing too, because of " + reason + ".");
    }
    return std::move(pillar_);
  }

 private:
  // Names found on some nodes.
  struct Sightings {
    Strings names{};
    NodeSet nodes{};

    void add(std::string_view name, const Strings& on) {
      add_once(names, name);
      nodes.insert(on.begin(), on.end());
    }
  };

  void add(RatingFact fact, const NodeSet& nodes) {
    for (const NodeStanding& node : standings_) {
      if (!nodes.contains(node.name)) continue;
      fact.nodes.push_back(node.name);
      ++fact.obtained[node.provenance];
    }
    pillar_.add(std::move(fact));
  }

  void add_cap(const std::string& id, std::string_view what, const Sightings& seen, Tier cap,
               const std::string& remedy) {
    constexpr std::size_t kMostNamed = 5;
    if (seen.names.empty()) return;
    Strings names = seen.names;
    if (names.size() > kMostNamed) {
      names.resize(kMostNamed);
      names.push_back(fmt::format("and {} more", seen.names.size() - kMostNamed));
    }
    add({.id = id, .text = fmt::format("{}: {}", what, join(names, ", ")), .tier = cap, .remedy = remedy}, seen.nodes);
  }

  void rate_coverage() {
    Sightings missing;
    for (const NodeStanding& node : standings_) {
      for (const std::string& part : node.unassessed) missing.add(part, {node.name});
    }
    if (missing.nodes.empty()) return;
    const double percent = 100.0 * static_cast<double>(missing.nodes.size()) / static_cast<double>(standings_.size());
    pillar_.add({.id = "unassessed",
                 .text = fmt::format("Neither assessed nor shown absent on {} of {}: {}", missing.nodes.size(),
                                     count_of(standings_.size(), "node"), join(missing.names, ", ")),
                 .tier = percent > rubric_.unassessed_percent ? Tier::underperforming : Tier::platinum,
                 .nodes = {missing.nodes.begin(), missing.nodes.end()},
                 .remedy = "Get evidence from the host of every node, and advisory data that covers it."});
  }

  RatingFact lag_fact(const std::string& id, std::string_view what, int NodeStanding::* field, int lag) const {
    const Tier tier = lag == kUnknownLag ? Tier::underperforming : rubric_.lag_days.tier_of(lag);
    const double goal = rubric_.lag_days.limit_of(tier_above(tier));
    RatingFact fact{
        id,
        fmt::format("{} {}", what, lag == kUnknownLag ? "not known" : count_of(static_cast<std::size_t>(lag), "day")),
        tier};
    if (standings_.size() > 1) fact.text += fmt::format(" (percentile {:g} of nodes)", rubric_.lag_percentile);
    for (std::size_t i = 0; i < standings_.size(); ++i) {
      if (report_.nodes[i].reached) ++fact.obtained[standings_[i].provenance];
      if (tier != Tier::platinum && standings_[i].*field > goal) fact.nodes.push_back(standings_[i].name);
    }
    fact.remedy = fmt::format("Apply the high and critical fixes that are more than {:g} days old.", goal);
    return fact;
  }

  void rate_lag() {
    // Once the unseen nodes have set the tier, the figure is more use for what it says of the rest.
    const bool partial = pillar_.tier == Tier::underperforming;
    const auto hidden = partial ? +[](const NodeStanding&) { return false; } : is_unassessed;
    const int lag = rated_lag(standings_, &NodeStanding::serious_lag, rubric_, hidden);
    if (partial && lag == 0) return;
    const RatingFact certain =
        lag_fact("lag", partial ? "Lag of high and critical fixes: at least" : "Lag of high and critical fixes:",
                 &NodeStanding::serious_lag, lag);
    pillar_.add(certain);
    RatingFact doubtful =
        lag_fact("doubtful-lag", "Lag if the possible and unscored findings are serious:", &NodeStanding::doubtful_lag,
                 rated_lag(standings_, &NodeStanding::doubtful_lag, rubric_, hidden));
    doubtful.remedy = "Apply the old fixes for possible and unscored findings, or supply what settles them.";
    if (doubtful.tier < certain.tier) pillar_.add(std::move(doubtful));
  }

  void rate_escapes() {
    Sightings escapes;
    for (const NodeFacts& node : report_.nodes) {
      for (const Confirmation& result : node.confirmations) {
        if (result.verdict == ConfirmationVerdict::confirmed && has(rubric_.escapes, result.id))
          escapes.add(result.cve.empty() ? result.id : result.cve, {node.name});
      }
    }
    add_cap("confirmed-escape", "A container escape was confirmed", escapes, rubric_.confirmed_escape,
            "Upgrade the runtime or toolkit until the escape is not reproduced.");
  }

  void rate_exploited() {
    Sightings exploited;
    for (const ComponentEntry& entry : report_.components) {
      for (const Finding& finding : entry.assessment.findings) {
        if (rates_provider(entry) && policy_.is_exploited_and_overdue(finding, report_.as_of))
          exploited.add(finding.id, entry.nodes);
      }
    }
    add_cap("exploited-overdue", "Known exploited, and the fix is overdue", exploited, rubric_.exploited_overdue,
            "Apply the fixes for the known-exploited flaws.");
  }

  void rate_checks() {
    Sightings unsupported;
    Sightings failed;
    Sightings unsettled;
    for (const auto& [check, nodes] : report_.checks) {
      const std::string& id = check.rule->id;
      if (check.owner == Owner::tenant) continue;
      if (check.status == CheckStatus::fail && has(rubric_.support_checks, id)) {
        unsupported.add(id, nodes);
      } else if (check.severity >= Severity::high) {
        if (check.status == CheckStatus::fail) failed.add(id, nodes);
        if (check.status == CheckStatus::unknown) unsettled.add(id, nodes);
      }
    }
    for (const NodeStanding& node : standings_) {
      if (node.provenance == Provenance::attested) unsettled.add("all that a version list cannot show", {node.name});
    }
    add_cap("out-of-support", "Out of support", unsupported, rubric_.out_of_support,
            "Move to a release that still gets fixes.");
    add_cap("failed-high-check", "Failed high or critical checks", failed, rubric_.failed_high_check,
            "Correct the settings behind the failed checks.");
    add_cap("unsettled-high-check", "High or critical checks that the evidence does not settle", unsettled,
            rubric_.unsettled_high_check, "Collect as root on the running hosts, so that every high check is settled.");
  }

  const Report& report_;
  const std::vector<NodeStanding>& standings_;
  const Policy& policy_;
  const Rubric& rubric_;
  Pillar pillar_;
};

}  // namespace

int rated_lag(const std::vector<NodeStanding>& standings, int NodeStanding::* lag, const Rubric& rubric,
              bool (*hidden)(const NodeStanding&)) {
  std::vector<double> lags;
  for (const NodeStanding& node : standings) lags.push_back(hidden(node) ? kUnknownLag : node.*lag);
  return static_cast<int>(percentile(std::move(lags), rubric.lag_percentile));
}

Pillar rate_security(const Report& report, const std::vector<NodeStanding>& standings, const Policy& policy) {
  if (standings.empty()) return {.caveats = {"Run `gpuvet scan`."}};
  return SecurityRater(report, standings, policy).rate();
}

}  // namespace gpuvet
