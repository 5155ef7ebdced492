#include "query/sql/translation/texts.h"

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/translation/conversion.h"

namespace assay::sql::translation {
namespace {

using clickhouse::quote_string;

struct Function {
  std::string_view name;
  std::string_view parameters;  // t for text, c for a constant text, i for an integer.
  Kind result;
  std::string_view pattern;
};

constexpr std::string_view kLength = "toInt64(lengthUTF8($1))";
constexpr std::string_view kPosition = "toInt64(positionUTF8($1, $2))";
constexpr std::string_view kTail = "substringUTF8($1, greatest($2, 1) + $2 * 0)";
constexpr std::string_view kSubstring =
    "if(throwIf(ifNull($3 < 0 AND isNotNull($1), false), 'negative substring length not allowed'), "
    "NULL, substringUTF8($1, greatest($2, 1), greatest($3 + least($2 - 1, 0), 0) + ($2 + $3) * 0))";

constexpr auto kFunctions = std::to_array<Function>({
    {"length", "t", Kind::kInteger, kLength},
    {"char_length", "t", Kind::kInteger, kLength},
    {"character_length", "t", Kind::kInteger, kLength},
    {"octet_length", "t", Kind::kInteger, "toInt64(length($1))"},
    {"strpos", "tt", Kind::kInteger, kPosition},
    {"position", "tt", Kind::kInteger, kPosition},
    {"starts_with", "tt", Kind::kBool, "startsWith($1, $2)"},
    {"substr", "ti", Kind::kText, kTail},
    {"substring", "ti", Kind::kText, kTail},
    {"substr", "tii", Kind::kText, kSubstring},
    {"substring", "tii", Kind::kText, kSubstring},
    {"left", "ti", Kind::kText,
     "substringUTF8($1, 1, if($2 < 0, greatest(toInt64(lengthUTF8($1)) + $2, 0), $2))"},
    {"right", "ti", Kind::kText,
     "substringUTF8($1, 1 + if($2 >= 0, greatest(toInt64(lengthUTF8($1)) - $2, 0), -$2))"},
    {"btrim", "t", Kind::kText, "trimBoth($1)"},
    {"ltrim", "t", Kind::kText, "trimLeft($1)"},
    {"rtrim", "t", Kind::kText, "trimRight($1)"},
    {"replace", "ttt", Kind::kText, "replaceAll($1, $2, $3)"},
    {"reverse", "t", Kind::kText, "reverseUTF8($1)"},
    {"repeat", "ti", Kind::kText, "repeat($1, toUInt64(if($2 < 0, 0, $2)))"},
    {"lpad", "ti", Kind::kText, "leftPadUTF8($1, if($2 < 0, 0, $2))"},
    {"rpad", "ti", Kind::kText, "rightPadUTF8($1, if($2 < 0, 0, $2))"},
    {"lpad", "tic", Kind::kText, "leftPadUTF8($1, if($2 < 0, 0, $2), $3)"},
    {"rpad", "tic", Kind::kText, "rightPadUTF8($1, if($2 < 0, 0, $2), $3)"},
    {"md5", "t", Kind::kText, "lower(hex(MD5($1)))"},
    {"split_part", "tci", Kind::kText,
     "if(throwIf(ifNull($3 = 0, false), 'field position must not be zero') OR isNull($1), NULL, "
     "splitByString($2, ifNull($1, ''))[$3])"},
});

bool may_be_text(const Value& value) {
  return is_text(value.kind()) || value.kind() == Kind::kUnknown;
}

bool fits(char parameter, const Value& argument) {
  if (parameter == 'i') return is_whole(argument.kind()) || argument.is_null();
  return may_be_text(argument) && (parameter == 't' || !argument.literal.value_or("").empty());
}

// It takes the collation of the first argument that has its own.
Value text_from(std::string sql, std::span<const Value> arguments) {
  Value result{std::move(sql), {Kind::kText}};
  for (const Value& argument : arguments) {
    if (!result.type.collation) result.type.collation = argument.type.collation;
  }
  return result;
}

void refuse_padding(const Value& value, std::string_view construct) {
  if (value.kind() == Kind::kChar)
    refuse(fmt::format("{} of a padded char(n)", construct), "Cast it to text.");
}

// `function` is upper or lower.
std::string change_case(std::string_view function, const std::string& text, const Locale& locale) {
  if (locale.letters == Locale::Letters::kAscii) return fmt::format("{}({})", function, text);
  if (locale.letters == Locale::Letters::kFull) return fmt::format("{}UTF8({})", function, text);
  // The C library changes each letter alone, and into one letter: ß stays.
  const std::string_view letter =
      function == "lower" ? "leftUTF8(lowerUTF8(_letter), 1)"
                          : "if(lengthUTF8(upperUTF8(_letter)) = 1, upperUTF8(_letter), _letter)";
  return fill(fmt::format("if(ifNull(length($1) = lengthUTF8($1), true), {}($1), arrayStringConcat("
                          "arrayMap(_letter -> {}, ngrams(ifNull($1, ''), 1))))",
                          function, letter),
              {text});
}

// What the two engines' expressions agree on. Their classes of letters and spaces differ, and so
// does the match that they choose among several.
std::string checked_regex(const Value& value, bool chooses_match) {
  const std::string& pattern = constant_text(value, "A regular expression");
  const auto has = [&](std::string_view part) { return pattern.find(part) != std::string::npos; };
  bool is_shared = !std::ranges::any_of(std::array{"(?", "[:", "[.", "[=", "***"}, has);
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\') {
      const char next = pattern[++at];
      is_shared = is_shared && (next == 'd' || next == 'D' || !is_word_char(next));
    } else if (chooses_match) {
      is_shared = is_shared && !contains(std::string_view("|*?{"), pattern[at]);
    }
  }
  if (!is_shared || (chooses_match && (pattern.empty() || has(")+"))))
    refuse(fmt::format("The regular expression '{}'", abbreviate(pattern)));
  return pattern;
}

Value regexp_replace(std::span<const Value> arguments, const Locale& locale) {
  const std::string flags =
      arguments.size() > 3 ? constant_text(arguments[3], "A flag of regexp_replace") : "";
  const std::string& replacement = constant_text(arguments[2], "A replacement");
  for (std::size_t at = 0; at < replacement.size(); ++at) {
    if (replacement[at] == '\\' && (!is_digit(replacement[++at]) || replacement[at] == '0'))
      refuse("That escape in regexp_replace");
  }
  if (!is_one_of(flags, {"", "g"})) refuse("A flag of regexp_replace other than g");
  return text_from(fmt::format("replaceRegexp{}({}, {}, {})", flags.empty() ? "One" : "All",
                               convert(arguments[0], Kind::kText, locale).sql,
                               quote_string("(?s)" + checked_regex(arguments[1], true)),
                               quote_string(replacement)),
                   arguments);
}

Value trim_letters(std::string_view name, std::span<const Value> arguments, const Locale& locale) {
  std::string letters;
  for (const char c : constant_text(arguments[1], "A set of letters to trim"))
    letters += is_ascii(c) ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  Value text = convert(arguments[0], Kind::kText, locale);
  if (letters.empty()) return text;
  const std::string ends = name == "ltrim" ? "^[@]+" : name == "rtrim" ? "[@]+$" : "^[@]+|[@]+$";
  return text_from(fmt::format("replaceRegexpAll({}, {}, '')", text.sql,
                               quote_string(replace_all(ends, "@", letters))),
                   arguments);
}

// NULLs are left out, and a boolean is t or f.
Value concatenation(std::string_view name, std::span<const Value> arguments, const Locale& locale) {
  const bool has_separator = name == "concat_ws";
  std::vector<std::string> texts;
  for (const Value& argument : arguments.subspan(has_separator ? 1 : 0)) {
    refuse_padding(argument, name);
    const std::string text = convert(argument, Kind::kText, locale).sql;
    texts.push_back(argument.kind() == Kind::kBool ? "left(" + text + ", 1)" : text);
  }
  const std::string separator = has_separator ? constant_text(arguments[0], "A separator") : "";
  return text_from(
      fmt::format("arrayStringConcat([{}], {})", join(texts, ", "), quote_string(separator)),
      arguments);
}

}  // namespace

std::optional<Value> text_operator(const Value& left, std::string_view sign, const Value& right,
                                   const Locale& locale) {
  const auto text = [&](const Value& side) { return convert(side, Kind::kText, locale).sql; };
  if (sign == "||" && (may_be_text(left) || may_be_text(right)))
    return text_from(fmt::format("concat({}, {})", text(left), text(right)),
                     std::array{left, right});
  const bool is_negated = consume(sign, "!");
  if (!is_one_of(sign, {"~~", "~~*", "~", "~*"}) || !may_be_text(left) || !may_be_text(right))
    return std::nullopt;
  refuse_padding(left, "A pattern match");
  const bool ignores_case = sign.ends_with('*');
  std::string test;
  if (sign.starts_with("~~")) {
    const auto folded = [&](const Value& side) {
      return ignores_case ? change_case("lower", text(side), locale) : text(side);
    };
    // To ClickHouse, a backslash before an ordinary letter is a backslash.
    test = fill(R"(like($1, replaceRegexpAll($2, '(?s)\\\\([^%_\\\\])|(\\\\.)', '\\1\\2')))",
                {folded(left), folded(right)});
  } else {
    const std::string pattern = checked_regex(right, false);
    if (ignores_case && !std::ranges::all_of(pattern, is_ascii))
      refuse("~* with a letter beyond ASCII", "Use ILIKE.");
    test = fmt::format("match({}, {})", text(left),
                       quote_string((ignores_case ? "(?is)" : "(?s)") + pattern));
  }
  return Value{is_negated ? "(NOT " + test + ")" : test, {Kind::kBool}};
}

std::optional<Value> text_function(std::string_view name, std::span<const Value> arguments,
                                   const Locale& locale) {
  const std::size_t count = arguments.size();
  if ((name == "concat" && count > 0) || (name == "concat_ws" && count > 1))
    return concatenation(name, arguments, locale);
  if (count == 0 || !may_be_text(arguments[0])) return std::nullopt;
  if (is_one_of(name, {"upper", "lower"}) && count == 1)
    return text_from(change_case(name, resolved(arguments[0]).sql, locale), arguments);
  if (is_one_of(name, {"btrim", "ltrim", "rtrim"}) && count == 2)
    return trim_letters(name, arguments, locale);
  if (name == "regexp_replace" && (count == 3 || count == 4))
    return regexp_replace(arguments, locale);
  if (name == "octet_length") refuse_padding(arguments[0], name);
  for (const Function& function : kFunctions) {
    if (function.name != name || !std::ranges::equal(function.parameters, arguments, fits))
      continue;
    std::vector<std::string> texts;
    for (const Value& argument : arguments) {
      const Kind kind = function.parameters[texts.size()] == 'i' ? Kind::kInteger : Kind::kText;
      texts.push_back(convert(argument, kind, locale).sql);
    }
    std::string sql = fill(function.pattern, texts);
    return function.result == Kind::kText ? text_from(std::move(sql), arguments)
                                          : Value{std::move(sql), {function.result}};
  }
  return std::nullopt;
}

}  // namespace assay::sql::translation
