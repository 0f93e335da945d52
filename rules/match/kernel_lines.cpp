#include "rules/match/kernel_lines.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuvet {

void KernelLines::add(const Advisory& advisory) {
  const auto is_old = [&](const Row& row) { return newest_mainline_ && compare(*newest_mainline_, row.fixed) > 0; };
  if (std::all_of(advisory.rows.begin(), advisory.rows.end(), is_old)) return;
  Release origin;
  fixed_lines_.clear();
  for (const Row& row : advisory.rows) {
    const auto fix = parse_release(row.fixed);
    if (!fix) continue;
    fixed_lines_.emplace_back(fix->numbers[0], fix->numbers[1]);
    if (compare(*fix, origin) > 0) origin = *fix;
  }
  if (origin.count == 2 && origin.stage == Maturity::final) newest_mainline_ = origin;
  for (const Line& line : fixed_lines_) {
    if (Release& newest = newest_origin_[line]; compare(origin, newest) > 0) newest = origin;
  }
}

Strings KernelLines::maintained() const {
  Strings lines;
  for (const auto& [line, origin] : newest_origin_) {
    if (newest_mainline_ && compare(origin, *newest_mainline_) >= 0)
      lines.push_back(fmt::format("{}.{}", line.first, line.second));
  }
  return lines;
}

}  // namespace gpuvet
