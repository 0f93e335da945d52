#include "rules/match/horizon.h"

#include <algorithm>

namespace gpuvet {
namespace {

// Its year and number, or zeros for another kind of id.
std::pair<std::int64_t, std::int64_t> cve_serial(std::string_view id) {
  const std::string_view rest = after(id, "CVE-");
  return {parse_integer(before(rest, "-")).value_or(0), parse_integer(after(rest, "-")).value_or(0)};
}

}  // namespace

Horizon::Horizon(std::optional<Date> current_to, const Strings& mentioned) : current_to_(current_to) {
  if (!current_to) return;
  last_known_.first = year_of(*current_to);
  for (const std::string& id : mentioned) {
    const auto serial = cve_serial(id);
    if (serial.first == last_known_.first) last_known_ = std::max(last_known_, serial);
  }
}

bool Horizon::hides(const Finding& finding, const AdvisoryData& data) const {
  if (!current_to_) return false;
  if (finding.published) return finding.published > current_to_;
  // Some records have no date, but numbers are given out roughly in order.
  const auto serial = cve_serial(finding.id);
  const SourceStatus* source = data.source(finding.source);
  return serial.first > last_known_.first ||
         (serial > last_known_ && source != nullptr && source->current_to() > current_to_);
}

}  // namespace gpuvet
