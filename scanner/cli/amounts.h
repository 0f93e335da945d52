#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Times and prices, as typed after a flag. Each throws on anything else.
namespace gpuvet {

// Seconds, from a time with its unit. Nothing when the flag was not given.
std::optional<double> span_option(std::string_view flag, const std::string& typed);
// At least a second. A bare number is seconds too.
std::int64_t duration_option(std::string_view flag, const std::string& typed, std::int64_t fallback);
double price_option(std::string_view typed);

}  // namespace gpuvet
