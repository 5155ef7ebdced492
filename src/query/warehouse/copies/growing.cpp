#include "query/warehouse/copies/growing.h"

#include <fmt/format.h>
#include <zstd.h>
#include <algorithm>
#include <array>
#include <memory>
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::warehouse {

namespace {

using sql::clickhouse::Token;
using sql::clickhouse::TokenKind;
using Type = GrowingTable::Type;

// Whether `text` holds an address or a hash with a capital letter.
bool has_capital_hex(std::string_view text) {
  constexpr std::size_t kAddressDigits = 40;
  for (std::size_t at = text.find("0x"); at != std::string_view::npos; at = text.find("0x")) {
    text.remove_prefix(at + 2);
    const std::string_view digits =
        text.substr(0, text.find_first_not_of("0123456789abcdefABCDEF"));
    if (digits.size() >= kAddressDigits && std::ranges::any_of(digits, is_upper)) return true;
  }
  return false;
}

// Whether the value at `position` follows ILIKE, or is inside a call that drops its letter case.
bool ignores_case(const std::vector<Token>& tokens, std::size_t position) {
  if (position > 0 && tokens[position - 1].is("ILIKE")) return true;
  for (int depth = 0; position-- > 1;) {
    depth += nesting_change(tokens[position]);
    if (depth <= 0) continue;
    if (tokens[position - 1].is_any({"lower", "lcase", "lowerUTF8", "upper", "unhex"})) return true;
    depth = 0;
  }
  return false;
}

Error capital_hex() {
  return {
      ErrorCode::kInvalidSql,
      "A scan's addresses and hashes are in lower case, so one with capitals would match nothing.",
      "Write it in lower case, or inside lower(). Put another table's column inside lower() too."};
}

bool needs_escape(char c) {
  return c == '\\' || c == '\t' || c == '\n' || c == '\r';
}

void append_escaped(std::string& out, std::string_view text) {
  // Four searches by memchr are much faster than one pass by hand.
  if (std::ranges::all_of(std::string_view("\\\t\n\r"),
                          [&](char c) { return text.find(c) == std::string_view::npos; })) {
    out += text;
    return;
  }
  for (const char c : text) {
    if (needs_escape(c)) out += '\\';
    out += c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c;
  }
}

std::size_t checked(std::size_t size) {
  if (ZSTD_isError(size) == 0) return size;
  throw Error(ErrorCode::kUnavailable,
              fmt::format("A part of a scratch table is damaged: {}.", ZSTD_getErrorName(size)));
}

}  // namespace

std::string GrowingTable::Column::clickhouse_type() const {
  constexpr auto kNames =
      std::to_array<const char*>({"String", "UInt64", "UInt8", "UInt64", "Int64", "UInt256",
                                  "Int256", "Array(String)", "DateTime('UTC')"});
  const std::string plain = kNames.at(static_cast<std::size_t>(type));
  return is_nullable && type != Type::kTexts ? "Nullable(" + plain + ")" : plain;
}

std::string_view GrowingTable::Column::postgres_type() const {
  constexpr auto kNames =
      std::to_array<std::string_view>({"text", "bigint", "smallint", "numeric", "bigint", "numeric",
                                       "numeric", "jsonb", "timestamptz"});
  return kNames.at(static_cast<std::size_t>(type));
}

std::string Part::pack(std::string_view lines) {
  constexpr int kFastLevel = -1;
  if (lines.empty()) return {};
  const std::size_t room = ZSTD_compressBound(lines.size());
  // Left unfilled, since little of it is used.
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  return {packed.get(),
          checked(ZSTD_compress(packed.get(), room, lines.data(), lines.size(), kFastLevel))};
}

std::string Part::lines() const {
  std::string text;
  for (std::string_view rest = packed; !rest.empty();) {
    const std::size_t frame = checked(ZSTD_findFrameCompressedSize(rest.data(), rest.size()));
    const std::size_t size = checked(ZSTD_getFrameContentSize(rest.data(), frame));
    text.resize(text.size() + size);
    checked(ZSTD_decompress(text.data() + text.size() - size, size, rest.data(), frame));
    rest.remove_prefix(frame);
  }
  return text;
}

RowWriter::RowWriter(const sql::Dialect& dialect) : traits_(dialect.traits()) {
  write_date_time(ending_, {unix_milliseconds() / 1000});
  ending_ += traits_.loads_json_forms ? "Z\n" : "\n";
}

RowWriter& RowWriter::text(std::string_view text) {
  if (!traits_.text_holds_zero_byte && contains(text, '\0')) return this->text("0x" + to_hex(text));
  append_escaped(lines_, text);
  lines_ += '\t';
  return *this;
}

RowWriter& RowWriter::integer(std::int64_t number) {
  lines_.append(fmt::format_int(number).c_str()) += '\t';
  return *this;
}

RowWriter& RowWriter::null() {
  lines_ += "\\N\t";
  return *this;
}

std::string RowWriter::storable(const json::Value& value) const {
  if (!value.is_string()) return json::write(value);
  const std::string_view text = json::text_of(value);
  return !traits_.text_holds_zero_byte && contains(text, '\0') ? "0x" + to_hex(text)
                                                               : std::string(text);
}

RowWriter& RowWriter::value(const json::Value& value, Type type) {
  if (type != Type::kTexts) {
    if (value.is_null()) return null();
    if (type == Type::kFlag) return flag(value == true);
    return value.is_string() ? text(json::text_of(value)) : text(json::write(value));
  }
  std::vector<std::string> items;
  if (const json::Array* list = value.if_array()) {
    for (const json::Value& item : *list) items.push_back(storable(item));
  }
  if (traits_.loads_json_forms) return text(json::write(json::strings(items)));
  for (std::string& item : items) {
    std::string escaped;
    append_escaped(escaped, item);
    item = "'" + replace_all(escaped, "'", "\\'") + "'";
  }
  lines_ += "[" + join(items, ",") + "]\t";
  return *this;
}

void check_scan_query(std::string_view sql, const json::Object& params,
                      const sql::Dialect& dialect) {
  const auto tokens = sql::clickhouse::tokenize(sql);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (has_capital_hex(token.text) && token.kind == TokenKind::kString &&
        !ignores_case(tokens, at))
      throw capital_hex();
    if (dialect.traits().has_wide_literals) continue;
    if (token.kind == TokenKind::kNumber && std::ranges::all_of(token.text, is_digit) &&
        !parse_number<std::uint64_t>(token.text)) {
      throw Error(ErrorCode::kInvalidSql, "A number beyond 64 bits would be read as a float.",
                  "Write it as toUInt256('...').");
    }
    if (token.is_any({"JSONExtractUInt", "JSONExtractInt", "JSONExtractRaw"}) &&
        sql.find("args_json") != std::string_view::npos) {
      throw Error(ErrorCode::kInvalidSql,
                  "In args_json a large number is a string, which " + token.value() + " misreads.",
                  "Use JSONExtract(args_json, 'name', 'UInt256').");
    }
  }
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const json::Value* value =
        tokens[at].is("{") ? params.if_contains(tokens[at + 1].text) : nullptr;
    if (value != nullptr && has_capital_hex(json::write(*value)) && !ignores_case(tokens, at))
      throw capital_hex();
  }
}

void RowWriter::end_row() {
  lines_ += ending_;
  ++count_;
}

}  // namespace assay::warehouse
