#include "base/json.h"

#include <utf8proc.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/binary.h"
#include "base/text.h"

namespace assay::json {
namespace {

template <class Number>
void write_digits(std::string& out, Number number) {
  std::array<char, 32> buffer{};
  out.append(buffer.data(),
             std::to_chars(buffer.begin(), buffer.end(), number).ptr - buffer.data());
}

template <class Float>
void write_any_float(std::string& out, Float number) {
  if (std::isnan(number)) {
    out += "\"NaN\"";
  } else if (std::isinf(number)) {
    out += number > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  } else if (number == 0 && std::signbit(number)) {
    out += "-0.0";
  } else if (std::abs(number) < Float{0x1p53}) {
    write_digits(out, number);
  } else {
    // Plain digits would pass for an exact integer.
    std::array<char, 32> buffer{};
    out.append(
        buffer.data(),
        std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
  }
}

bool needs_care(char c) {
  return !is_ascii(c) || c < ' ';
}

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
constexpr std::uint64_t kTopBits = kOnes << 7U;

// Sets the top bit of each byte that is `c`, in a word of ASCII.
std::uint64_t marks_of(char c, std::uint64_t word) {
  return (kTopBits - (word ^ (kOnes * c))) & kTopBits;
}

bool needs_care(std::uint64_t word) {
  return ((word | (word - (kOnes * ' '))) & kTopBits) != 0;
}

std::uint64_t marks_to_escape(std::uint64_t word) {
  return marks_of('"', word) | marks_of('\\', word);
}

bool is_plain(std::string_view text) {
  if (text.size() < kWordBytes)
    return std::ranges::none_of(text,
                                [](char c) { return needs_care(c) || c == '"' || c == '\\'; });
  // The last word overlaps the one before it.
  for (std::size_t at = 0; at < text.size(); at += kWordBytes) {
    const auto word =
        load_fixed<std::uint64_t>(text.substr(std::min(at, text.size() - kWordBytes)));
    if (needs_care(word) || marks_to_escape(word) != 0) return false;
  }
  return true;
}

// Copies `text` up to a byte that needs care. Every reply's rows pass through here, with a quote
// every few bytes. Returns how many bytes it read and wrote; it may scribble on eight more.
std::pair<std::size_t, std::size_t> escape_plain(std::string_view text, char* target) {
  std::string_view rest = text;
  char* end = target;
  // Each step is of one size, so the processor need not finish one to begin the next.
  for (; rest.size() >= kWordBytes; rest.remove_prefix(kWordBytes), end += kWordBytes) {
    const auto word = load_fixed<std::uint64_t>(rest);
    if (needs_care(word)) break;
    std::memcpy(end, &word, kWordBytes);
    for (auto marks = marks_to_escape(word); marks != 0; marks &= marks - 1) {
      const auto at = static_cast<std::size_t>(std::countr_zero(marks)) / 8;
      const std::uint64_t shifted = word >> (8 * at);
      end[at] = '\\';
      std::memcpy(++end + at, &shifted, kWordBytes);
    }
  }
  for (; !rest.empty() && !needs_care(rest.front()); rest.remove_prefix(1)) {
    if (rest.front() == '"' || rest.front() == '\\') *end++ = '\\';
    *end++ = rest.front();
  }
  return {text.size() - rest.size(), end - target};
}

// Writes the character at the front of `text` and returns its length.
std::size_t write_special(std::string& out, std::string_view text) {
  const char c = text.front();
  if (!is_ascii(c)) {
    utf8proc_int32_t point = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
    const std::size_t length = size < 0 ? 1 : static_cast<std::size_t>(size);
    out += size < 0 ? "\uFFFD" : text.substr(0, length);
    return length;
  }
  out += '\\';
  switch (c) {
    case '\n': out += 'n'; break;
    case '\r': out += 'r'; break;
    case '\t': out += 't'; break;
    default: out += "u00" + to_hex(text.substr(0, 1));
  }
  return 1;
}

void break_line(std::string& out, std::optional<std::size_t> indent) {
  if (indent) out.append("\n").append(*indent, ' ');
}

void write_value(std::string& out, const Value& value, std::optional<std::size_t> indent) {
  const auto inner = indent ? std::optional(*indent + 2) : std::nullopt;
  switch (value.kind()) {
    case boost::json::kind::null: out += "null"; break;
    case boost::json::kind::bool_: out += value.get_bool() ? "true" : "false"; break;
    case boost::json::kind::int64: write_digits(out, value.get_int64()); break;
    case boost::json::kind::uint64: write_digits(out, value.get_uint64()); break;
    case boost::json::kind::double_: write_float(out, value.get_double()); break;
    case boost::json::kind::string: write_string(out, value.get_string()); break;
    case boost::json::kind::array:
      out += '[';
      for (const Value& item : value.get_array()) {
        if (&item != value.get_array().begin()) out += ',';
        break_line(out, inner);
        write_value(out, item, inner);
      }
      if (!value.get_array().empty()) break_line(out, indent);
      out += ']';
      break;
    case boost::json::kind::object:
      out += '{';
      for (const auto& entry : value.get_object()) {
        if (&entry != value.get_object().begin()) out += ',';
        break_line(out, inner);
        write_string(out, entry.key());
        out += indent ? ": " : ":";
        write_value(out, entry.value(), inner);
      }
      if (!value.get_object().empty()) break_line(out, indent);
      out += '}';
      break;
  }
}

}  // namespace

std::string write(const Value& value) {
  std::string out;
  write(out, value);
  return out;
}

void write(std::string& out, const Value& value) {
  write_value(out, value, std::nullopt);
}

std::string write_indented(const Value& value) {
  std::string out;
  write_value(out, value, 0);
  return out;
}

bool write_plain_string(std::string& out, std::string_view text) {
  if (!is_plain(text)) return false;
  out += '"';
  out += text;
  out += '"';
  return true;
}

void write_string(std::string& out, std::string_view text) {
  if (write_plain_string(out, text)) return;
  out += '"';
  while (!text.empty()) {
    std::array<char, 1024> buffer;
    const std::string_view part = text.substr(0, (buffer.size() / 2) - kWordBytes);
    const auto [taken, written] = escape_plain(part, buffer.data());
    out.append(buffer.data(), written);
    text.remove_prefix(taken);
    if (taken < part.size()) text.remove_prefix(write_special(out, text));
  }
  out += '"';
}

void write_float(std::string& out, double number) {
  write_any_float(out, number);
}

void write_float(std::string& out, float number) {
  write_any_float(out, number);
}

const Value& member(const Value& object, std::string_view key) {
  static const Object empty;
  return member(object.is_object() ? object.get_object() : empty, key);
}

const Value& member(const Object& object, std::string_view key) {
  static const Value null;
  const Value* found = object.if_contains(key);
  return found != nullptr ? *found : null;
}

std::string_view text_of(const Value& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

Array strings(std::span<const std::string> items) {
  return Array(items.begin(), items.end());
}

Value string_or_null(std::string_view text) {
  return text.empty() ? Value() : Value(text);
}

}  // namespace assay::json
