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

// What glibc's collations look at first: letters, digits and currency signs, and the symbols that
// stand for letters, such as the trade mark sign.
constexpr std::string_view kWeighed =
    R"(\\p{L}\\p{M}\\p{N}\\p{Sc}\\x{2100}-\\x{2139}\\x{249c}-\\x{24e9}\\x{3200}-\\x{33ff})";

// Text, taken apart for its collation.
struct Collated {
  std::string language;   // Empty for the order of bytes.
  std::string text;       // To be ordered as ICU does.
  std::string tie_break;  // To be ordered by its bytes. Empty if there is none.
  std::string
      lateness;  // With a tie_break: a count that weighs less than accents, and more than case.
};

// When glibc compares accents, it skips a digit that stands two places before a word. That moves
// the accents after it forward, which makes the text later. With none after it, the text is
// earlier.
std::string lateness_of(const std::string& text) {
  return fill(R"(ifNull(toUInt64(countMatches($1, '[\\p{N}\\p{Sc}]') - countMatches($1, $2) + )"
              R"(2 * countMatches(extract(normalizeUTF8NFD($1), '(?s)^.*\\p{M}'), $2)), 0))",
              {text, R"('[\\p{N}\\p{Sc}][^\\p{L}\\p{M}]\\p{L}')"});
}

Collated collated(const Value& value, const Locale& locale) {
  if (!is_text(value.kind())) return {};
  const std::string collation = value.type.collation.value_or(locale.collation);
  Collated parts{collation.substr(0, collation.find(':')), value.sql};
  if (collation.ends_with(kSignsLast)) {
    parts.text = fmt::format("replaceRegexpAll({}, '[^{}]', '')", value.sql, kWeighed);
    // A sign comes before a letter in the same place.
    parts.tie_break =
        fmt::format(R"(replaceRegexpAll({}, '[{}]', '\xf4\x8f\xbf\xbf'))", value.sql, kWeighed);
    parts.lateness = lateness_of(value.sql);
  } else if (collation.ends_with(kSignsUnknown)) {
    parts.text = fill(failing_if(R"(match($1, '[^\\p{L}\\p{M}\\p{N}]'))",
                                 "Over a cube, text with spaces or punctuation cannot be ordered "
                                 "by this collation. Query its source",
                                 "$1"),
                      {value.sql});
  }
  return parts;
}

// ClickHouse has collations only in ORDER BY. For Latin letters, Unicode's default order looks at
// the letters, then at their accents, then at their case, with signs before digits.
std::string english_key(const Collated& parts) {
  constexpr std::string_view kSigns = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
  std::string ranks;
  for (std::size_t rank = 1; rank <= kSigns.size(); ++rank) ranks += static_cast<char>(rank);
  const std::string key =
      "concat(translate(lower(replaceRegexpAll($1, '[^ -~]', '')), $2, $3), '\\0', "
      "replaceRegexpAll($1, '[ -~]', ' '), $4, '\\0', "
      "replaceRegexpAll(replaceRegexpAll($1, '[^A-Z]', '0'), '[A-Z]', '1'))";
  return fill(
      failing_if(R"(match($1, '[^ -~\\x{300}-\\x{36f}]'))",
                 "Over a cube, only ORDER BY can compare text with such letters by its collation",
                 key),
      {"normalizeUTF8NFD(" + parts.text + ")", quote_string(kSigns), quote_string(ranks),
       parts.lateness.empty() ? "''" : "repeat('!', " + parts.lateness + ")"});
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
  const Collated parts = collated(value, locale);
  if (parts.language.empty()) return equality_key(value, construct);
  if (parts.language != "en") refuse(fmt::format("{} of text with this collation", construct));
  if (parts.tie_break.empty()) return english_key(parts);
  return fmt::format("concat({}, '\\0', {})", english_key(parts), parts.tie_break);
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
    auto [language, text, tie_break, lateness] = collated(value, locale);
    // U+0332 is the least of accents, and U+034F keeps it off the last letter.
    if (!lateness.empty())
      text = fmt::format(R"(concat({}, '\xcd\x8f', repeat('\xcc\xb2', {})))", text, lateness);
    if (!std::ranges::all_of(language, is_letter)) refuse("ORDER BY of text with this collation");
    const std::string key = language.empty() ? ordering_key(value, "ORDER BY", locale) : text;
    // ClickHouse puts NaN beside NULL, so NULL is placed by a key of its own.
    const bool places_nulls_apart = is_float(value.kind()) && is_descending != puts_nulls_first;
    if (places_nulls_apart)
      keys.push_back(fmt::format("isNull({}) {}", key, puts_nulls_first ? "DESC" : "ASC"));
    keys.push_back(fmt::format("{} {} NULLS {}{}", key, is_descending ? "DESC" : "ASC",
                               puts_nulls_first != places_nulls_apart ? "FIRST" : "LAST",
                               language.empty() ? "" : " COLLATE " + quote_string(language)));
    if (!language.empty() && !tie_break.empty())
      keys.push_back(tie_break + (is_descending ? " DESC" : " ASC"));
  }
  return join(keys, ", ");
}

}  // namespace assay::sql::translation
