#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "rules/match/finding.h"

namespace gpuvet {

// Tells which of upstream's findings a distribution's data is too old to know.
class Horizon {
 public:
  // `mentioned` are the CVEs that the data names for the package.
  Horizon(std::optional<Date> current_to, const Strings& mentioned);

  bool hides(const Finding& finding, const AdvisoryData& data) const;

 private:
  std::optional<Date> current_to_;
  std::pair<std::int64_t, std::int64_t> last_known_{};  // The year of `current_to_`, and its highest number.
};

}  // namespace gpuvet
