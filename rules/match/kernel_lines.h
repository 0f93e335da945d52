#pragma once

#include <map>
#include <optional>

#include "rules/advisory.h"
#include "rules/version/release.h"

namespace gpuvet {

// The kernel's records carry no support dates. A line is maintained if it got fixes from the newest mainline release.
class KernelLines {
 public:
  void add(const Advisory& advisory);
  // Oldest first.
  Strings maintained() const;

 private:
  using Line = std::pair<std::uint64_t, std::uint64_t>;

  std::optional<Release> newest_mainline_;
  std::map<Line, Release> newest_origin_;  // The newest release from which each line got a fix.
  std::vector<Line> fixed_lines_;
};

}  // namespace gpuvet
