#include "query/engine/clickhouse/type.h"

#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::clickhouse {
namespace {

using Kind = Type::Kind;
using sql::clickhouse::Cursor;
using sql::clickhouse::Token;
using Arguments = std::vector<std::vector<Token>>;

// The zone that tzdata keeps for "not set".
constexpr std::string_view kNoZone = "Factory";

const std::map<std::string_view, std::string_view> shapes = {
    {"Point", "Tuple(Float64, Float64)"},
    {"Ring", "Array(Point)"},
    {"LineString", "Array(Point)"},
    {"Polygon", "Array(Ring)"},
    {"MultiLineString", "Array(Ring)"},
    {"MultiPolygon", "Array(Polygon)"},
    {"Geometry", "Variant(LineString, MultiLineString, MultiPolygon, Point, Polygon, Ring)"},
};

struct Scalar {
  Kind kind;
  std::size_t width;
  bool is_signed;
};

const std::map<std::string_view, Scalar> scalars = {
    {"Nothing", {Kind::kNothing, 0, false}}, {"Bool", {Kind::kBool, 1, false}},
    {"BFloat16", {Kind::kFloat, 2, true}},   {"Float32", {Kind::kFloat, 4, true}},
    {"Float64", {Kind::kFloat, 8, true}},    {"String", {Kind::kString, 0, false}},
    {"UUID", {Kind::kUuid, 16, false}},      {"IPv4", {Kind::kIpv4, 4, false}},
    {"IPv6", {Kind::kIpv6, 16, false}},      {"Date", {Kind::kDate, 2, false}},
    {"Date32", {Kind::kDate, 4, true}},      {"Time", {Kind::kTime, 4, true}},
    {"Dynamic", {Kind::kDynamic, 0, false}},
};

Arguments split_arguments(Cursor& cursor) {
  Arguments arguments;
  if (!cursor.accept("(")) return arguments;
  for (int depth = 1; !cursor.at_end();) {
    const Token token = cursor.take();
    depth += nesting_change(token);
    if (depth == 0) break;
    if (arguments.empty()) arguments.emplace_back();
    if (depth == 1 && token.is(",")) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(token);
    }
  }
  return arguments;
}

Token first_of(const Arguments& arguments, std::size_t index) {
  return index < arguments.size() ? Cursor(arguments[index]).peek() : Token();
}

int number_at(const Arguments& arguments, std::size_t index, int fallback) {
  return parse_number<int>(first_of(arguments, index).text).value_or(fallback);
}

Type read_type(Cursor cursor);

// Adds "Type", "name Type" or "a.path Type" to `parent`.
void add_item(Type& parent, const std::vector<Token>& tokens) {
  Cursor cursor(tokens);
  if (cursor.peek(1).is_name() || cursor.peek(1).is(".")) {
    std::string name = cursor.take().value();
    while (cursor.accept(".")) name += "." + cursor.take().value();
    parent.names.push_back(std::move(name));
  }
  parent.items.push_back(read_type(cursor));
}

Type container(Kind kind, const Arguments& arguments) {
  Type type{.kind = kind};
  for (const std::vector<Token>& argument : arguments) {
    const Cursor cursor(argument);
    const bool is_option = cursor.peek().text == "SKIP" || cursor.peek(1).is("=");
    if (kind != Kind::kJson || !is_option) add_item(type, argument);
  }
  return type.names.empty() || type.names.size() == type.items.size() ? type : Type();
}

Type enumeration(std::size_t width, const Arguments& arguments) {
  Type type{.kind = Kind::kEnum, .width = width, .is_signed = true};
  for (const std::vector<Token>& argument : arguments) {
    Cursor cursor(argument);
    std::string label = cursor.take().value();
    cursor.accept("=");
    const int sign = cursor.accept("-") ? -1 : 1;
    type.labels[sign * parse_number<std::int64_t>(cursor.peek().text).value_or(0)] =
        std::move(label);
  }
  return type;
}

Type decimal(int precision, int scale) {
  std::size_t width = 32;
  if (precision <= 38) width = 16;
  if (precision <= 18) width = 8;
  if (precision <= 9) width = 4;
  return {.kind = Kind::kDecimal,
          .width = width,
          .is_signed = true,
          .precision = precision,
          .scale = scale};
}

Type date_time(std::size_t width, int scale, const std::string& zone) {
  Type type{.kind = Kind::kDateTime, .width = width, .is_signed = width == 8, .scale = scale};
  type.is_zoneless = zone == kNoZone;
  type.names_zone = !zone.empty();
  if (!type.is_zoneless) type.zone = zone_named(zone);
  return type;
}

Type read_number_type(std::string_view name, const Arguments& arguments) {
  if (name.starts_with("Interval")) return {.kind = Kind::kInteger, .width = 8, .is_signed = true};
  if (consume(name, "Decimal")) {
    static const std::map<std::string_view, int> precisions = {
        {"32", 9}, {"64", 18}, {"128", 38}, {"256", 76}};
    const auto sized = precisions.find(name);
    return sized == precisions.end()
               ? decimal(number_at(arguments, 0, 10), number_at(arguments, 1, 0))
               : decimal(sized->second, number_at(arguments, 0, 0));
  }
  const bool is_signed = !consume(name, "U");
  if (!consume(name, "Int") || !is_one_of(name, {"8", "16", "32", "64", "128", "256"})) return {};
  return {.kind = Kind::kInteger,
          .width = parse_number<std::size_t>(name).value_or(0) / 8,
          .is_signed = is_signed};
}

Type read_type(Cursor cursor) {
  const std::string_view name = cursor.take().text;
  const Arguments arguments = split_arguments(cursor);
  const std::size_t count = arguments.size();
  if (const auto scalar = scalars.find(name); scalar != scalars.end()) {
    const auto [kind, width, is_signed] = scalar->second;
    return {.kind = kind, .width = width, .is_signed = is_signed};
  }
  if (const auto shape = shapes.find(name); shape != shapes.end()) {
    return parse_type(shape->second);
  }
  if (is_one_of(name, {"LowCardinality", "SimpleAggregateFunction"}) && count > 0) {
    return read_type(Cursor(arguments.back()));
  }
  if (name == "Nullable" && count == 1) return container(Kind::kNullable, arguments);
  if (is_one_of(name, {"Array", "QBit"}) && count > 0)
    return container(Kind::kArray, {arguments[0]});
  if (name == "Map" && count == 2) return container(Kind::kMap, arguments);
  if (name == "Tuple") return container(Kind::kTuple, arguments);
  if (name == "Variant") return container(Kind::kVariant, arguments);
  if (name == "JSON") return container(Kind::kJson, arguments);
  if (name == "Nested")
    return {.kind = Kind::kArray, .items = {container(Kind::kTuple, arguments)}};
  if (name == "Enum8" || name == "Enum16") return enumeration(name == "Enum8" ? 1 : 2, arguments);
  if (name == "FixedString") {
    return {.kind = Kind::kFixedString,
            .width = static_cast<std::size_t>(number_at(arguments, 0, 0))};
  }
  const int scale = std::clamp(number_at(arguments, 0, 3), 0, 9);
  if (name == "DateTime") return date_time(4, 0, first_of(arguments, 0).value());
  if (name == "DateTime64") return date_time(8, scale, first_of(arguments, 1).value());
  if (name == "Time64") return {.kind = Kind::kTime, .width = 8, .is_signed = true, .scale = scale};
  return read_number_type(name, arguments);
}

}  // namespace

cctz::time_zone zone_named(const std::string& name) {
  cctz::time_zone zone = cctz::utc_time_zone();
  if (!name.empty() && is_letter(name.front()) && name.find_first_of(".:") == std::string::npos)
    cctz::load_time_zone(name, &zone);
  return zone;
}

Shape shape_of(const Type& type) {
  switch (type.kind) {
    case Kind::kNullable: return shape_of(type.items.front());
    case Kind::kBool: return Shape::kBool;
    case Kind::kInteger: return Shape::kInteger;
    case Kind::kFloat: return Shape::kFloat;
    case Kind::kDecimal: return Shape::kDecimal;
    case Kind::kDate: return Shape::kDate;
    case Kind::kDateTime: return type.is_zoneless ? Shape::kLocalTime : Shape::kInstant;
    case Kind::kUuid: return Shape::kUuid;
    case Kind::kArray:
    case Kind::kTuple:
    case Kind::kMap:
    case Kind::kVariant:
    case Kind::kDynamic:
    case Kind::kJson: return Shape::kNested;
    default: return Shape::kText;
  }
}

Type parse_type(std::string_view name) {
  const std::vector<Token> tokens = sql::clickhouse::tokenize(name);
  return read_type(Cursor(tokens));
}

}  // namespace assay::engine::clickhouse
