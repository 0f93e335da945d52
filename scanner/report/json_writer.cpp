#include "scanner/report/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/os/text.h"
#include "scanner/report/json_value.h"

namespace gpuvet {
namespace {

// Without an early exit, so that the compiler can test many bytes at once.
bool needs_no_escape(std::string_view text) {
  constexpr std::size_t kBlock = 16;
  unsigned char special = 0;
  const auto test = [&](char c) {
    special |= static_cast<unsigned char>((static_cast<unsigned char>(c - ' ') > '~' - ' ') | (c == '"') | (c == '\\'));
  };
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) std::for_each_n(text.begin(), kBlock, test);
  std::for_each(text.begin(), text.end(), test);
  return special == 0;
}

}  // namespace

void JsonWriter::begin_value() {
  if (!std::exchange(needs_no_line_, false)) text_ += std::exchange(is_empty_, false) ? line_break() : separator_;
}

void JsonWriter::open(char bracket) {
  begin_value();
  text_ += bracket;
  separator_ += "  ";
  is_empty_ = true;
}

void JsonWriter::close(char bracket) {
  separator_.resize(separator_.size() - 2);
  if (!std::exchange(is_empty_, false)) text_ += line_break();
  text_ += bracket;
}

JsonWriter& JsonWriter::key(std::string_view plain_name) {
  begin_value();
  text_ += '"';
  text_ += plain_name;
  for (const char c : {'"', ':', ' '}) text_ += c;
  needs_no_line_ = true;
  return *this;
}

void JsonWriter::text(std::string_view value) {
  if (!needs_no_escape(value)) {
    tree(value);
    return;
  }
  begin_value();
  text_ += '"';
  text_ += value;
  text_ += '"';
}

void JsonWriter::text_or_null(std::string_view value) {
  if (value.empty()) {
    flag(std::nullopt);
  } else {
    text(value);
  }
}

void JsonWriter::date(const std::optional<Date>& value) { text_or_null(to_string(value)); }

void JsonWriter::flag(std::optional<bool> value) {
  using namespace std::string_view_literals;
  begin_value();
  text_ += value ? (*value ? "true"sv : "false"sv) : "null"sv;
}

void JsonWriter::number(std::optional<double> value) {
  if (!value) {
    flag(std::nullopt);
    return;
  }
  // Outside this range, a number is written with an exponent.
  if (!(*value >= 1e-4 && *value < 1e15)) {
    tree(*value);
    return;
  }
  std::array<char, 32> buffer{};
  const std::string_view digits(
      buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), *value, std::chars_format::fixed).ptr);
  begin_value();
  text_ += digits;
  if (!contains(digits, ".")) text_ += ".0";
}

void JsonWriter::tree(const JsonValue& value) {
  begin_value();
  const std::string dumped = dump(value);
  std::string_view rest(dumped.data(), dumped.size() - 1);
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    text_ += rest.substr(0, end);
    text_ += line_break();
    rest.remove_prefix(end + 1);
  }
  text_ += rest;
}

void JsonWriter::members(const JsonValue& object) {
  for (const auto& [name, value] : object.get_ref<const JsonValue::object_t&>()) key(name).tree(value);
}

std::string JsonWriter::finish() && {
  text_ += '\n';
  return std::move(text_);
}

}  // namespace gpuvet
