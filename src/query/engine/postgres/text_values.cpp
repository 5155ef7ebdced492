#include "query/engine/postgres/text_values.h"

#include <optional>

#include "base/decimal.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/exact_json.h"
#include "query/engine/values.h"

namespace assay::engine::postgres {
namespace {

using Kind = Type::Kind;
constexpr std::size_t kNone = std::string_view::npos;

Error unreadable(std::string_view what) {
  return {ErrorCode::kQueryFailed,
          "PostgreSQL sent " + std::string(what) + " in a form that assay cannot read.",
          "Cast the column to text."};
}

// A server that only resembles PostgreSQL may send anything, so no text is taken for JSON unseen.
void write_quoted(std::string_view text, std::string& out) {
  if (!json::write_plain_string(out, text)) throw unreadable("a value");
}

bool is_json_number(std::string_view text) {
  consume(text, "-");
  const std::string_view whole = consume_digits(text);
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) return false;
  if (consume(text, ".") && consume_digits(text).empty()) return false;
  if (!consume(text, "e+") && !consume(text, "e-")) return text.empty();
  return !consume_digits(text).empty() && text.empty();
}

void write_whole_number(std::string_view text, std::string& out) {
  constexpr std::size_t kSafeDigits = 15;
  if (!text.empty() && text.size() <= kSafeDigits && text.front() != '0' &&
      std::ranges::all_of(text, is_digit)) {
    out += text;
  } else if (const auto number = parse_number<std::int64_t>(text)) {
    write_integer(out, *number);
  } else {
    write_quoted(text, out);
  }
}

void write_vector(std::string_view text, std::string& out) {
  out += '[';
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(' '));
    write_whole_number(item, out);
    text.remove_prefix(item.size());
    if (consume(text, " ") && !text.empty()) out += ',';
  }
  out += ']';
}

void write_numeric(std::string_view text, std::string& out) {
  if (text.find('.') != kNone) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  write_quoted(text, out);
}

int take_number(std::string_view& text) {
  const auto number = parse_number<int>(consume_digits(text));
  if (!number) throw unreadable("a date or time");
  return *number;
}

// Such as "09:30" or "00:19:32".
std::int64_t take_seconds(std::string_view& text) {
  std::int64_t seconds = std::int64_t{take_number(text)} * 3600;
  if (consume(text, ":")) seconds += std::int64_t{take_number(text)} * 60;
  if (consume(text, ":")) seconds += take_number(text);
  return seconds;
}

void write_moment(Kind kind, std::string_view text, std::string& out) {
  const bool is_bc = text.ends_with(" BC");
  const bool is_plain = !is_bc && text.size() >= (kind == Kind::kDate ? 10 : 19) &&
                        text[4] == '-' && (kind != Kind::kTimestampTz || text.ends_with("+00"));
  if (is_plain || text.ends_with("infinity")) {
    const std::size_t start = out.size();
    write_quoted(text, out);
    if (is_plain && kind != Kind::kDate) out.at(start + 11) = 'T';
    if (is_plain && kind == Kind::kTimestampTz) out.replace(out.size() - 4, 3, "Z");
    return;
  }
  const int year = take_number(text);
  const int month = consume(text, "-") ? take_number(text) : 0;
  const int day = consume(text, "-") ? take_number(text) : 0;
  // The calendar repeats every 400 years, and PostgreSQL's years run into the millions.
  constexpr std::int64_t kDaysIn400Years = 146'097;
  const int iso_year = is_bc ? 1 - year : year;
  const auto within_era = days_from_civil(2000 + (iso_year % 400), month, day);
  if (!within_era) throw unreadable("a date");
  const std::int64_t days = *within_era + (((iso_year / 400) - 5) * kDaysIn400Years);
  if (kind == Kind::kDate) {
    write_day(out, days);
    return;
  }
  consume(text, " ");
  Seconds moment{(days * kSecondsPerDay) + take_seconds(text)};
  if (consume(text, ".")) {
    std::string digits(consume_digits(text));
    digits.resize(9, '0');
    moment.nanoseconds = parse_number<std::uint32_t>(digits).value_or(0);
  }
  if (kind == Kind::kTimestamp) {
    write_local_time(out, moment);
    return;
  }
  const int sign = text.starts_with('-') ? -1 : 1;
  text.remove_prefix(std::min<std::size_t>(1, text.size()));
  moment.whole -= sign * take_seconds(text);
  write_instant(out, moment, 0);
}

void write_time_with_offset(std::string_view text, std::string& out) {
  const std::size_t sign = text.find_last_of("+-");
  const std::string_view offset = text.substr(std::min(sign, text.size()));
  std::string time(offset == "+00" ? text.substr(0, sign) : text);
  if (offset.size() == 3) time += offset == "+00" ? "Z" : ":00";
  write_quoted(time, out);
}

struct Item {
  std::string text;
  bool is_quoted = false;
};

// Takes an item of an array, row or range off `rest`, up to one of `ends`.
Item take_item(std::string_view& rest, std::string_view ends) {
  Item item;
  bool is_in_quotes = false;
  for (; !rest.empty() && (is_in_quotes || ends.find(rest.front()) == kNone);
       rest.remove_prefix(1)) {
    if (rest.size() > 1 && (rest.front() == '\\' || (is_in_quotes && rest.starts_with("\"\"")))) {
      rest.remove_prefix(1);
    } else if (rest.front() == '"') {
      is_in_quotes = !is_in_quotes;
      item.is_quoted = true;
      continue;
    }
    item.text += rest.front();
  }
  if (rest.empty()) throw unreadable("an array, row or range");
  return item;
}

}  // namespace

void ValueDecoder::read_cell(const Type& type, std::string_view text, Cell& cell) const {
  cell.json.clear();
  cell.is_cut = false;
  const bool is_flat = type.kind == Kind::kText || type.kind == Kind::kBytes;
  constexpr std::size_t kLongestCharacter = 4;
  write(type, is_flat && text.size() > cap_ ? utf8_prefix(text, cap_ + kLongestCharacter) : text,
        cell.json);
  if (cell.json.size() > cap_) cut_cell(cell, cap_);
}

void ValueDecoder::write(const Type& type, std::string_view text, std::string& out) const {
  switch (type.kind) {
    case Kind::kText: write_bytes(out, text); break;
    case Kind::kUuid: write_quoted(text, out); break;
    case Kind::kBool: out += text == "t" ? "true" : "false"; break;
    case Kind::kInteger: write_whole_number(text, out); break;
    case Kind::kFloat:
      // A finite one is JSON as it stands, with the fewest digits that read back the same.
      if (is_json_number(text)) {
        out += text;
      } else {
        write_quoted(text, out);
      }
      break;
    case Kind::kNumeric: write_numeric(text, out); break;
    case Kind::kMoney: write_money(text, out); break;
    case Kind::kBytes:
      if (!consume(text, "\\x")) throw unreadable("bytes");
      write_quoted("0x" + std::string(text), out);
      break;
    case Kind::kDate:
    case Kind::kTimestamp:
    case Kind::kTimestampTz: write_moment(type.kind, text, out); break;
    case Kind::kTimeTz: write_time_with_offset(text, out); break;
    case Kind::kJson: write_exact_json(out, text); break;
    case Kind::kArray: write_array(*type.items.front(), text, out); break;
    case Kind::kVector: write_vector(text, out); break;
    case Kind::kRange: write_range(*type.items.front(), text, out); break;
    case Kind::kComposite:
    case Kind::kRecord: write_row(type, text, out); break;
  }
}

// Its symbol and separators are the locale's, but it always prints every fractional digit.
void ValueDecoder::write_money(std::string_view text, std::string& out) const {
  std::string digits = text.find_first_of("-(") == kNone ? "" : "-";
  std::ranges::copy_if(text, std::back_inserter(digits), is_digit);
  const auto amount = Decimal::parse(digits + "e-" + std::to_string(money_scale_));
  if (!amount) throw unreadable("money");
  write_quoted(amount->text(), out);
}

void ValueDecoder::write_array(const Type& item, std::string_view text, std::string& out) const {
  // Bounds other than 1 come first, as in "[0:2]={...}".
  text.remove_prefix(std::min(text.find('{'), text.size()));
  const std::string ends = {item.delimiter, '}'};
  std::size_t depth = 0;
  while (out.size() <= cap_) {
    for (; consume(text, "{"); ++depth) out += '[';
    if (depth == 0) throw unreadable("an array");
    if (out.back() != '[' || !text.starts_with('}')) {
      if (const Item taken = take_item(text, ends); taken.is_quoted || taken.text != "NULL") {
        write(item, taken.text, out);
      } else {
        out += "null";
      }
    }
    for (; depth > 0 && consume(text, "}"); --depth) out += ']';
    if (depth == 0 && text.empty()) return;
    if (depth == 0 || !consume(text, ends.substr(0, 1))) throw unreadable("an array");
    out += ',';
  }
}

void ValueDecoder::write_row(const Type& type, std::string_view text, std::string& out) const {
  const bool is_named = type.kind == Kind::kComposite;
  const Type untold;
  out += is_named ? '{' : '[';
  std::size_t index = 0;
  // Each turn starts at the bracket or at a comma.
  for (; text.size() > 1 && !(is_named && type.items.empty()); ++index) {
    text.remove_prefix(1);
    const Item field = take_item(text, ",)");
    if (index > 0) out += ',';
    if (is_named) {
      if (index == type.items.size()) throw unreadable("a row");
      json::write_string(out, type.field_names[index]);
      out += ':';
    }
    if (field.text.empty() && !field.is_quoted) {
      out += "null";
    } else {
      write(is_named ? *type.items[index] : untold, field.text, out);
    }
  }
  if (is_named && index != type.items.size()) throw unreadable("a row");
  out += is_named ? '}' : ']';
}

// PostgreSQL's own notation, such as "[1,10)", with each bound as it is written elsewhere.
void ValueDecoder::write_range(const Type& bound, std::string_view text, std::string& out) const {
  if (bound.shape() == Shape::kText || bound.shape() == Shape::kNested) {
    write_bytes(out, text);
    return;
  }
  std::string range;
  for (bool is_open = false; !text.empty();) {
    const char sign = text.front();
    range += sign;
    text.remove_prefix(1);
    is_open = sign == '[' || sign == '(' || (is_open && sign == ',');
    if (!is_open) continue;
    if (const Item taken = take_item(text, ",])"); !taken.text.empty()) {
      Cell cell;
      write(bound, taken.text, cell.json);
      range += cell.text();
    }
  }
  write_bytes(out, range);
}

}  // namespace assay::engine::postgres
