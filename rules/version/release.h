#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuvet {

enum class Maturity : std::uint8_t { snapshot, alpha, beta, candidate, final, patch };

// An upstream version. Unlike in semver, rc10 follows rc9, and a vendor's suffix (-eks-3316523) is no pre-release.
struct Release {
  std::array<std::uint64_t, 6> numbers{};
  std::size_t count = 0;
  Maturity stage = Maturity::final;
  std::uint64_t stage_number = 0;
  // A Go pseudo-version: a commit after the pre-release that it names.
  bool later_commit = false;
  // The length of the text that was understood; the rest is a vendor's suffix.
  std::size_t length = 0;
};

std::optional<Release> parse_release(std::string_view text);
int compare(const Release& a, const Release& b);
// Text that is no release counts as 0.
int compare(const Release& a, std::string_view b);

// The first `count` numbers: line_of("6.1.106", 2) is "6.1".
std::string line_of(std::string_view version, std::size_t count);
// The earliest possible version of the following line: after "6.1" comes "6.2-rc0".
std::string start_of_next_line(std::string_view line);

}  // namespace gpuvet
