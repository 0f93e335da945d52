#include "rules/comparison.h"

#include <algorithm>

namespace gpuvet {
namespace {

struct Shown {
  Strings components;
  Strings checks;
  Strings tests;
};

Shown shown_by(const Report& report) {
  Shown shown;
  for (const ComponentEntry& entry : report.components) {
    if (rates_provider(entry) && entry.assessment.undecided_because.empty())
      add_once(shown.components, entry.component.id);
  }
  for (const auto& [check, nodes] : report.checks) {
    if (check.status != CheckStatus::unknown && check.severity >= Severity::high && check.owner != Owner::tenant)
      add_once(shown.checks, check.rule->id);
  }
  for (const Measurement& result : report.performance) {
    if (!result.simulated && (result.wrong_results || share_of_expected(result))) add_once(shown.tests, result.test);
  }
  return shown;
}

bool shows_absent(const Report& report, const std::string& id) {
  const auto is_it = [&](const ComponentEntry& entry) { return entry.component.id == id; };
  return std::none_of(report.components.begin(), report.components.end(), is_it) &&
         std::any_of(report.nodes.begin(), report.nodes.end(),
                     [&](const NodeFacts& node) { return proves_absent(node, id); });
}

Strings shown_by_all(const std::vector<Review>& reviews, const std::vector<Shown>& shown, Strings Shown::* part) {
  Strings common;
  for (const Shown& one : shown) {
    for (const std::string& id : one.*part) add_once(common, id);
  }
  for (std::size_t i = 0; i < shown.size(); ++i) {
    std::erase_if(common, [&](const std::string& id) {
      return !has(shown[i].*part, id) && !(part == &Shown::components && shows_absent(reviews[i].report, id));
    });
  }
  std::sort(common.begin(), common.end());
  return common;
}

// A node that does not show a compared component counts as the worst, or showing only the good nodes would win.
int common_lag(const Review& review, const Strings& components) {
  const Report& report = review.report;
  std::map<std::string_view, Strings> assessed;
  for (const ComponentEntry& entry : report.components) {
    if (!rates_provider(entry) || entry.assessment.blocking) continue;
    for (const std::string& node : entry.nodes) assessed[node].push_back(entry.component.id);
  }
  std::vector<NodeStanding> standings = node_standings(report, review.policy, &components);
  if (standings.empty()) return kUnknownLag;
  for (std::size_t i = 0; i < standings.size(); ++i) {
    standings[i].unassessed = components;
    std::erase_if(standings[i].unassessed, [&](const std::string& id) {
      return has(assessed[report.nodes[i].name], id) || proves_absent(report.nodes[i], id);
    });
  }
  return rated_lag(standings, &NodeStanding::doubtful_lag, review.policy.rubric, is_unassessed);
}

bool lacks_exploited_fix(const Review& review, const Strings& components) {
  const auto is_overdue = [&](const Finding& finding) {
    return review.policy.is_exploited_and_overdue(finding, review.report.as_of);
  };
  return std::any_of(review.report.components.begin(), review.report.components.end(),
                     [&](const ComponentEntry& entry) {
                       const std::vector<Finding>& findings = entry.assessment.findings;
                       return rates_provider(entry) && has(components, entry.component.id) &&
                              std::any_of(findings.begin(), findings.end(), is_overdue);
                     });
}

Contender judge_on_common_ground(const Review& review, const Comparison& common) {
  const Rubric& rubric = review.policy.rubric;
  Contender contender{&review};
  const auto limit = [&](Tier tier) { contender.tier = std::min(contender.tier.value_or(tier), tier); };
  if (!common.components.empty()) {
    contender.lag_days = common_lag(review, common.components);
    limit(rubric.lag_days.tier_of(*contender.lag_days));
    if (lacks_exploited_fix(review, common.components)) limit(rubric.exploited_overdue);
  }
  if (!common.checks.empty()) {
    Strings failed;
    for (const auto& [check, nodes] : review.report.checks) {
      if (check.status == CheckStatus::fail && check.owner != Owner::tenant && has(common.checks, check.rule->id))
        add_once(failed, check.rule->id);
    }
    contender.failed_checks = failed.size();
    limit(failed.empty() ? Tier::platinum : rubric.failed_high_check);
  }
  for (const Measurement& result : review.report.performance) {
    const auto share = result.wrong_results ? 0.0 : share_of_expected(result);
    if (!share || result.simulated || !has(common.tests, result.test)) continue;
    contender.slowest_percent = std::min(contender.slowest_percent.value_or(*share), *share);
    limit(rubric.share_percent.tier_of(*share));
  }
  if (common.reliability) limit(*(contender.reliability = review.rating.reliability.tier));
  contender.assessed_nodes = review.standings.size() - (review.lag.empty() ? 0 : review.lag[0].unassessed);
  for (const NodeFacts& node : review.report.nodes) {
    if (node.reached) ++contender.obtained[node.provenance];
  }
  return contender;
}

void set_price(Contender& contender, std::optional<double> price) {
  const auto& goodput = contender.review->report.reliability.goodput;
  contender.price = price;
  if (!goodput || goodput->share <= 0) return;
  contender.price_per_good_gpu_hour = price ? *price / goodput->share : goodput->price_per_good_gpu_hour;
  if (!price && goodput->price_per_good_gpu_hour) contender.price = *goodput->price_per_good_gpu_hour * goodput->share;
}

}  // namespace

Comparison compare_providers(const std::vector<Review>& reviews, const std::vector<double>& prices) {
  std::vector<Shown> shown;
  for (const Review& review : reviews) shown.push_back(shown_by(review.report));
  Comparison comparison{shown_by_all(reviews, shown, &Shown::components), shown_by_all(reviews, shown, &Shown::checks),
                        shown_by_all(reviews, shown, &Shown::tests),
                        std::all_of(reviews.begin(), reviews.end(),
                                    [](const Review& one) { return one.rating.reliability.tier.has_value(); })};
  for (std::size_t i = 0; i < reviews.size(); ++i) {
    Contender contender = judge_on_common_ground(reviews[i], comparison);
    set_price(contender, prices.empty() ? std::nullopt : std::optional(prices.at(i)));
    for (const auto& [own, common] :
         {std::pair{&shown[i].components, &comparison.components}, {&shown[i].tests, &comparison.tests}}) {
      for (const std::string& id : *own) {
        if (!has(*common, id)) contender.left_out.push_back(id);
      }
    }
    if (!comparison.reliability && reviews[i].rating.reliability.tier) contender.left_out.emplace_back("reliability");
    comparison.contenders.push_back(std::move(contender));
  }
  const auto merit = [](const Contender& one) {
    return std::tuple(one.tier, -one.lag_days.value_or(0), -static_cast<std::int64_t>(one.failed_checks.value_or(0)),
                      one.slowest_percent, one.reliability);
  };
  auto& all = comparison.contenders;
  std::stable_sort(all.begin(), all.end(), [&](const Contender& a, const Contender& b) { return merit(a) > merit(b); });
  for (std::size_t i = 0; i < all.size() && all[i].tier; ++i)
    all[i].rank = i > 0 && merit(all[i]) == merit(all[i - 1]) ? all[i - 1].rank : i + 1;
  return comparison;
}

}  // namespace gpuvet
