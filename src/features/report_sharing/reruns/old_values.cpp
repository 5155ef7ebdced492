#include "features/report_sharing/reruns/old_values.h"

#include <fmt/core.h>

#include "base/secrets.h"
#include "base/text.h"
#include "features/report_sharing/reruns/texts.h"
#include "features/reports/claims/language/period.h"
#include "features/reports/directive.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/warehouse/inputs.h"

namespace assay::report_sharing {
namespace {

using reports::claims::Period;
using reports::claims::period_of_cell;

// A list's items, or else the value alone.
std::vector<std::string> labels_in(const json::Value& value) {
  if (!value.is_array()) return {reports::text_of_cell(value)};
  std::vector<std::string> labels;
  for (const json::Value& item : value.get_array()) labels.push_back(reports::text_of_cell(item));
  return labels;
}

// A number such as 2000 is a year only if the param's name says so.
std::optional<Period> period_of_param(const std::string& name, const std::string& label) {
  const bool is_number = std::ranges::all_of(label, is_digit);
  if (is_number && to_lower(name).find("year") == std::string::npos &&
      !is_one_of(name, {"y", "fy"}))
    return std::nullopt;
  return period_of_cell(label);
}

// The words of a text that no result fills in, with its captions.
std::string typed_words(std::string_view text) {
  TextParts parts = parts_of(text);
  for (const std::string& directive : parts.directives) {
    const auto parsed = reports::Directive::parse(directive);
    if (is_one_of(parsed.name, {"value", "calc"})) continue;
    for (const auto& [key, value] : parsed.options) {
      if (is_one_of(key, {"title", "caption", "label"}) || key.ends_with(".title"))
        parts.prose += "; " + value;
    }
  }
  return std::move(parts.prose);
}

using TypedPeriods = std::vector<std::pair<Period, std::string>>;

TypedPeriods periods_typed_in(const std::string& prose) {
  TypedPeriods periods;
  const auto tokens = reports::claims::tokens_of(prose);
  for (reports::claims::Tokens rest = tokens; !rest.empty();) {
    const std::size_t start = rest.front().start;
    const std::optional<Period> period = reports::claims::take_period(rest, {});
    if (!period) {
      rest = rest.subspan(1);
    } else if (period->year != 0 || period->first != 0) {
      const std::size_t end = tokens[tokens.size() - rest.size() - 1].end;
      periods.emplace_back(*period, prose.substr(start, end - start));
    }
  }
  return periods;
}

// The words that name the old value `was`, and none of the new ones. Empty if there are none.
std::string words_for(const std::string& was, const ParamChange& change, const std::string& prose,
                      const TypedPeriods& periods) {
  const std::vector<std::string> now = labels_in(change.is);
  if (contains(now, was)) return {};
  const auto names = [&](const Period& typed, const std::string& label) {
    const std::optional<Period> period = period_of_param(change.name, label);
    return period && (typed.holds(*period) || period->holds(typed));
  };
  if (period_of_param(change.name, was)) {
    for (const auto& typed : periods) {
      const auto is_named = [&](const std::string& label) { return names(typed.first, label); };
      if (is_named(was) && std::ranges::none_of(now, is_named)) return typed.second;
    }
    return {};
  }
  // A typed number is checked as a claim.
  if (Decimal::parse(was) || change.was.is_bool() || change.was.is_null()) return {};
  // A short code such as US is another word in lower case.
  const bool is_typed =
      was.size() > 3 ? has_word(to_lower(prose), to_lower(was)) : has_word(prose, was);
  return is_typed ? was : "";
}

}  // namespace

void check_typed_values(std::span<const std::string> texts, std::span<const ParamChange> changes) {
  if (changes.empty()) return;
  for (const std::string& text : texts) {
    const std::string prose = typed_words(text);
    const TypedPeriods periods = periods_typed_in(prose);
    for (const ParamChange& change : changes) {
      if (is_secret_name(change.name)) continue;
      for (const std::string& was : labels_in(change.was)) {
        const std::string words = words_for(was, change, prose, periods);
        if (words.empty()) continue;
        throw Error(
            ErrorCode::kInvalidArgument,
            fmt::format("“{}” is typed in “{}”, but the figures would be for {} = {}.",
                        abbreviate(words), abbreviate(trim(text), 200), change.name,
                        abbreviate(reports::text_of_cell(change.is))),
            "Select it as a column, and write the report again with it cited, as in "
            "{{value:RESULT_ID month format=month}}. A date also takes the formats quarter, year "
            "and date. If only the title has it, give rerun_report a new title.");
      }
    }
  }
}

std::string fixed_literal(const reports::ResultTable& table, const ParamChange& change) {
  const std::string was = reports::text_of_cell(change.was);
  const bool is_period = period_of_param(change.name, was).has_value();
  const std::string old_digits = replace_all(was, "-", "");
  const std::string new_digits = replace_all(reports::text_of_cell(change.is), "-", "");
  const std::string whole = warehouse::sql_with_parts(table.receipt());
  for (const auto& token : sql::clickhouse::tokenize(whole)) {
    if (token.text.starts_with('\'')) {
      std::string literal = token.value();
      const bool is_date = is_period && period_of_cell(literal).value_or(Period()).year != 0;
      if (is_date || literal == was) return literal;
    } else if (is_period && token.text.size() >= 4 && old_digits.starts_with(token.text) &&
               !new_digits.starts_with(token.text)) {
      // As in toYYYYMM(day) = 202501.
      return std::string(token.text);
    }
  }
  return {};
}

}  // namespace assay::report_sharing
