#include "query/sql/translation/value.h"

#include <map>

#include "base/decimal.h"
#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::sql::translation {
namespace {

constexpr std::size_t kRepeatableBytes = 100;

std::string substitute(std::string_view pattern, std::span<const std::string> arguments) {
  std::string text;
  bool is_quoted = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '$' && !is_quoted) {
      text += arguments[pattern.at(++at) - '1'];
      continue;
    }
    text += c;
    if (c == '\\') text += pattern.at(++at);
    if (c == '\'') is_quoted = !is_quoted;
  }
  return text;
}

}  // namespace

void refuse(std::string_view construct, std::string_view advice) {
  // No cast brings such a column back, whatever the construct.
  const auto names_copy_of = [&](std::string_view type) {
    return construct.find(fmt::format("{} kept as text", type)) != std::string_view::npos;
  };
  if (std::ranges::any_of(
          std::array{"date", "timestamp with time zone", "timestamp without time zone", "numeric"},
          names_copy_of)) {
    advice =
        "The column has a value, such as infinity or NaN, that the copy cannot hold. Replace it in "
        "the cube's own SELECT, as with NULLIF(x, 'infinity').";
  }
  throw Error(ErrorCode::kInvalidSql,
              fmt::format("{} cannot be used over a cube of PostgreSQL: ClickHouse reads the cube, "
                          "and might give another answer.",
                          construct),
              fmt::format("{}{}It works in the cube's own SELECT, and over any cube that "
                          "ASSAY_SCRATCH_URL keeps in PostgreSQL.",
                          advice, advice.empty() ? "" : " "));
}

void refuse_node(std::string_view name) {
  if (name.ends_with("Stmt") || is_one_of(name, {"intoClause", "lockingClause"})) {
    throw Error(ErrorCode::kNotReadOnly, "The statement would write or lock rows.",
                "Send a plain SELECT.");
  }
  static const std::map<std::string_view, std::string_view> constructs = {
      {"A_ArrayExpr", "ARRAY"},
      {"A_Indirection", "A subscript or a field of a value"},
      {"ARRAY_SUBLINK", "ARRAY"},
      {"AEXPR_SIMILAR", "SIMILAR TO"},
      {"CollateClause", "COLLATE"},
      {"NamedArgExpr", "A named argument"},
      {"RangeTableSample", "TABLESAMPLE"},
      {"RowExpr", "A ROW of values"},
      {"func_variadic", "VARIADIC"},
      {"groupDistinct", "GROUP BY DISTINCT"},
      {"is_rowsfrom", "ROWS FROM"},
      {"lateral", "LATERAL"},
      {"ordinality", "WITH ORDINALITY"},
      {"recursive", "WITH RECURSIVE"},
      {"useOp", "ORDER BY with USING"},
  };
  const auto found = constructs.find(name);
  refuse(found == constructs.end() ? fmt::format("The construct {}", name) : found->second);
}

void reject(const std::string& message, std::string hint) {
  throw Error(ErrorCode::kInvalidSql, message, std::move(hint));
}

bool is_whole(Kind kind) {
  return kind == Kind::kInteger || kind == Kind::kBigint;
}

bool is_number(Kind kind) {
  return kind >= Kind::kInteger && kind <= Kind::kFloat;
}

bool is_time(Kind kind) {
  return kind >= Kind::kDate && kind <= Kind::kInstant;
}

bool is_text(Kind kind) {
  return kind == Kind::kChar || kind == Kind::kText;
}

std::string postgres_name(const Type& type) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"unknown", "boolean", "integer", "bigint", "numeric", "real", "double precision", "date",
       "timestamp", "timestamptz", "character", "text", "interval", "the interval of age()"});
  if (type.kind >= Kind::kLabel) return type.name;
  return std::string(kNames.at(static_cast<std::size_t>(type.kind)));
}

std::string name_of(const Type& type) {
  return abbreviate(postgres_name(type)) + (type.kind >= Kind::kLabel ? " kept as text" : "");
}

std::string types_of(std::span<const Value> values) {
  std::vector<std::string> names;
  for (const Value& value : values) names.push_back(name_of(value.type));
  return "(" + join(names, ", ") + ")";
}

std::string fill(std::string_view pattern, std::span<const std::string> arguments) {
  const auto is_constant = [](const std::string& sql) { return sql.starts_with('\''); };
  bool repeats_long = false;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string mark = fmt::format("${}", at + 1);
    repeats_long =
        repeats_long || (arguments[at].size() > kRepeatableBytes && !is_constant(arguments[at]) &&
                         pattern.find(mark) != pattern.rfind(mark));
  }
  if (!repeats_long) return substitute(pattern, arguments);
  // A lambda over arrays of one item names the values. No window function may be in its body.
  std::vector<std::string> inside;
  std::vector<std::string> names;
  std::string arrays;
  for (const std::string& argument : arguments) {
    inside.push_back(is_constant(argument) ? argument : fmt::format("_x{}", names.size()));
    if (is_constant(argument)) continue;
    names.push_back(inside.back());
    arrays += ", [" + argument + "]";
  }
  return fmt::format("arrayMap(({}) -> {}{})[1]", join(names, ", "), substitute(pattern, inside),
                     arrays);
}

std::string fill(std::string_view pattern, std::initializer_list<std::string> arguments) {
  return fill(pattern, std::span(arguments.begin(), arguments.size()));
}

std::string failing_if(std::string_view condition, std::string_view message,
                       std::string_view value) {
  return fmt::format("if(throwIf(ifNull({}, false), {}), NULL, {})", condition,
                     clickhouse::quote_string(message), value);
}

std::vector<std::string> sql_of(std::span<const Value> values) {
  std::vector<std::string> texts;
  for (const Value& value : values) texts.push_back(value.sql);
  return texts;
}

Value text_constant(std::string_view text) {
  return {clickhouse::quote_string(text), {}, std::string(text)};
}

Value number_constant(std::string_view digits) {
  if (const auto whole = parse_number<std::int64_t>(digits)) {
    return {fmt::format("toInt64({})", *whole),
            {parse_number<std::int32_t>(digits) ? Kind::kInteger : Kind::kBigint},
            std::to_string(*whole)};
  }
  const std::optional<Decimal> number = Decimal::parse(digits);
  if (!number) refuse(fmt::format("The number '{}'", abbreviate(digits)));
  // PostgreSQL keeps the zeros that are written: 1.50 has two places, and 1.50e1 has one.
  const std::size_t mark = std::min(digits.find_first_of("eE"), digits.size());
  const std::size_t point = std::min(digits.find('.'), mark);
  std::string_view exponent = digits.substr(std::min(mark + 1, digits.size()));
  consume(exponent, "+");
  const std::int64_t scale =
      std::max<std::int64_t>(0, static_cast<std::int64_t>(mark - std::min(point + 1, mark)) -
                                    parse_number<std::int32_t>(exponent).value_or(0));
  constexpr int kMaxDigits = 76;
  if (number->integer_digits() + scale > kMaxDigits)
    refuse(fmt::format("A number of more than {} digits", kMaxDigits));
  return {fmt::format("toDecimal256('{}', {})", number->text(), scale),
          {Kind::kNumeric, static_cast<int>(scale)},
          number->text()};
}

std::int64_t whole_constant(const Value& value, std::string_view what) {
  const auto number = parse_number<std::int64_t>(value.literal.value_or(""));
  if (!number) refuse(fmt::format("{} that is not a whole constant", what));
  return *number;
}

const std::string& constant_text(const Value& value, std::string_view what) {
  if (!value.literal || is_number(value.kind()))
    refuse(fmt::format("{} that is not a constant text", what));
  return *value.literal;
}

}  // namespace assay::sql::translation
