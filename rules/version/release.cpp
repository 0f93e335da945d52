#include "rules/version/release.h"

#include <algorithm>
#include <tuple>

#include "common/os/text.h"

namespace gpuvet {
namespace {

constexpr std::size_t kTimestampDigits = 14;

std::size_t count_digits(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size() && is_digit(text[size])) ++size;
  return size;
}

std::uint64_t take_number(std::string_view& text) {
  constexpr std::uint64_t kLargest = 1'000'000'000'000'000'000;
  std::uint64_t value = 0;
  for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1)) {
    value = std::min(kLargest, (value * 10) + static_cast<std::uint64_t>(text[0] - '0'));
  }
  return value;
}

bool starts_with_separator(std::string_view text) {
  return text.starts_with('-') || text.starts_with('.') || text.starts_with('~') || text.starts_with('_');
}

// Returns what follows the stage, or `text` itself when it names none.
std::string_view read_stage(std::string_view text, Release& release) {
  const bool separated = starts_with_separator(text);
  std::string_view rest = text.substr(separated ? 1 : 0);
  if (count_digits(rest.starts_with("0.") ? rest.substr(2) : rest) == kTimestampDigits) {
    release.stage = Maturity::snapshot;
    return {};
  }
  std::size_t size = 0;
  while (size < rest.size() && is_letter(rest[size])) ++size;
  const std::string word = lower(rest.substr(0, size));
  rest.remove_prefix(size);
  const bool attached_letter = !separated && count_digits(rest) > 0;
  if (word == "alpha") {
    release.stage = Maturity::alpha;
  } else if (word == "beta" || (word == "b" && attached_letter)) {
    release.stage = Maturity::beta;
  } else if (word == "rc" || word == "pre") {
    release.stage = Maturity::candidate;
  } else if (word == "p" && attached_letter) {
    release.stage = Maturity::patch;
  } else {
    return text;
  }
  if (starts_with_separator(rest) && count_digits(rest.substr(1)) > 0) rest.remove_prefix(1);
  release.stage_number = take_number(rest);
  release.later_commit = rest.starts_with(".0.") && count_digits(rest.substr(3)) == kTimestampDigits;
  return release.later_commit ? std::string_view{} : rest;
}

}  // namespace

std::optional<Release> parse_release(std::string_view text) {
  std::string_view rest = text.substr(text.starts_with('v') || text.starts_with('V') ? 1 : 0);
  if (count_digits(rest) == 0) return std::nullopt;
  Release release;
  release.numbers[release.count++] = take_number(rest);
  while (rest.starts_with('.') && count_digits(rest.substr(1)) > 0 && release.count < release.numbers.size()) {
    rest.remove_prefix(1);
    release.numbers[release.count++] = take_number(rest);
  }
  if (!rest.empty()) rest = read_stage(rest, release);
  release.length = text.size() - rest.size();
  return release;
}

int compare(const Release& a, const Release& b) {
  const auto order = std::tie(a.numbers, a.stage, a.stage_number, a.later_commit) <=>
                     std::tie(b.numbers, b.stage, b.stage_number, b.later_commit);
  return static_cast<int>(order > 0) - static_cast<int>(order < 0);
}

int compare(const Release& a, std::string_view b) {
  // Nearly always, the first two numbers settle it.
  std::string_view rest = b;
  for (std::size_t i = 0; i < 2 && !rest.empty() && is_digit(rest[0]); ++i) {
    const std::uint64_t number = take_number(rest);
    if (number != a.numbers.at(i)) return a.numbers.at(i) < number ? -1 : 1;
    if (!rest.starts_with('.')) break;
    rest.remove_prefix(1);
  }
  return compare(a, parse_release(b).value_or(Release{}));
}

std::string line_of(std::string_view version, std::size_t count) {
  const auto release = parse_release(version);
  std::string line;
  for (std::size_t i = 0; release && i < std::min(count, release->numbers.size()); ++i)
    line.append(i == 0 ? "" : ".").append(std::to_string(release->numbers.at(i)));
  return line;
}

std::string start_of_next_line(std::string_view line) {
  const auto release = parse_release(line);
  if (!release) return "";
  const std::size_t last = release->count - 1;
  return line_of(line, last) + (last == 0 ? "" : ".") + std::to_string(release->numbers.at(last) + 1) + "-rc0";
}

}  // namespace gpuvet
