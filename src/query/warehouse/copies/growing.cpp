#include "query/warehouse/copies/growing.h"

#include <fmt/format.h>
#include <zstd.h>
#include <algorithm>
#include <array>
#include <memory>
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::warehouse {

namespace {

using Type = GrowingTable::Type;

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

RowWriter::RowWriter(bool is_postgres) : is_postgres_(is_postgres) {
  write_date_time(ending_, {unix_milliseconds() / 1000});
  ending_ += is_postgres ? "Z\n" : "\n";
}

RowWriter& RowWriter::text(std::string_view text) {
  // PostgreSQL's text cannot hold a zero byte.
  if (is_postgres_ && contains(text, '\0')) return this->text("0x" + to_hex(text));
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
  return is_postgres_ && contains(text, '\0') ? "0x" + to_hex(text) : std::string(text);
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
  if (is_postgres_) return text(json::write(json::strings(items)));
  for (std::string& item : items) {
    std::string escaped;
    append_escaped(escaped, item);
    item = "'" + replace_all(escaped, "'", "\\'") + "'";
  }
  lines_ += "[" + join(items, ",") + "]\t";
  return *this;
}

std::vector<std::string> pitfalls_in(std::string_view sql, bool is_postgres) {
  constexpr std::size_t kAddressDigits = 40;
  const bool lowers = to_lower(sql).find("lower(") != std::string::npos;
  std::set<std::string> found;
  for (const auto* at = sql.begin();
       (at = std::find_if(at, sql.end(), is_word_char)) != sql.end();) {
    const bool is_bare = at == sql.begin() || !contains("'.", *(at - 1));
    const std::string_view word(at, std::find_if_not(at, sql.end(), is_word_char));
    at = word.end();
    if (word.starts_with("0x") && word.size() > kAddressDigits && !lowers &&
        std::ranges::any_of(word, is_upper))
      found.emplace(
          "Its addresses and hashes are in lower case, so one with capitals matches nothing.");
    if (is_postgres) continue;
    if (is_bare && std::ranges::all_of(word, is_digit) && !parse_number<std::uint64_t>(word)) {
      throw Error(ErrorCode::kInvalidSql, "A number beyond 64 bits would be read as a float.",
                  "Write it as toUInt256('...').");
    }
    if (is_one_of(word, {"JSONExtractUInt", "JSONExtractInt", "JSONExtractRaw"}) &&
        sql.find("args_json") != std::string_view::npos) {
      throw Error(
          ErrorCode::kInvalidSql,
          "In args_json a large number is a string, which " + std::string(word) + " misreads.",
          "Use JSONExtract(args_json, 'name', 'UInt256').");
    }
  }
  return {found.begin(), found.end()};
}

void RowWriter::end_row() {
  lines_ += ending_;
  ++count_;
}

}  // namespace assay::warehouse
