#include "query/warehouse/copies/spool.h"

#include <fmt/core.h>

#include <limits>
#include "base/binary.h"
#include "base/text.h"
#include "query/engine/clickhouse/type.h"
#include "query/engine/declared_amounts.h"
#include "query/files/values/column_plan.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::warehouse {
namespace {

using engine::Shape;
using sql::clickhouse::quote_string;

constexpr int kMaxDecimalDigits = 76;

std::string field_name(std::size_t index) {
  return fmt::format("_assay_{}", index);
}

// `type` with String in place of each part that `target` cannot hold, or that other readers of
// Parquet would take for raw bytes or a plain number.
std::string storable_type(std::string_view type, Spool::Target target) {
  const auto tokens = sql::clickhouse::tokenize(type);
  std::string storable;
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    const auto token = cursor.take();
    const bool is_field_name = cursor.peek().is_name();
    const bool is_mixed = token.is_any({"Variant", "Dynamic"});
    const bool is_foreign =
        is_mixed || token.is_any({"Int128", "UInt128", "Int256", "UInt256", "UUID", "IPv4", "IPv6",
                                  "Enum8", "Enum16", "Time", "Time64", "JSON"});
    const bool is_replaced =
        token.is("Nothing") || (is_foreign && target == Spool::Target::kParquet);
    if (is_field_name || !is_replaced) continue;
    if (cursor.peek().is("(")) cursor.skip_brackets();
    storable.append(type.begin(), token.text.begin())
        .append(is_mixed ? "Nullable(String)" : "String");
    type = {tokens[cursor.position() - 1].text.end(), type.end()};
  }
  return storable.append(type);
}

std::string storable(const std::string& field, const std::string& type, Spool::Target target) {
  const std::string wanted = storable_type(type, target);
  if (wanted != type) return fmt::format("CAST({}, {})", field, quote_string(wanted));
  const bool is_string = is_one_of(type, {"String", "Nullable(String)", "LowCardinality(String)",
                                          "LowCardinality(Nullable(String))"});
  if (!is_string || target != Spool::Target::kParquet) return field;
  // Parquet's strings must be UTF-8.
  return fmt::format("if(isValidUTF8({0}), {0}, concat('0x', lower(hex({0}))))", field);
}

// Parquet has no place for one.
bool keeps_zone(const engine::Column& column, Spool::Target target) {
  return target != Spool::Target::kParquet && clickhouse_zone_of(column);
}

// PostgreSQL also takes an offset for a zone, as in UTC+3 or <+05:30>-05:30. It follows POSIX, in
// which an offset counts to the west.
std::optional<std::string> zone_of_offset(std::string_view zone) {
  const std::size_t name_end = zone.starts_with('<') ? zone.find('>') + 1 : 0;
  zone.remove_prefix(std::min(zone.find_first_of("+-0123456789", name_end), zone.size()));
  const bool is_east = consume(zone, "-");
  consume(zone, "+");
  const auto hours = parse_number<int>(consume_digits(zone));
  const auto minutes = consume(zone, ":") ? parse_number<int>(consume_digits(zone)) : 0;
  if (!hours || !minutes || !zone.empty() || *hours > (is_east ? 14 : 12) || *minutes % 15 != 0)
    return std::nullopt;
  if (*minutes == 0) return fmt::format("Etc/GMT{:+}", is_east ? -*hours : *hours);
  return fmt::format("Fixed/UTC{}{:02}:{:02}:00", is_east ? '+' : '-', *hours, *minutes);
}

// Of a PostgreSQL array whose items ClickHouse has a type for.
std::optional<Shape> item_shape_of(std::string_view type) {
  if (!type.ends_with("[]")) return std::nullopt;
  type.remove_suffix(2);
  if (is_one_of(type, {"text", "character varying", "name", "uuid"})) return Shape::kText;
  if (is_one_of(type, {"smallint", "integer", "bigint"})) return Shape::kInteger;
  if (is_one_of(type, {"real", "double precision"})) return Shape::kFloat;
  if (type == "numeric") return Shape::kDecimal;
  if (type == "boolean") return Shape::kBool;
  if (type == "date") return Shape::kDate;
  return std::nullopt;
}

}  // namespace

std::string zone_caveat_start(const engine::Column& column) {
  return fmt::format("Column {} is in UTC in the copy", abbreviate(column.name));
}

std::optional<std::string> clickhouse_zone_of(const engine::Column& column) {
  const std::string& zone = column.zone;
  if (zone.empty()) return std::nullopt;
  // `localtime` would be the zone of this machine, and not of the source's.
  if (column.has_clickhouse_type ||
      (is_upper(zone.front()) && engine::clickhouse::zone_named(zone).name() == zone))
    return zone;
  return zone_of_offset(zone);
}

void check_zone(const engine::Column& column) {
  if (column.zone.empty() || column.shape != Shape::kInstant || clickhouse_zone_of(column)) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("A copy of column {} cannot cut days as its source does: the time zone "
                          "'{}' has no name in the tz database.",
                          abbreviate(column.name), abbreviate(column.zone)),
              "Cast the column to timestamp, which keeps the source's clock. Or name a zone in the "
              "source's URL, as in ?options=-cTimeZone%3DEurope/Berlin.");
}

bool is_restorable(const engine::Column& column) {
  const auto is_untyped = [](const sql::clickhouse::Token& token) {
    return token.is_any({"Variant", "Dynamic", "JSON", "Nothing"});
  };
  return column.has_clickhouse_type &&
         storable_type(column.type, Spool::Target::kParquet) != column.type &&
         std::ranges::none_of(sql::clickhouse::tokenize(column.type), is_untyped);
}

void Spool::Extent::add(Shape shape, const std::string& text) {
  if (shape == Shape::kInteger) {
    fits = fits && parse_number<std::int64_t>(text);
  } else if (shape == Shape::kDecimal) {
    const std::size_t point = std::min(text.find('.'), text.size());
    whole_digits =
        std::max(whole_digits, static_cast<int>(point) - (text.starts_with('-') ? 1 : 0));
    scale = std::max(scale, static_cast<int>(text.size() - point) - 1);
    fits = fits && is_digit(text.back()) && whole_digits + scale <= kMaxDecimalDigits;
  } else if (shape == Shape::kDate || shape == Shape::kInstant || shape == Shape::kLocalTime) {
    fits = fits && text >= "0001" && is_digit(text.front()) && text[4] == '-';
    is_far = is_far || text < "1900" || text >= "2300";
  }
}

void Spool::Extent::add_items(const std::string& array) {
  if (!item_shape) return;
  const json::Value items = json::parse(array);
  for (const json::Value& item : items.as_array()) {
    if (item.is_null()) continue;
    add(*item_shape, item.is_string() ? std::string(json::text_of(item)) : json::write(item));
    const bool is_named_float = *item_shape == Shape::kFloat && item.is_string();
    if (fits && !is_far && !item.is_structured() && !is_named_float) continue;
    *this = {};
    return;
  }
}

void Spool::begin(std::vector<engine::Column> columns) {
  if (!columns.empty() && !columns.front().has_clickhouse_type) extents_.resize(columns.size());
  for (std::size_t index = 0; looks_into_arrays_ && index < extents_.size(); ++index) {
    if (columns[index].shape == Shape::kNested)
      extents_[index].item_shape = item_shape_of(columns[index].type);
  }
  for (engine::Column& column : columns) {
    // The embedded engine works in UTC, so only a column's type can name another zone.
    const std::vector<std::string> parts = split(column.type, '\'');
    if (column.shape == Shape::kInstant && parts.size() > 1 && parts[1] != "UTC")
      column.zone = parts[1];
  }
  FileSink::begin(std::move(columns));
}

void Spool::encode(std::span<const engine::Cell> cells, std::string& out) {
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const engine::Cell& cell = cells[index];
    out += cell.is_null() ? '\1' : '\0';
    if (cell.is_null()) {
      extents_.at(index).has_null = true;
      continue;
    }
    const Shape shape = columns()[index].shape;
    std::string text = shape == Shape::kNested ? cell.json : cell.text();
    // PostgreSQL compares such text without its padding.
    if (shape == Shape::kText && columns()[index].type == "character")
      text.resize(text.find_last_not_of(' ') + 1);
    extents_.at(index).add(shape, text);
    extents_[index].add_items(text);
    if (shape == Shape::kFloat) {
      append_fixed(out,
                   parse_number<double>(text).value_or(std::numeric_limits<double>::quiet_NaN()));
    } else {
      append_sized(out, text);
    }
  }
}

// The embedded engine's DateTime64 holds any year of four digits, and an older server's does not.
// Date32 holds them too, but is compared with '9999-12-31' as if that were 2299-12-31.
bool Spool::fits(std::size_t index, Target target) const {
  const Extent& extent = extents_[index];
  return extent.fits &&
         (!extent.is_far || (target != Target::kTable && columns()[index].shape != Shape::kDate));
}

std::string Spool::structure(bool is_for_table) const {
  std::vector<std::string> fields;
  for (const engine::Column& column : columns()) {
    const char* kept_as = column.shape == Shape::kFloat ? "Nullable(Float64)" : "Nullable(String)";
    // No table may have a column of Nothing, and a NULL or an empty array is written alike.
    const std::string own =
        is_for_table && extents_.empty() ? storable_type(column.type, Target::kInput) : column.type;
    fields.push_back(field_name(fields.size()) + " " + (extents_.empty() ? own : kept_as));
  }
  return join(fields, ", ");
}

std::string Spool::quoted_structure() const {
  return quote_string(structure(/*is_for_table=*/false));
}

std::string Spool::column_definitions() const {
  return structure(/*is_for_table=*/true);
}

// The declared scale, or else a usual one, but never too small for a value.
int Spool::scale_of(std::size_t index) const {
  constexpr int kUndeclaredScale = 6;
  const Extent& extent = extents_[index];
  return std::clamp(columns()[index].scale.value_or(kUndeclaredScale), extent.scale,
                    kMaxDecimalDigits - extent.whole_digits);
}

// Nothing unless the column is a decimal whose values are known to fit a float.
std::optional<int> Spool::scale_as_float(std::size_t index) const {
  const engine::Column& column = columns()[index];
  if (column.shape != Shape::kDecimal) return std::nullopt;
  if (!extents_.empty()) {
    const Extent& extent = extents_[index];
    const bool is_short = extent.fits && extent.whole_digits + extent.scale <= engine::kFloatDigits;
    return is_short ? std::optional(extent.scale) : std::nullopt;
  }
  // Such as Nullable(Decimal(12, 2)).
  std::string_view rest = std::string_view(column.type).substr(column.type.rfind('(') + 1);
  const std::optional<int> precision = parse_number<int>(consume_digits(rest));
  if (!precision || *precision > engine::kFloatDigits || !consume(rest, ", ")) return std::nullopt;
  return parse_number<int>(consume_digits(rest));
}

json::Object Spool::amount_scales() const {
  std::vector<engine::Column> fields = columns();
  for (std::size_t index = 0; index < fields.size(); ++index)
    fields[index].name = field_name(index);
  return engine::amount_scales(fields);
}

void Spool::add_caveats(Target target, Copied& copied) const {
  for (std::size_t index = 0; index < columns().size(); ++index) {
    const engine::Column& column = columns()[index];
    if (!extents_.empty() && extents_[index].item_shape) {
      if (extents_[index].has_null) {
        copied.caveats.push_back(fmt::format(
            "Column {0} has NULL arrays, which not all of ClickHouse's array functions take. To "
            "use those, select coalesce({0}, '{{}}') in the part.",
            abbreviate(column.name)));
      }
      continue;
    }
    const bool is_unfit = !extents_.empty() && !fits(index, target);
    if (is_unfit) {
      copied.warnings.push_back(
          fmt::format("Column {} is kept as text: it has values, such as NaN, infinity or dates "
                      "outside 1900 to 2299, that the engine's type cannot hold.",
                      abbreviate(column.name)));
    }
    if (!extents_.empty() && !extents_[index].fits) copied.columns[index].shape = Shape::kText;
    const bool is_text =
        extents_.empty()
            ? storable_type(column.type, target) != column.type && !is_restorable(column)
            : is_unfit || column.shape == Shape::kText || column.shape == Shape::kNested;
    if (is_text && !is_plain_text(column)) {
      TextColumn& noted = note_text(column, copied);
      // Dates with years of four digits sort as their text does.
      if (is_unfit && extents_[index].fits && column.shape == Shape::kDate)
        noted.allowed = TextColumn::Use::kSort;
    } else if (!column.zone.empty() && !keeps_zone(column, target)) {
      if (target != Target::kParquet) check_zone(column);
      copied.caveats.push_back(
          fmt::format("{}, while its source cuts days in {}. Name that zone to get the same days.",
                      zone_caveat_start(column), column.zone));
    }
  }
}

std::string Spool::typed(std::size_t index, Target target) const {
  if (extents_[index].item_shape) return typed_array(index);
  const std::string field = field_name(index);
  return fits(index, target) ? converted(field, columns()[index].shape, index) : field;
}

std::string Spool::typed_array(std::size_t index) const {
  const std::string field = field_name(index);
  const Shape shape = extents_[index].item_shape.value_or(Shape::kText);
  std::string array = fmt::format(
      "arrayMap(_assay_item -> {}, JSONExtract(ifNull({}, '[]'), 'Array(Nullable({}))'))",
      converted("_assay_item", shape, index), field, shape == Shape::kFloat ? "Float64" : "String");
  if (!extents_[index].has_null) return array;
  // An Array cannot be Nullable, but a Variant of one type can be NULL.
  return fmt::format("if({0} IS NULL, NULL, CAST({1}, concat('Variant(', toTypeName({1}), ')')))",
                     field, array);
}

// `field` is the text of a value, or of an item, of the column at `index`.
std::string Spool::converted(const std::string& field, Shape shape, std::size_t index) const {
  const Extent& extent = extents_[index];
  switch (shape) {
    case Shape::kBool: return fmt::format("CAST({} = 'true', 'Nullable(Bool)')", field);
    case Shape::kInteger: return fmt::format("toInt64({})", field);
    case Shape::kDecimal:
      return fmt::format("toDecimal{}({}, {})",
                         extent.whole_digits + scale_of(index) <= 38 ? 128 : 256, field,
                         scale_of(index));
    case Shape::kDate: return fmt::format("toDate32({})", field);
    case Shape::kInstant:
      // The plain form fails on a NULL, and every other value has been seen to fit.
      return fmt::format("toDateTime64OrNull(replaceOne({}, 'Z', ''), 6, 'UTC')", field);
    case Shape::kLocalTime:
      return fmt::format("toDateTime64OrNull({}, 6, {})", field, quote_string(files::kNoTimeZone));
    default: return field;
  }
}

std::string Spool::select_list(Target target, bool makes_floats) const {
  std::vector<std::string> items;
  for (const engine::Column& column : columns()) {
    const std::size_t index = items.size();
    std::string value =
        extents_.empty() ? storable(field_name(index), column.type, target) : typed(index, target);
    if (keeps_zone(column, target) && (extents_.empty() || fits(index, target)))
      value = fmt::format("toTimeZone({}, {})", value, quote_string(*clickhouse_zone_of(column)));
    if (const std::optional<int> scale = makes_floats ? scale_as_float(index) : std::nullopt) {
      value = fmt::format("CAST(CAST({}, 'Nullable(Decimal({}, {}))'), 'Nullable(Float64)')", value,
                          engine::kFloatDigits, *scale);
    }
    items.push_back(value + " AS " + sql::clickhouse::quote_name(column.name));
  }
  return join(items, ", ");
}

}  // namespace assay::warehouse
