#include "scanner/cli/amounts.h"

#include <fmt/core.h>

#include <cmath>

#include "common/os/date.h"
#include "common/os/error.h"
#include "common/os/text.h"
#include "common/os/unicode.h"
#include "perfcheck/goodput/typed_time.h"

namespace gpuvet {

std::optional<double> span_option(std::string_view flag, const std::string& typed) {
  if (typed.empty()) return std::nullopt;
  if (const auto seconds = parse_span(typed)) return seconds;
  throw Error(fmt::format("{} '{}' is no duration; write it with its unit, like 90s, 15m, 1.5h or 7d", flag,
                          shorten(typed, 40)));
}

std::int64_t duration_option(std::string_view flag, const std::string& typed, std::int64_t fallback) {
  constexpr double kLongestSeconds = 1e6 * kSecondsPerDay;
  if (typed.empty()) return fallback;
  const double seconds = parse_span(parse_integer(trim(typed)) ? typed + "s" : typed).value_or(0);
  if (seconds < 1 || seconds > kLongestSeconds)
    throw Error(fmt::format("{} '{}' is no duration; write it like 90s, 15m, 2h or 7d", flag, shorten(typed, 40)));
  return std::llround(seconds);
}

double price_option(std::string_view typed) {
  constexpr double kHighestPrice = 1e15;
  std::string_view number = typed;
  for (const std::string_view sign : {"$", "€", "£"}) {
    if (number.starts_with(sign)) number.remove_prefix(sign.size());
  }
  const double price = parse_decimal(trim(number)).value_or(0);
  if (price <= 0 || price > kHighestPrice)
    throw Error(fmt::format("--price '{}' is no price of a GPU-hour; write it like 2.10", shorten(typed, 40)));
  return price;
}

}  // namespace gpuvet
