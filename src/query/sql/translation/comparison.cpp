#include "query/sql/translation/comparison.h"

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/translation/conversion.h"

namespace assay::sql::translation {
namespace {

using clickhouse::quote_string;

bool is_float(Kind kind) {
  return kind == Kind::kReal || kind == Kind::kFloat;
}

std::string language_of(const Value& value, const Locale& locale) {
  return is_text(value.kind()) ? value.type.collation.value_or(locale.collation) : "";
}

// ClickHouse has collations only in ORDER BY. For Latin letters, Unicode's default order looks at
// the letters, then at their accents, then at their case, with signs before digits.
std::string english_key(const std::string& text) {
  constexpr std::string_view kSigns = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
  std::string ranks;
  for (std::size_t rank = 1; rank <= kSigns.size(); ++rank) ranks += static_cast<char>(rank);
  const std::string key =
      "concat(translate(lower(replaceRegexpAll($1, '[^ -~]', '')), $2, $3), '\\0', "
      "replaceRegexpAll($1, '[ -~]', ' '), '\\0', "
      "replaceRegexpAll(replaceRegexpAll($1, '[^A-Z]', '0'), '[A-Z]', '1'))";
  return fill(
      failing_if(R"(match($1, '[^ -~\\x{300}-\\x{36f}]'))",
                 "Over a cube, only ORDER BY can compare text with such letters by its collation",
                 key),
      {"normalizeUTF8NFD(" + text + ")", quote_string(kSigns), quote_string(ranks)});
}

}  // namespace

bool is_comparison(std::string_view sign) {
  return is_one_of(sign, {"=", "<>", "<", "<=", ">", ">="});
}

std::string equality_key(const Value& value, std::string_view construct) {
  if (value.kind() == Kind::kOpaque || value.kind() == Kind::kAge)
    refuse(fmt::format("{} of {}", construct, name_of(value.type)));
  // The sum makes one value of 0 and -0.
  return is_float(value.kind()) ? "(" + value.sql + " + 0)" : value.sql;
}

std::string ordering_key(const Value& value, std::string_view construct, const Locale& locale) {
  if (!value.type.labels.empty()) {
    return fmt::format("nullIf(indexOf({}, {}), 0)", clickhouse::quote_list(value.type.labels),
                       value.sql);
  }
  const std::string language = language_of(value, locale);
  if (language.empty()) return equality_key(value, construct);
  if (language != "en") refuse(fmt::format("{} of text with this collation", construct));
  return english_key(value.sql);
}

void unify_operands(std::array<Value, 2>& sides, std::string_view construct, const Locale& locale) {
  for (const std::size_t side : {0, 1}) {
    Value& own = sides.at(side);
    const Type& other = sides.at(1 - side).type;
    // A real meets any other number as a double.
    if (other.kind == Kind::kReal && is_number(own.kind()) && own.kind() != Kind::kReal)
      own = convert(own, Kind::kFloat, locale);
    // A date column with a far day in it is kept as text.
    if (own.kind() == Kind::kDate && other.name == "date")
      own = {convert(own, Kind::kText, locale).sql, other};
  }
  unify(sides, construct, locale);
}

Value compare(const Value& left, std::string_view sign, const Value& right, const Locale& locale) {
  std::array sides{left, right};
  const std::string construct = fmt::format("The comparison {}", sign);
  unify_operands(sides, construct, locale);
  const auto key = [&](const Value& side) {
    return is_one_of(sign, {"=", "<>"}) ? equality_key(side, construct)
                                        : ordering_key(side, construct, locale);
  };
  // To PostgreSQL, NaN equals itself and is above every number.
  const std::string pattern =
      is_float(sides[0].kind())
          ? fmt::format("if(isNaN($1) OR isNaN($2), isNaN($1) {0} isNaN($2), $1 {0} $2)", sign)
          : fmt::format("($1 {} $2)", sign);
  return {fill(pattern, {key(sides[0]), key(sides[1])}), {Kind::kBool}};
}

Value is_same(const Value& left, const Value& right, const Locale& locale) {
  return {fmt::format("ifNull({}, isNull({}) AND isNull({}))",
                      compare(left, "=", right, locale).sql, left.sql, right.sql),
          {Kind::kBool}};
}

Value null_if(const Value& left, const Value& right, const Locale& locale) {
  // The result has the type in which the left side is compared.
  const Kind kind = common_type(std::array{left, right}, "NULLIF").kind;
  const bool keeps_type = is_time(left.kind()) || left.kind() == Kind::kReal ||
                          (is_whole(left.kind()) && is_whole(kind)) || left.kind() == kind;
  const Value kept = keeps_type ? left : convert(left, kind, locale);
  return {fmt::format("if({}, NULL, {})", compare(left, "=", right, locale).sql, kept.sql),
          kept.type};
}

Value is_among(const Value& value, std::span<const Value> items, const Locale& locale) {
  if (items.empty()) return {"false", {Kind::kBool}};
  std::vector<Value> all(items.begin(), items.end());
  const bool has_null = std::erase_if(all, std::mem_fn(&Value::is_null)) > 0;
  const bool is_set = all.size() > 1 && std::ranges::all_of(all, [](const Value& item) {
                        return item.literal.has_value();
                      });
  std::vector<std::string> tests;
  if (is_set) {
    all.push_back(value);
    unify(all, "IN", locale);
    const std::string key = equality_key(all.back(), "IN");
    all.pop_back();
    tests.push_back(fmt::format("{} IN ({})", key, join(sql_of(all), ", ")));
  } else {
    for (const Value& item : all) tests.push_back(compare(value, "=", item, locale).sql);
  }
  if (has_null) tests.emplace_back("CAST(NULL AS Nullable(Bool))");
  return {"(" + join(tests, " OR ") + ")", {Kind::kBool}};
}

std::string order_by(std::span<const Ordering> orderings, const Locale& locale) {
  std::vector<std::string> keys;
  for (const auto& [value, is_descending, puts_nulls_first] : orderings) {
    const std::string language = language_of(value, locale);
    if (!std::ranges::all_of(language, is_letter)) refuse("ORDER BY of text with this collation");
    const std::string key = language.empty() ? ordering_key(value, "ORDER BY", locale) : value.sql;
    // ClickHouse puts NaN beside NULL, so NULL is placed by a key of its own.
    const bool places_nulls_apart = is_float(value.kind()) && is_descending != puts_nulls_first;
    if (places_nulls_apart)
      keys.push_back(fmt::format("isNull({}) {}", key, puts_nulls_first ? "DESC" : "ASC"));
    keys.push_back(fmt::format("{} {} NULLS {}{}", key, is_descending ? "DESC" : "ASC",
                               puts_nulls_first != places_nulls_apart ? "FIRST" : "LAST",
                               language.empty() ? "" : " COLLATE " + quote_string(language)));
  }
  return join(keys, ", ");
}

}  // namespace assay::sql::translation
