#include "rules/match/assess.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "rules/match/distribution.h"
#include "rules/match/horizon.h"
#include "rules/match/upstream.h"
#include "rules/posture/reach.h"

namespace gpuvet {
namespace {

// Upstream cannot know a distribution's backports, so its word is never more than possible.
void add_as_possible(Finding finding, const std::string& why, Assessment& result) {
  finding.status = Outcome::possible;
  finding.counts_for_lag = false;
  finding.reason = fmt::format("upstream {}; a backport may fix it, but {}", finding.reason, why);
  result.findings.push_back(std::move(finding));
}

// The kernel's last months of records are always read, since they tell which lines are maintained.
Date oldest_that_matters(Date distribution_current_to, const AdvisoryData& data) {
  constexpr int kTwoReleasesInDays = 150;
  const SourceStatus* kernel = data.source("linux");
  if (kernel == nullptr || !kernel->newest) return distribution_current_to;
  return std::min(distribution_current_to, Date{kernel->newest->days_since_epoch - kTwoReleasesInDays});
}

void assess_upstream(const Product& product, const Component& component, const AdvisoryData& data, Assessment& result) {
  const UpstreamMatcher matcher(product, component, data);
  result.sources = matcher.deciding_sources();
  // NVIDIA has published nothing on some of its products, so there an empty cache is no gap.
  const bool expected = product.authority == Authority::upstream || product.id == "rocm";
  if (component.upstream.empty() && (expected || !result.sources.empty())) {
    result.undecided_because = component.version.empty() ? "its version could not be read"
                                                         : "its version is not in a form that advisories use";
    result.blocking = true;
  } else if (result.sources.empty()) {
    result.undecided_because =
        expected ? "no advisory data for it is at hand (run `gpuvet feeds update`)" : "no advisory source covers it";
    result.blocking = expected;
  }
  if (component.upstream.empty()) return;
  result.findings = matcher.findings();
  const auto has_fix = [](const Finding& finding) { return !finding.fixed_in.empty(); };
  if (std::any_of(result.findings.begin(), result.findings.end(), has_fix))
    result.upgrade_to = matcher.upgrade_target();
}

// What the distribution's data leaves to upstream's.
struct Coverage {
  Strings mentioned;  // Sorted.
  bool has_records = false;
  std::optional<Date> current_to;
};

Coverage assess_by_distribution(const Product& product, const Component& component, const DistributionBuild& build,
                                const AdvisoryData& data, Assessment& result) {
  const DistributionMatcher matcher(product, component, build, data);
  const Ordering ordering = build.os.is_enterprise_linux() ? Ordering::rpm : Ordering::dpkg;
  result.findings = matcher.findings();
  for (const Finding& finding : result.findings) {
    if (finding.fixable && finding.fixed_in != result.upgrade_to &&
        (result.upgrade_to.empty() || compare_versions(ordering, finding.fixed_in, result.upgrade_to) > 0))
      result.upgrade_to = finding.fixed_in;
  }
  result.undecided_because = matcher.obstacle();
  result.blocking = !matcher.obstacle().empty() && product.authority != Authority::none;
  if (matcher.obstacle().empty()) result.sources = {matcher.source()};
  const SourceStatus* status = data.source(matcher.source());
  return {matcher.mentioned(), matcher.has_records(), status == nullptr ? std::nullopt : status->current_to()};
}

void assess_package(const Product& product, const Component& component, const DistributionBuild& build,
                    const AdvisoryData& data, Assessment& result) {
  const Coverage known = assess_by_distribution(product, component, build, data, result);
  if (component.upstream.empty()) return;
  const std::string& obstacle = result.undecided_because;
  const bool only_newer = obstacle.empty() && known.has_records && known.current_to;
  const Date since = only_newer ? oldest_that_matters(*known.current_to, data) : Date{};
  std::vector<Finding> upstream = UpstreamMatcher(product, component, data, since, known.mentioned).findings();
  const std::string why = obstacle.empty() ? fmt::format("{}'s data does not have it yet", build.os.id) : obstacle;
  const Horizon horizon(known.current_to, known.mentioned);
  result.findings.reserve(result.findings.size() + upstream.size());
  for (Finding& finding : upstream) {
    if (has(component.livepatched, finding.id)) continue;
    if (!obstacle.empty() || !known.has_records || finding.source == kPrivateSource || horizon.hides(finding, data))
      add_as_possible(std::move(finding), why, result);
  }
}

// Bulletins count this firmware in bundle releases, and no public table maps a VBIOS string to one.
std::vector<Question> firmware_questions(const Product& product, const Component& component, const AdvisoryData& data) {
  const bool hgx = product.id == "gpu-vbios" && !component.variants.empty();
  if (!hgx && product.id != "amd-gpu-firmware") return {};
  const Subject subject{product, component, component.upstream};
  std::vector<Question> questions;
  std::vector<Advisory> bulletins;
  data.each_advisory({hgx ? "hgx-firmware" : product.id},
                     [&](Advisory& read) { bulletins.push_back(std::move(read)); });
  for (const Advisory& advisory : bulletins) {
    for (const auto& [cve, rows] : rows_by_cve(advisory)) {
      const auto row = std::find_if(rows.begin(), rows.end(), [&](const Row* candidate) {
        return component.variants.empty() || subject.is_variant_of(*candidate);
      });
      if (row == rows.end()) continue;
      const std::string fix = (*row)->fixed.empty() ? (*row)->note : (*row)->fixed;
      const Finding finding = describe_cve(cve, &advisory, data.facts(cve));
      questions.push_back({cve, finding.severity, finding.url,
                           fmt::format("Which {} firmware bundle is installed, and does it have the fix{}{}?",
                                       hgx ? "HGX" : "AMD Instinct", fix.empty() ? "" : " from ", fix)});
    }
  }
  return questions;
}

// Behaviour outweighs a version: a flaw that was reproduced is there, whatever the advisories say.
void apply_confirmations(const Component& component, const AdvisoryData& data, Assessment& result) {
  for (const auto& [cve, reproduced] : component.reproduced) {
    auto finding = std::find_if(result.findings.begin(), result.findings.end(),
                                [&](const Finding& known) { return known.id == cve; });
    if (finding == result.findings.end()) {
      if (!reproduced) continue;
      finding = result.findings.insert(finding, describe_cve(cve, nullptr, data.facts(cve)));
      finding->source = "confirmation";
      finding->reason = "its version does not show the flaw, and a check reproduced it";
    }
    finding->reproduced = reproduced;
    if (!reproduced) continue;
    finding->status = Outcome::affected;
    finding->fixable = finding->counts_for_lag = true;
  }
  if (component.reach.empty()) return;
  for (Finding& finding : result.findings) {
    const auto reach = component.reach.find(subsystem_of(finding.summary));
    if (reach != component.reach.end()) finding.in_reach = reach->second;
  }
}

void measure_lag(Assessment& result, Date as_of) {
  bool undated = false;
  for (const Finding& finding : result.findings) {
    if (!finding.counts_for_lag) continue;
    undated |= !finding.fix_date;
    if (!finding.fix_date || std::max(as_of - *finding.fix_date, 0) <= result.lag_days) continue;
    result.lag_days = std::max(as_of - *finding.fix_date, 0);
    result.lag_estimated = finding.fix_date_estimated;
  }
  if (!result.lag_days && !undated && result.undecided_because.empty()) result.lag_days = 0;
}

}  // namespace

Assessment assess(const Component& component, const Catalog& catalog, const AdvisoryData& data, Date as_of) {
  const Product& product = catalog.at(component.id);
  Assessment result;
  if (component.distribution && !product.vendor_decides()) {
    assess_package(product, component, *component.distribution, data, result);
  } else {
    assess_upstream(product, component, data, result);
  }
  apply_confirmations(component, data, result);
  result.questions = firmware_questions(product, component, data);
  sort_by_urgency(result.findings);
  if (!result.findings.empty()) {
    result.state = result.findings.front().status == Outcome::affected ? State::vulnerable : State::suspect;
  } else if (result.undecided_because.empty()) {
    result.state = State::clean;
  }
  measure_lag(result, as_of);
  return result;
}

std::string_view to_string(State state) {
  return std::array{"clean", "unknown", "suspect", "vulnerable"}.at(static_cast<std::size_t>(state));
}

}  // namespace gpuvet
