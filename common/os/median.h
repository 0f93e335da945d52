#pragma once

#include <algorithm>
#include <vector>

namespace gpuvet {

// The upper of two middle values. `values` is not empty.
inline double upper_median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values.at(values.size() / 2);
}

}  // namespace gpuvet
