#include "query/engine/exact/operations.h"

#include <cctz/civil_time.h>
#include <fmt/core.h>

#include "base/text.h"
#include "query/sql/clickhouse_function_names.h"

namespace assay::engine::exact {
namespace {

using sql::clickhouse::starts_with_any;
using Kind = Syntax::Kind;

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

bool has_doubtful_literal(const Syntax& node) {
  const auto is_doubtful = [](const Syntax& value) {
    return !fraction_of(value).empty() || long_integer(value) ||
           (year_of(value) && !is_ordinary_date(value)) ||
           (value.is(Kind::kOther, "parameter") && value.text.find("Float") != value.text.npos);
  };
  return std::ranges::any_of(node.children, [&](const Syntax& operand) {
    const bool is_list = operand.kind == Kind::kBrackets || operand.is(Kind::kOther, "array");
    return is_doubtful(operand) || (is_list && std::ranges::any_of(operand.children, is_doubtful));
  });
}

Operation aggregate_named(std::string_view name) {
  // These give 0 for no rows on purpose.
  if (name.find("ordefault") != std::string_view::npos && !name.starts_with("sum"))
    return Operation::kNone;
  for (const char* combinator : {"ornull", "ordefault", "if", "ornull", "ordefault", "distinct"})
    name = without_suffix(name, combinator);
  if (name == "sum") return Operation::kSum;
  if (is_one_of(name, {"sumarray", "sumforeach", "summap"})) return Operation::kArraySum;
  const bool adds_up =
      starts_with_any(name, {"sum", "avg", "grouparraymoving", "deltasum"}) &&
      !starts_with_any(name, {"sumwithoverflow", "summapwithoverflow", "sumkahan", "avgweighted"});
  if (adds_up && name != "avg" && name.find("merge") == std::string_view::npos)
    return Operation::kOtherSum;
  if (is_one_of(name, {"avg", "avgweighted"})) return Operation::kAverage;
  const bool has_other_combinator =
      std::ranges::any_of(std::array{"state", "merge", "array", "map", "foreach"},
                          [&](const char* combinator) { return name.ends_with(combinator); });
  const bool selects =
      is_one_of(name, {"min", "max", "any", "any_value", "anylast", "anyheavy", "argmin", "argmax",
                       "min_by", "max_by", "first_value", "last_value", "std"}) ||
      starts_with_any(name, {"median", "quantile", "stddev", "varpop", "varsamp", "var_", "corr",
                             "covar", "skew", "kurt"});
  return selects && !has_other_combinator ? Operation::kSelection : Operation::kNone;
}

bool converts(std::string_view name) {
  if (name.starts_with("tointerval") || name.ends_with("ordefault")) return false;
  if (name.ends_with("orzero")) return starts_with_any(name, {"toint", "touint"});
  return is_one_of(name, {"cast", "date", "timestamp", "tomonday", "date_trunc", "datetrunc",
                          "accuratecast", "accuratecastornull", "tounixtimestamp", "makedate",
                          "makedate32", "makedatetime", "fromunixtimestamp", "from_unixtime"}) ||
         starts_with_any(name, {"toint", "touint", "todecimal", "todate", "tostartof",
                                "tolastdayof", "last_day", "torelative", "parsedatetimebest",
                                "parsedatetime32best", "parsedatetime64best"});
}

bool shifts_date(std::string_view name) {
  if (is_one_of(name, {"dateadd", "date_add", "timestampadd", "timestamp_add", "datesub",
                       "date_sub", "timestampsub", "timestamp_sub", "adddate", "subdate"}))
    return true;
  return (consume(name, "add") || consume(name, "subtract")) &&
         is_one_of(name,
                   {"seconds", "minutes", "hours", "days", "weeks", "months", "quarters", "years"});
}

}  // namespace

bool computes_value(Operation operation) {
  return operation != Operation::kNone && operation != Operation::kSelection &&
         operation != Operation::kNeighbour;
}

bool is_missing_without_rows(Operation operation) {
  return operation == Operation::kAverage || operation == Operation::kSelection ||
         operation == Operation::kNeighbour;
}

bool multiplies_rows(const Syntax& node) {
  return node.kind == Kind::kCall && is_one_of(node.name, {"arrayjoin", "unnest"});
}

std::string_view fraction_of(const Syntax& node) {
  const std::string_view text = node.kind == Kind::kString   ? std::string_view(node.name)
                                : node.kind == Kind::kNumber ? node.text
                                                             : "";
  std::string_view rest = text;
  consume(rest, "-");
  consume_digits(rest);
  return consume(rest, ".") && !consume_digits(rest).empty() && rest.empty() ? text : "";
}

bool is_long_integer(const Syntax& node) {
  if (node.kind != Kind::kNumber) return false;
  std::string_view digits = node.text;
  consume(digits, "-");
  return std::ranges::all_of(digits, is_digit) && !parse_number<std::int64_t>(node.text) &&
         !parse_number<std::uint64_t>(node.text);
}

std::optional<std::string> long_integer(const Syntax& node) {
  constexpr std::string_view kMostUnsigned =
      "115792089237316195423570985008687907853269984665640564039457584007913129639935";
  constexpr std::size_t kSignedDigits = 76;
  std::string_view digits = node.text;
  const bool is_negative = consume(digits, "-");
  if (!is_long_integer(node)) return std::nullopt;
  if (digits.size() <= kSignedDigits) return fmt::format("toInt256('{}')", node.text);
  const bool fits =
      std::pair(digits.size(), digits) <= std::pair(kMostUnsigned.size(), kMostUnsigned);
  return fits && !is_negative ? std::optional(fmt::format("toUInt256('{}')", digits))
                              : std::nullopt;
}

std::optional<int> year_of(const Syntax& node) {
  const std::string_view text = node.name;
  if (node.kind != Kind::kString || text.size() < 10 || text[4] != '-' || text[7] != '-')
    return std::nullopt;
  return parse_number<int>(text.substr(0, 4));
}

bool is_unreal_date(const Syntax& node) {
  const std::optional<int> year = year_of(node);
  // ClickHouse takes 0000-00-00 for its zero date.
  if (year.value_or(0) == 0) return false;
  const int month = parse_number<int>(node.name.substr(5, 2)).value_or(1);
  const int day = parse_number<int>(node.name.substr(8, 2)).value_or(1);
  const cctz::civil_day real(*year, month, day);
  return real.month() != month || real.day() != day;
}

bool is_ordinary_date(const Syntax& node) {
  const std::optional<int> year = year_of(node);
  return year >= 1970 && year <= 2105 && !is_unreal_date(node);
}

Operation operation_of(const Syntax& node) {
  if (node.kind != Kind::kCall || node.operands().empty()) return Operation::kNone;
  const std::string& name = node.name;
  const Syntax& first = node.children.front();
  if (is_one_of(name, {"plus", "minus", "negate"})) return Operation::kAddition;
  if (name == "multiply") return Operation::kProduct;
  if (name == "divide") return Operation::kQuotient;
  if (is_one_of(name, {"modulo", "mod", "intdiv"})) return Operation::kIntegerDivision;
  if (is_one_of(name, {"arraysum", "arraycumsum", "arrayavg"})) return Operation::kArraySum;
  if (name == "arraydifference" ||
      (name == "arrayreduce" && starts_with_any(first.name, {"sum", "avg"})))
    return Operation::kOtherSum;
  if (is_one_of(name, {"round", "roundbankers", "floor", "ceil", "ceiling"}))
    return node.children.size() == 2 && node.children[1].text.starts_with('-')
               ? Operation::kRounding
               : Operation::kNone;
  if (is_one_of(name, {"lag", "lead", "laginframe", "leadinframe", "nth_value"}))
    return node.operands().size() < 3 ? Operation::kNeighbour : Operation::kNone;
  // With a second argument, timestamp() adds a time.
  if (name == "timestamp" && node.children.size() > 1) return Operation::kNone;
  if (converts(name)) return is_ordinary_date(first) ? Operation::kNone : Operation::kConversion;
  if (shifts_date(name)) return Operation::kDateShift;
  if (is_one_of(name, {"equals", "notequals", "less", "lessorequals", "greater", "greaterorequals",
                       "between", "in"}))
    return has_doubtful_literal(node) ? Operation::kComparison : Operation::kNone;
  // In x = ANY (SELECT ...), no function is called.
  return name == "any" && first.unbracketed().is_subquery() ? Operation::kNone
                                                            : aggregate_named(name);
}

bool is_min_or_max(const Syntax& node) {
  return node.kind == Syntax::Kind::kCall && is_one_of(node.name, {"min", "max", "minif", "maxif"});
}

}  // namespace assay::engine::exact
