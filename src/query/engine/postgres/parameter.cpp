#include "query/engine/postgres/parameter.h"

#include <functional>
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/clickhouse/parameter.h"
#include "query/sql/postgres/quoting.h"

namespace assay::engine::postgres {
namespace {

using DeclaredType = clickhouse::Type;
using DeclaredKind = DeclaredType::Kind;

Error must_be(const std::string& expectation) {
  return {ErrorCode::kInvalidArgument, expectation};
}

std::string plain_text(const json::Value& value) {
  if (value.is_structured()) throw must_be("a single value");
  std::string text = value.is_string() ? std::string(json::text_of(value)) : json::write(value);
  if (contains(text, '\0')) throw must_be("text without a NUL character");
  return text;
}

// The server would read 03/04/2024 by its own DateStyle.
std::string iso_text(const json::Value& value, bool has_time) {
  std::string text = plain_text(value);
  const bool is_iso = text.size() >= 10 && text[4] == '-' && text[7] == '-' &&
                      (text.size() == 10 || (has_time && parse_time_of_day(text.substr(11))));
  if (!is_iso)
    throw must_be(has_time ? "written like 2025-06-10T03:15:00Z" : "written like 2025-06-10");
  return text;
}

std::string array_text(const json::Value& value,
                       const std::function<std::string(const json::Value&)>& item_text) {
  if (!value.is_array()) throw must_be("an array");
  std::vector<std::string> items;
  for (const json::Value& item : value.get_array()) {
    const std::string text = item_text(item);
    items.push_back(item.is_null()    ? "NULL"
                    : item.is_array() ? text
                                      : sql::postgres::quote_item(text));
  }
  return "{" + join(items, ",") + "}";
}

// Like a literal, a whole number has the narrowest type that holds it, so `date - n` works.
std::string integer_type(const std::string& text) {
  if (parse_number<std::int32_t>(text)) return "integer";
  return parse_number<std::int64_t>(text) ? "bigint" : "numeric";
}

bool has_offset(const std::string& time) {
  return time.size() > 10 && parse_time_of_day(time.substr(11)).value_or(TimeOfDay()).utc_offset;
}

TypedValue moment(const json::Value& value, const DeclaredType& type) {
  if (value.is_null()) return {{}, "timestamptz"};
  const std::string text = iso_text(value, /*has_time=*/true);
  if (has_offset(text)) return {text, "timestamptz"};
  if (!type.names_zone) return {text, "timestamp"};
  return {text + " " + type.zone.name(), "timestamptz"};
}

TypedValue convert(const json::Value& value, const DeclaredType& type);

TypedValue array(const json::Value& value, const DeclaredType& item) {
  std::string type = convert(nullptr, item).type;
  const bool is_number = type.starts_with("integer");
  if (is_number)
    type.replace(0, 7,
                 item.width > 8 || (item.width == 8 && !item.is_signed) ? "numeric" : "bigint");
  if (!type.empty() && item.kind != DeclaredKind::kArray) type += "[]";
  if (value.is_null()) return {{}, type};
  const auto item_text = [&](const json::Value& each) {
    if (each.is_null() && item.kind != DeclaredKind::kNullable)
      throw must_be("an array without nulls");
    return convert(each, item).text;
  };
  return {array_text(value, item_text), type};
}

TypedValue convert(const json::Value& value, const DeclaredType& type) {
  const auto checked = [&] {
    return value.is_null() ? "0" : clickhouse::parameter_text(value, type);
  };
  switch (type.kind) {
    case DeclaredKind::kNullable: return convert(value, type.items.front());
    case DeclaredKind::kArray: return array(value, type.items.front());
    case DeclaredKind::kBool: return {checked(), "boolean"};
    case DeclaredKind::kInteger: return {checked(), integer_type(checked())};
    case DeclaredKind::kFloat: return {checked(), type.width == 4 ? "real" : "float8"};
    case DeclaredKind::kDecimal: return {checked(), "numeric"};
    case DeclaredKind::kDate:
      return {value.is_null() ? "" : iso_text(value, /*has_time=*/false), "date"};
    case DeclaredKind::kDateTime: return moment(value, type);
    case DeclaredKind::kUuid: return {plain_text(value), "uuid"};
    case DeclaredKind::kJson:
      return {value.is_string() ? plain_text(value) : json::write(value), "jsonb"};
    case DeclaredKind::kTuple:
    case DeclaredKind::kMap: throw must_be("of a type that PostgreSQL has, such as jsonb");
    default: return {plain_text(value), {}};
  }
}

std::string native_text(const json::Value& value, std::string_view type) {
  if (value.is_null()) return {};
  if (type.ends_with("[]") || (value.is_array() && !type.starts_with("json"))) {
    const std::string_view item = trim(type.substr(0, type.find('[')));
    return array_text(value, [&](const json::Value& each) { return native_text(each, item); });
  }
  if (type.starts_with("json") && !value.is_string()) return json::write(value);
  if (type != "date" && !type.starts_with("timestamp")) return plain_text(value);
  std::string text = iso_text(value, type != "date");
  if (is_one_of(type, {"timestamp", "timestamp without time zone"}) && has_offset(text))
    throw must_be("a time without an offset, which timestamp would drop");
  return text;
}

// A cast to numeric(9, 2) or varchar(3) would cut the value, and char alone means char(1).
std::string without_limits(std::string_view written) {
  std::string type(written);
  if (contains(type, '"')) return type;
  if (const std::size_t open = type.find('('); open != std::string::npos)
    type.erase(open, type.find(')') + 1 - open);
  const std::size_t brackets = std::min(type.find('['), type.size());
  const std::string base = to_lower(trim(std::string_view(type).substr(0, brackets)));
  return (is_one_of(base, {"char", "character"}) ? "bpchar"
          : base == "bit"                        ? "varbit"
                                                 : base) +
         type.substr(brackets);
}

}  // namespace

TypedValue typed_value(const json::Value& value, std::string_view type) {
  if (type.empty()) {
    if (value.is_number()) return {json::write(value), integer_type(json::write(value))};
    return {value.is_null() ? "" : plain_text(value), value.is_bool() ? "boolean" : ""};
  }
  const DeclaredType parsed =
      is_upper(type.front()) ? clickhouse::parse_type(type) : DeclaredType();
  if (parsed.kind == DeclaredKind::kOpaque)
    return {native_text(value, without_limits(type)), without_limits(type)};
  if (value.is_null() && parsed.kind != DeclaredKind::kNullable)
    throw must_be("a value, or its type Nullable");
  return convert(value, parsed);
}

}  // namespace assay::engine::postgres
