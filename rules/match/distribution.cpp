#include "rules/match/distribution.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/format/pattern.h"

namespace gpuvet {
namespace {

bool is_module_build(std::string_view version) { return contains(version, ".module"); }

// "9.2" from 5.14.0-284.30.1.el9_2.
std::string minor_release(std::string_view version) {
  static const Pattern tag(R"(el(\d+)[._](\d+))");
  const Strings parts = tag.groups(version);
  return parts.empty() ? "" : parts[1] + "." + parts[2];
}

}  // namespace

DistributionMatcher::DistributionMatcher(const Product& product, const Component& component, DistributionBuild build,
                                         const AdvisoryData& data)
    : product_(product),
      component_(component),
      build_(std::move(build)),
      data_(data),
      ordering_(build_.os.is_enterprise_linux() ? Ordering::rpm : Ordering::dpkg),
      installed_(build_.version + (build_.abi_only ? ".999999" : "")) {
  const auto keep = [&](Advisory& read) {
    auto rows_of_each = rows_by_cve(read);
    // The rows stay where they are.
    const Advisory& advisory = advisories_.emplace_back(
        Advisory{.source = read.source, .id = read.id, .announced = read.announced, .rows = std::move(read.rows)});
    has_records_ |= advisory.source != kPrivateSource;
    for (auto& [cve, rows] : rows_of_each) {
      std::erase_if(rows, [&](const Row* row) { return !is_for_this_stream(*row); });
      if (rows.empty()) continue;
      Claims& claims = claims_.try_emplace(claims_.end(), std::move(cve))->second;
      for (const Row* row : rows) claims.push_back({&advisory, row});
    }
  };
  if (!build_.source.empty() && !build_.version.empty())
    data.each_advisory({product.id, package_scope(build_.os, build_.source)}, keep);
  obstacle_ = find_obstacle();
}

std::string DistributionMatcher::source() const { return build_.os.id == "rhel" ? "redhat" : build_.os.id; }

std::string DistributionMatcher::find_obstacle() const {
  const std::string& os = os_name_;
  if (os.empty() || (build_.os.has_feed() && build_.os.release.empty()))
    return "the distribution's release is not known (give it with --os)";
  if (!build_.os.has_feed()) return fmt::format("gpuvet reads no advisories of {}", os);
  if (build_.source.empty()) return fmt::format("{}'s advisories do not describe this build", os);
  if (build_.version.empty()) return fmt::format("the version of {}'s package is not known", os);
  // In a whole feed, a package without records has no known flaws. Every kernel has some, so there the name must be
  // wrong.
  const SourceStatus* status = data_.source(source());
  const bool whole_feed = status != nullptr && status->synced && data_.knows_release(build_.os);
  if (has_records() || (whole_feed && product_.scheme != Scheme::kernel)) return "";
  return fmt::format("no {} advisories for {} are at hand (run `gpuvet feeds update`)", os, build_.source);
}

bool DistributionMatcher::is_for_this_stream(const Row& row) const {
  if (ordering_ != Ordering::rpm) return true;
  if (!row.line.empty() && row.line != minor_release(build_.version)) return false;
  if (!row.fixed.empty() && is_module_build(row.fixed) != is_module_build(build_.version)) return false;
  return row.variants.empty() || build_.module_stream.empty() || has(row.variants, build_.module_stream);
}

int DistributionMatcher::compare_with(std::string_view bound) const {
  return compare_versions(ordering_, installed_, build_.epoch_known ? bound : without_epoch(bound));
}

bool DistributionMatcher::is_open(const Row& row) const {
  if (!row.from.version.empty() && compare_with(row.from.version) < 0) return false;
  return row.to.version.empty() || compare_with(row.to.version) < (row.to.inclusive ? 1 : 0);
}

DistributionMatcher::Claims DistributionMatcher::deciding_claims(const Claims& claims, const CveFacts& facts) const {
  const auto those = [&](const auto& keep) {
    Claims kept;
    std::copy_if(claims.begin(), claims.end(), std::back_inserter(kept), keep);
    return kept;
  };
  if (ordering_ == Ordering::rpm) {
    const Claims fixes = those([](const Claim& claim) { return !claim.row->fixed.empty(); });
    return fixes.empty() ? claims : fixes;
  }
  Claims tracked = those([](const Claim& claim) { return !claim.is_notice() && !claim.row->fixed.empty(); });
  if (!tracked.empty()) return tracked;
  // A notice lists its CVEs for all releases at once. It stands only where the tracker's record is older, or missing.
  std::int64_t tracker_modified = 0;
  for (const Mention& mention : facts.mentions) {
    if (mention.source == source() && contains(mention.record, "CVE-"))
      tracker_modified = std::max(tracker_modified, mention.modified);
  }
  const Claims notices = those([&](const Claim& claim) {
    const auto& announced = claim.advisory->announced;
    return claim.is_notice() && (!announced || (announced->days_since_epoch + 1) * kSecondsPerDay > tracker_modified);
  });
  return notices.empty() ? those([](const Claim& claim) { return !claim.is_notice(); }) : notices;
}

Verdict DistributionMatcher::judge(const Claims& claims, const CveFacts& facts) const {
  Claims open = deciding_claims(claims, facts);
  const auto has_the_fix = [&](const Claim& claim) {
    return !claim.row->fixed.empty() && compare_with(claim.row->fixed) >= 0;
  };
  const auto fixed = std::find_if(open.begin(), open.end(), has_the_fix);
  const bool fixed_somewhere = fixed != open.end();
  const Strings fixed_stream = fixed_somewhere ? fixed->row->variants : Strings{};
  std::erase_if(open, [&](const Claim& claim) { return !is_open(*claim.row); });
  if (open.empty()) return {};
  const auto preferred = [&](const Claim& a, const Claim& b) {
    if (a.row->needs_subscription != b.row->needs_subscription) return b.row->needs_subscription;
    return compare_versions(ordering_, a.row->fixed, b.row->fixed) < 0;
  };
  Claim nearest = *std::min_element(open.begin(), open.end(), preferred);
  const Row& row = *nearest.row;
  // With the module stream unknown, a fix on one stream says nothing about another.
  const bool stream_in_doubt = fixed_somewhere && build_.module_stream.empty() && fixed_stream != row.variants;
  if (fixed_somewhere && !stream_in_doubt && row.from.version.empty()) return {};

  for (const Claim& claim : claims) {
    const bool announces = claim.advisory->announced && !row.fixed.empty() &&
                           compare_versions(ordering_, claim.row->fixed, row.fixed) >= 0;
    if (announces && earliest(claim.advisory->announced, nearest.advisory->announced) != nearest.advisory->announced) {
      nearest.advisory = claim.advisory;
    }
  }
  Verdict verdict{.outcome = stream_in_doubt ? Outcome::possible : Outcome::affected,
                  .advisory = nearest.advisory,
                  .row = &row,
                  .fixed_in = row.fixed,
                  .fixable = !row.fixed.empty()};
  verdict.reason = row.fixed.empty()
                       ? fmt::format("{} lists {} as affected and has no fix", os_name_, build_.source)
                       : fmt::format("{} {} is below {}'s fix, {}", build_.source, build_.version, os_name_, row.fixed);
  if (stream_in_doubt) verdict.reason += ", on a module stream that may not be the installed one";
  if (row.needs_subscription && verdict.fixable) verdict.reason += ", which needs Ubuntu Pro";
  return verdict;
}

std::vector<Finding> DistributionMatcher::findings() const {
  Strings cves;
  std::vector<const Claims*> claims_of_each;
  for (const auto& [cve, claims] : claims_) {
    if (std::none_of(claims.begin(), claims.end(), [&](const Claim& claim) { return is_open(*claim.row); }) ||
        has(component_.livepatched, cve))
      continue;
    cves.push_back(cve);
    claims_of_each.push_back(&claims);
  }
  std::vector<Finding> findings;
  findings.reserve(cves.size());
  auto claims = claims_of_each.begin();
  data_.each_facts(cves, [&](const std::string& cve, const CveFacts& facts) {
    const Verdict verdict = judge(**claims++, facts);
    if (verdict.outcome != Outcome::clear) findings.push_back(make_finding(cve, verdict, facts));
  });
  return findings;
}

Strings DistributionMatcher::mentioned() const {
  Strings cves;
  cves.reserve(claims_.size());
  for (const auto& [cve, claims] : claims_) cves.push_back(cve);
  return cves;
}

}  // namespace gpuvet
