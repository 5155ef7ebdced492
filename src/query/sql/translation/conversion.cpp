#include "query/sql/translation/conversion.h"

#include <map>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/translation/intervals.h"
#include "query/sql/translation/times.h"

namespace assay::sql::translation {
namespace {

using clickhouse::quote_string;

[[noreturn]] void refuse_cast(const Value& value, const Type& type) {
  refuse(fmt::format("A cast from {} to {}", name_of(value.type), name_of(type)));
}

std::string clickhouse_type(const Type& type) {
  switch (type.kind) {
    case Kind::kBool: return "Bool";
    case Kind::kInteger:
    case Kind::kBigint:
    case Kind::kInterval:
    case Kind::kAge: return "Int64";
    case Kind::kNumeric: return fmt::format("Decimal(76, {})", type.scale);
    case Kind::kReal:
    case Kind::kFloat: return "Float64";
    case Kind::kDate: return "Date32";
    case Kind::kTimestamp: return fmt::format("DateTime64(6, '{}')", kNoZone);
    case Kind::kInstant: return "DateTime64(6, 'UTC')";
    default: return "String";
  }
}

Value bool_constant(std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (is_one_of(word, {"t", "true", "y", "yes", "on", "1"})) return {"true", {Kind::kBool}};
  if (is_one_of(word, {"f", "false", "n", "no", "off", "0"})) return {"false", {Kind::kBool}};
  refuse(fmt::format("The boolean '{}'", abbreviate(text)));
}

// ClickHouse reads a float exactly only where it stands bare in the SQL.
Value float_constant(std::string_view text, Kind kind) {
  const std::optional<double> number = parse_number<double>(trim(text));
  if (!number) refuse(fmt::format("The number '{}'", abbreviate(text)));
  const double held = kind == Kind::kReal ? static_cast<float>(*number) : *number;
  return {fmt::format("toFloat64({:.17e})", held), {kind}};
}

Value label_constant(const std::string& text, const Type& type) {
  const auto has_shape = [&](std::string_view shape) {
    return std::ranges::equal(to_lower(text), shape, [](char given, char wanted) {
      return wanted == '0'   ? is_digit(given)
             : wanted == 'f' ? is_digit(given) || (given >= 'a' && given <= 'f')
                             : given == wanted;
    });
  };
  if (contains(type.labels, text)) return {quote_string(text), type};
  const bool is_canonical = type.name == "uuid" ? has_shape("ffffffff-ffff-ffff-ffff-ffffffffffff")
                            : type.name == "date" ? has_shape("0000-00-00")
                                                  : type.labels.empty() && has_shape("00:00:00");
  if (is_canonical) return {quote_string(to_lower(text)), type};
  refuse(fmt::format("'{}' as a value of {}", abbreviate(text), name_of(type)));
}

Value typed_constant(const Value& value, const Type& type, const Locale& locale) {
  const std::string text = value.literal.value_or("");
  switch (type.kind) {
    case Kind::kBool: return bool_constant(text);
    case Kind::kInteger:
    case Kind::kBigint:
      if (!parse_number<std::int64_t>(trim(text)))
        refuse(fmt::format("The integer '{}'", abbreviate(text)));
      [[fallthrough]];
    case Kind::kNumeric: return convert(number_constant(trim(text)), type, locale);
    case Kind::kReal:
    case Kind::kFloat: return float_constant(text, type.kind);
    case Kind::kDate:
    case Kind::kTimestamp:
    case Kind::kInstant: return time_constant(text, type.kind, locale);
    case Kind::kChar: return {quote_string(text.substr(0, text.find_last_not_of(' ') + 1)), type};
    case Kind::kText: return {quote_string(text), type, text};
    case Kind::kInterval: return interval_constant(text);
    case Kind::kLabel: return label_constant(text, type);
    default: refuse_cast(value, type);
  }
}

// ClickHouse gives NULL or 0 for text that it cannot read.
std::string parsed(const Value& text, std::string_view form, std::string_view reading,
                   const Type& type) {
  return fill(failing_if(fmt::format("NOT match($1, '^{}$')", form),
                         "Invalid input syntax for type " + name_of(type), reading),
              {"trimBoth(" + text.sql + ")"});
}

Value to_whole(const Value& value, const Type& type) {
  if (is_whole(value.kind())) return {value.sql, type, value.literal};
  if (is_text(value.kind()))
    return {parsed(value, "[+-]?[0-9]{1,18}", "toInt64OrNull($1)", type), type};
  if (value.kind() == Kind::kBool) return {"toInt64(" + value.sql + ")", type};
  if (!is_number(value.kind())) refuse_cast(value, type);
  // round() takes a float's half to the even number and a decimal's away from zero, in both.
  return {fill(failing_if("NOT (abs($1) < 9223372036854775807)", "bigint out of range",
                          "toInt64(round($1))"),
               {value.sql}),
          type};
}

Value to_numeric(const Value& value, const Type& type) {
  Type inexact{Kind::kNumeric, kMaxScale, false};
  if (is_whole(value.kind()) || value.kind() == Kind::kNumeric) {
    const int own = value.type.scale;
    if (value.kind() == Kind::kNumeric && own >= type.scale) return value;
    return {fmt::format("toDecimal256({}, {})", value.sql, type.scale),
            {Kind::kNumeric, type.scale, own == type.scale},
            value.literal};
  }
  if (is_text(value.kind())) {
    return {parsed(value, "[+-]?[0-9]{1,40}([.][0-9]{0,36})?", "toDecimal256OrNull($1, 36)", type),
            inexact};
  }
  if (!is_number(value.kind())) refuse_cast(value, type);
  // PostgreSQL keeps 15 digits of a double, and 6 of a real.
  const std::string digits = fmt::format(
      "round(toDecimal256OrNull(toString($1), 36), toInt32({} - "
      "ifNotFinite(floor(log10(abs($1))), 0)))",
      value.kind() == Kind::kReal ? 5 : 14);
  return {fill(failing_if("NOT (abs($1) < 1e39) OR ($1 != 0 AND abs($1) < 1e-21)",
                          "A float is out of the range of a numeric over a cube", digits),
               {value.sql}),
          inexact};
}

Value to_float(const Value& value, const Type& type) {
  if (value.literal) return float_constant(*value.literal, type.kind);
  std::string sql = value.sql;
  if (is_text(value.kind())) {
    sql = parsed(value, "[+-]?[0-9]*[.]?[0-9]+([eE][+-]?[0-9]+)?", "toFloat64OrNull($1)", type);
  } else if (!is_number(value.kind())) {
    refuse_cast(value, type);
  } else if (value.kind() < Kind::kReal) {
    // At a large scale, ClickHouse's own conversion makes 0.09999999999999999 of 0.1.
    constexpr int kExactScale = 8;
    sql = fill(value.type.scale > kExactScale ? "toFloat64(toString($1))" : "toFloat64($1)", {sql});
  }
  return {type.kind == Kind::kReal ? "toFloat64(toFloat32(" + sql + "))" : sql, type};
}

std::string text_of(const Value& value, const Locale& locale) {
  switch (value.kind()) {
    case Kind::kBool: return fill("toString(toBool($1))", {value.sql});
    case Kind::kInteger:
    case Kind::kBigint: return fill("toString($1)", {value.sql});
    case Kind::kNumeric:
      if (!value.type.has_exact_scale)
        refuse("The text of a numeric without a fixed scale", "Call round(x, n) first.");
      return fmt::format("toDecimalString({}, {})", value.sql, value.type.scale);
    case Kind::kReal:
    case Kind::kFloat:
      // Beyond these, PostgreSQL writes an exponent.
      return fill(
          failing_if(fmt::format("$1 != 0 AND NOT (abs($1) >= 1e-4 AND abs($1) < 1e{})",
                                 value.kind() == Kind::kReal ? 6 : 15),
                     "A cast to text of a float with an exponent cannot be used over a cube",
                     "toString($1)"),
          {shown(value)});
    case Kind::kDate:
    case Kind::kTimestamp:
    case Kind::kInstant: return time_text(value, locale);
    case Kind::kChar:
    case Kind::kText:
    case Kind::kLabel: return value.sql;
    default: refuse_cast(value, {Kind::kText});
  }
}

Type widened(Type type, const Type& other) {
  type.has_exact_scale = type.has_exact_scale && other.has_exact_scale && type.scale == other.scale;
  type.kind = std::max(type.kind, other.kind);
  type.scale = std::max(type.scale, other.scale);
  type.interval = std::min(type.interval, other.interval);
  if (!type.collation) type.collation = other.collation;
  return type;
}

bool are_alike(const Type& one, const Type& other) {
  const auto are_both = [&](bool (*test)(Kind)) { return test(one.kind) && test(other.kind); };
  return are_both(is_number) || are_both(is_time) || are_both(is_text) ||
         (one.kind == other.kind && one.name == other.name);
}

Value within_range(const Value& value, std::string_view type, std::int64_t most) {
  const auto constant = parse_number<std::int64_t>(value.literal.value_or(""));
  if (constant && *constant <= most && *constant >= -most) return value;
  return {fill(failing_if(fmt::format("$1 > {} OR $1 < {}", most, -most - 1),
                          fmt::format("{} out of range", type), "$1"),
               {value.sql}),
          value.type};
}

Value within_precision(const Value& value, std::int64_t precision, std::int64_t scale) {
  Value result = rounded(value, scale);
  if (precision - scale >= 0 && precision - scale < kMaxScale) {
    result.sql = fill(failing_if(fmt::format("abs($1) >= toDecimal256('1{}', 0)",
                                             std::string(precision - scale, '0')),
                                 "numeric field overflow", "$1"),
                      {result.sql});
  }
  return result;
}

}  // namespace

Type common_type(std::span<const Value> values, std::string_view construct) {
  std::optional<Type> common;
  for (const Value& value : values) {
    if (value.kind() == Kind::kUnknown) continue;
    if (common && !are_alike(*common, value.type)) {
      refuse(fmt::format("{} of {} and {}", construct, name_of(*common), name_of(value.type)),
             "Cast one to the other's type.");
    }
    common = widened(common.value_or(value.type), value.type);
  }
  if (!common) return {Kind::kText};
  for (const Value& value : values) {
    if (value.kind() != Kind::kUnknown || !value.literal) continue;
    if (common->kind == Kind::kNumeric)
      common = widened(*common, number_constant(trim(*value.literal)).type);
    if (common->kind == Kind::kInterval)
      common = widened(*common, interval_constant(*value.literal).type);
  }
  return *common;
}

Value convert(const Value& value, const Type& type, const Locale& locale) {
  if (value.is_null())
    return {fmt::format("CAST(NULL AS Nullable({}))", clickhouse_type(type)), type};
  if (value.kind() == Kind::kUnknown) return typed_constant(value, type, locale);
  if (type.kind == Kind::kNumeric) return to_numeric(value, type);
  if (value.kind() == type.kind && value.type.name == type.name) return value;
  if (is_text(value.kind()) && value.literal)
    return typed_constant(text_constant(*value.literal), type, locale);
  if (is_whole(type.kind)) return to_whole(value, type);
  if (is_number(type.kind)) return to_float(value, type);
  if (is_time(type.kind) && (is_time(value.kind()) || is_text(value.kind())))
    return to_time(value, type.kind, locale);
  if (type.kind == Kind::kText)
    return {text_of(value, locale), {.kind = Kind::kText, .collation = value.type.collation}};
  if (type.kind == Kind::kBool && value.kind() == Kind::kInteger)
    return {"(" + value.sql + " != 0)", type};
  refuse_cast(value, type);
}

Value convert(const Value& value, Kind kind, const Locale& locale) {
  return convert(value, Type{kind}, locale);
}

void unify(std::span<Value> values, std::string_view construct, const Locale& locale) {
  const Type type = common_type(values, construct);
  for (Value& value : values) {
    value = convert(value, type, locale);
    value.type = type;
  }
}

Value resolved(const Value& value) {
  return value.kind() == Kind::kUnknown ? convert(value, Kind::kText, {}) : value;
}

Value rounded(const Value& numeric, std::int64_t places, std::string_view function) {
  if (places > kMaxScale || places < -kMaxScale)
    refuse(fmt::format("A scale beyond {}", kMaxScale));
  const int scale = std::max(static_cast<int>(places), 0);
  return {fmt::format("toDecimal256({}(toDecimal256({}, {}), {}), {})", function, numeric.sql,
                      numeric.type.scale, places, scale),
          {Kind::kNumeric, scale}};
}

Value cast(const Value& value, Node type, const Locale& locale) {
  if (type["arrayBounds"]) refuse("A cast to an array");
  return cast_item(value, type, locale);
}

Value cast_item(const Value& value, Node type, const Locale& locale) {
  static const std::map<std::string_view, Kind> kinds = {
      {"bool", Kind::kBool},           {"int2", Kind::kInteger},    {"int4", Kind::kInteger},
      {"int8", Kind::kBigint},         {"numeric", Kind::kNumeric}, {"float4", Kind::kReal},
      {"float8", Kind::kFloat},        {"date", Kind::kDate},       {"timestamp", Kind::kTimestamp},
      {"timestamptz", Kind::kInstant}, {"text", Kind::kText},       {"varchar", Kind::kText},
      {"interval", Kind::kInterval},   {"uuid", Kind::kLabel}};
  const std::string name = type["names"].name();
  const auto known = kinds.find(name);
  if (known == kinds.end()) refuse(fmt::format("A cast to {}", abbreviate(name)));
  const Kind kind = known->second;
  std::vector<std::int64_t> limits;
  for (const Node limit : type["typmods"].items()) {
    if (!limit["A_Const"]["ival"]) refuse(fmt::format("That modifier of {}", name));
    limits.push_back(limit["A_Const"]["ival"]["ival"].number());
  }
  if (kind == Kind::kInterval && limits.size() == 1)
    return interval_of_field(constant_text(value, "An interval with a field"), limits.front());

  Value result = convert(value, {.kind = kind, .name = kind == Kind::kLabel ? name : ""}, locale);
  if (kind == Kind::kInteger) {
    return name == "int2" ? within_range(result, "smallint", INT16_MAX)
                          : within_range(result, "integer", INT32_MAX);
  }
  if (limits.empty()) return result;
  if (kind == Kind::kNumeric)
    return within_precision(result, limits.front(), limits.size() > 1 ? limits[1] : 0);
  if (kind != Kind::kText) refuse(fmt::format("A cast to {} with a precision", name));
  return {fmt::format("leftUTF8({}, {})", result.sql, limits.front()), result.type};
}

Value read_column(std::string sql, const Column& column) {
  const Type& type = column.type;
  const std::string wanted = fmt::format("Nullable({})", clickhouse_type(type));
  if (type.kind == Kind::kReal) return {"toFloat64(toFloat32(" + sql + "))", type};
  if (column.stored_type == wanted || type.kind == Kind::kOpaque) return {std::move(sql), type};
  // A column with a year outside 1900 to 2299 is kept as text.
  if (type.kind == Kind::kDate && column.stored_type.ends_with("(String)"))
    return to_time({std::move(sql), {Kind::kText}}, Kind::kDate, {});
  // CAST takes no integer of more than 64 bits to a decimal.
  if (type.kind == Kind::kNumeric && column.stored_type.find("Int") != std::string::npos)
    sql = "toString(" + sql + ")";
  if (column.stored_type.starts_with("Nullable(Decimal")) return {std::move(sql), type};
  return {fmt::format("CAST({}, {})", sql, quote_string(wanted)), type};
}

std::string shown(const Value& value) {
  switch (value.kind()) {
    case Kind::kBool: return "toBool(" + value.sql + ")";
    case Kind::kReal: return "toFloat32(" + value.sql + ")";
    case Kind::kInterval: return interval_text(value);
    case Kind::kAge: refuse("age() in a result", "Extract its year or month.");
    default: return value.sql;
  }
}

}  // namespace assay::sql::translation
