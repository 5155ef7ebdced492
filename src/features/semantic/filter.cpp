#include "features/semantic/filter.h"

#include <fmt/core.h>

#include <array>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::semantic {
namespace {

using Operator = Filter::Operator;

struct Spelling {
  std::string_view text;
  Operator op;
};

// An operator's own name comes before its other spellings.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"equals", Operator::kEquals},
    {"notEquals", Operator::kNotEquals},
    {"set", Operator::kSet},
    {"notSet", Operator::kNotSet},
    {"contains", Operator::kContains},
    {"notContains", Operator::kNotContains},
    {"startsWith", Operator::kStartsWith},
    {"notStartsWith", Operator::kNotStartsWith},
    {"endsWith", Operator::kEndsWith},
    {"notEndsWith", Operator::kNotEndsWith},
    {"gt", Operator::kGreater},
    {"gte", Operator::kAtLeast},
    {"lt", Operator::kLess},
    {"lte", Operator::kAtMost},
    {"inDateRange", Operator::kInDateRange},
    {"notInDateRange", Operator::kNotInDateRange},
    {"onTheDate", Operator::kOnTheDate},
    {"beforeDate", Operator::kBeforeDate},
    {"beforeOrOnDate", Operator::kBeforeOrOnDate},
    {"afterDate", Operator::kAfterDate},
    {"afterOrOnDate", Operator::kAfterOrOnDate},
    {"measureFilter", Operator::kMeasureFilter},
    {"in", Operator::kEquals},
    {"notIn", Operator::kNotEquals},
});

// Only where the key is Cerebro's, since Cube refuses them.
constexpr auto kSqlSpellings = std::to_array<Spelling>({
    {"=", Operator::kEquals},
    {"==", Operator::kEquals},
    {"!=", Operator::kDiffers},
    {"<>", Operator::kDiffers},
    {"not in", Operator::kDiffers},
    {">", Operator::kGreater},
    {">=", Operator::kAtLeast},
    {"<", Operator::kLess},
    {"<=", Operator::kAtMost},
    {"like", Operator::kLike},
    {"not like", Operator::kNotLike},
    {"ilike", Operator::kLikeInAnyCase},
    {"is null", Operator::kNotSet},
    {"is not null", Operator::kSet},
});

Operator operator_named(std::string_view text, bool may_be_sql) {
  for (const Spelling& spelling : kSpellings) {
    if (equals_ignoring_case(text, spelling.text)) return spelling.op;
  }
  for (const Spelling& spelling : kSqlSpellings) {
    if (may_be_sql && equals_ignoring_case(text, spelling.text)) return spelling.op;
  }
  return Operator::kUnknown;
}

class FilterReader {
 public:
  explicit FilterReader(Faults& faults) : faults_(faults) {}

  std::vector<Filter> read_list(const json::Value& list, std::size_t depth) {
    std::vector<Filter> filters;
    if (list.is_null()) return filters;
    for (const json::Value& item : list.is_array()
                                       ? std::span(list.get_array().data(), list.get_array().size())
                                       : std::span(&list, 1)) {
      if (auto filter = read(item, depth)) filters.push_back(std::move(*filter));
    }
    return filters;
  }

 private:
  std::optional<Filter> read(const json::Value& item, std::size_t depth) {
    if (!item.is_object()) {
      faults_.add("A filter must be an object, such as {member, operator, values}.");
      return std::nullopt;
    }
    const json::Object& object = item.get_object();
    if (!object.contains("and") && !object.contains("or")) return read_test(object);
    if (depth == kMaxFilterDepth) {
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("Filters are nested deeper than {}.", kMaxFilterDepth),
                  "Put the conditions of one and, or of one or, into one list.");
    }
    if (object.size() > 1) faults_.add("A filter with and or or takes no other key.");
    const bool is_or = object.contains("or");
    Filter group{.op = is_or ? Operator::kOr : Operator::kAnd};
    group.parts = read_list(object.at(is_or ? "or" : "and"), depth + 1);
    if (group.parts.empty()) return std::nullopt;
    return group;
  }

  std::optional<Filter> read_test(const json::Object& object) {
    Filter filter;

    for (const auto& [key, value] : object) {
      if (is_one_of(key, {"member", "dimension", "field", "column"})) {
        filter.member = trim(json::text_of(value));
        filter.is_in_sql_terms |= is_one_of(key, {"field", "column"});
      } else if (is_one_of(key, {"operator", "op"})) {
        filter.spelling = value.is_null() || value.is_string()
                              ? std::string(trim(json::text_of(value)))
                              : json::write(value);
        filter.is_in_sql_terms |= key == "op";
      } else if (is_one_of(key, {"values", "value"})) {
        read_values(value, key == "value", filter);
      } else {
        faults_.add(fmt::format("A filter has no key {}. Its keys are member, operator and values.",
                                abbreviate(key)));
      }
    }
    if (filter.spelling.empty() && filter.is_in_sql_terms) filter.spelling = "=";
    filter.op = operator_named(filter.spelling, filter.is_in_sql_terms);
    if (!filter.member.empty()) return filter;
    faults_.add("A filter needs a member.");
    return std::nullopt;
  }

  void read_values(const json::Value& given, bool is_single, Filter& filter) {
    using Kind = Filter::Value::Kind;
    if (given.is_null() && !is_single) return;
    for (const json::Value& value :
         given.is_array() ? std::span(given.get_array().data(), given.get_array().size())
                          : std::span(&given, 1)) {
      if (++values_ > kMaxFilterValues) {
        throw Error(ErrorCode::kTooLarge,
                    fmt::format("The filters have more than {} values.", kMaxFilterValues),
                    "Filter on something that those values share.");
      }
      if (value.is_structured() || contains(json::text_of(value), '\0')) {
        faults_.add("A filter's value must be a number, true, false, null, or text without NUL.");
      } else if (value.is_string()) {
        filter.values.push_back({Kind::kText, std::string(json::text_of(value))});
      } else {
        const Kind kind = value.is_null()   ? Kind::kNull
                          : value.is_bool() ? Kind::kBoolean
                                            : Kind::kNumber;
        filter.values.push_back({kind, json::write(value)});
      }
    }
  }

  Faults& faults_;
  std::size_t values_ = 0;
};

}  // namespace

std::vector<Filter> Filter::read(const json::Value& list, Faults& faults) {
  return FilterReader(faults).read_list(list, 0);
}

std::vector<const Filter*> Filter::tests() const {
  if (!is_group()) return {this};
  std::vector<const Filter*> all;
  for (const Filter& part : parts) std::ranges::copy(part.tests(), std::back_inserter(all));
  return all;
}

std::string_view name_of(Filter::Operator op) {
  const auto* found = std::ranges::find(kSpellings, op, &Spelling::op);
  return found == kSpellings.end() ? "" : found->text;
}

}  // namespace assay::semantic
