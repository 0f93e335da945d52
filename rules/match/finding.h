#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/advisory_data.h"
#include "rules/match/verdict.h"

namespace gpuvet {

struct Finding {
  std::string id{};
  Outcome status = Outcome::affected;
  Severity severity = Severity::unknown;
  std::optional<double> cvss{};
  std::optional<double> epss{};
  bool kev = false;
  bool fixable = false;
  std::string fixed_in{};
  bool needs_ubuntu_pro = false;
  std::optional<Date> published{};
  std::optional<Date> fix_date{};
  bool fix_date_estimated = false;  // The CVE's publication stands in.
  bool counts_for_lag = false;
  std::optional<bool> reproduced{};
  std::optional<bool> in_reach{};  // Of a tenant, for the kernel's findings.
  std::string source{};
  std::string advisory{};
  std::string url{};
  std::string summary{};
  std::string reason{};
};

// What the sources say of a CVE, with the deciding advisory's word first if there is one.
Finding describe_cve(const std::string& cve, const Advisory* deciding, const CveFacts& facts);
Finding make_finding(const std::string& cve, const Verdict& verdict, const CveFacts& facts);

// Confirmed, then affected before possible, then known exploited, in reach, severe and likely first.
bool more_urgent(const Finding& a, const Finding& b);
void sort_by_urgency(std::vector<Finding>& findings);

std::string_view to_string(Outcome outcome);

}  // namespace gpuvet
