#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "rules/match/finding.h"

namespace gpuvet {

// Matches a distribution's own package against that distribution's records and notices.
class DistributionMatcher {
 public:
  DistributionMatcher(const Product& product, const Component& component, DistributionBuild build,
                      const AdvisoryData& data);

  // Why the distribution's data cannot decide; empty when it can.
  const std::string& obstacle() const { return obstacle_; }
  // The name of the distribution's source among the feeds.
  std::string source() const;
  // False for a package of which the distribution says nothing at all, and which may not be its own.
  bool has_records() const { return has_records_; }
  // The CVEs that are affected or possible.
  std::vector<Finding> findings() const;
  // Sorted: the CVEs on which the distribution's data has a word for this package, open or not.
  Strings mentioned() const;

 private:
  struct Claim {
    const Advisory* advisory;
    const Row* row;
    // A notice (USN, DSA, erratum) announces a fix; a tracker record is about one CVE.
    bool is_notice() const { return !contains(advisory->id, "CVE-"); }
  };
  using Claims = std::vector<Claim>;

  std::string find_obstacle() const;
  bool is_for_this_stream(const Row& row) const;
  int compare_with(std::string_view bound) const;
  bool is_open(const Row& row) const;
  Claims deciding_claims(const Claims& claims, const CveFacts& facts) const;
  Verdict judge(const Claims& claims, const CveFacts& facts) const;

  const Product& product_;
  const Component& component_;
  DistributionBuild build_;
  const AdvisoryData& data_;
  Ordering ordering_;
  std::string installed_;
  std::string os_name_ = build_.os.name();
  bool has_records_ = false;
  std::deque<Advisory> advisories_;
  std::map<std::string, Claims> claims_;
  std::string obstacle_;
};

}  // namespace gpuvet
