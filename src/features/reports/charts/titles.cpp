#include "features/reports/charts/titles.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/figures/format.h"

namespace assay::reports {
namespace {

using Scale = ColumnMeaning::Scale;

const std::string& model_title(const ResultTable& table, std::size_t column) {
  return table.receipt().columns[column].meaning.title;
}

// "Region" for a title, and "country" for a name such as listing__country.
std::string dimension_title(const ResultTable& table, std::size_t column) {
  if (!model_title(table, column).empty()) return model_title(table, column);
  const std::string& name = table.name(column);
  const std::size_t link = name.rfind("__");
  return replace_all(link == std::string::npos ? name : name.substr(link + 2), "_", " ");
}

// A code such as EUR, or a sign, with no digits to say how the number is written.
bool is_currency_alone(std::string_view format) {
  return is_one_of(format, {"$", "€", "£", "¥"}) ||
         (format.size() == 3 && std::ranges::all_of(format, is_upper));
}

// Whether a prefix surely names another currency. Many currencies are written with $.
bool names_other_currency(const std::string& prefix, const std::string& currency) {
  if (!is_currency_alone(trim(prefix))) return false;
  const std::string given = currency_prefix(trim(prefix));
  const std::string known = currency_prefix(currency);
  if (given == "$") return is_one_of(known, {"€", "£", "¥"});
  if (known == "$") return is_one_of(given, {"€", "£", "¥"});
  return given != known && is_currency_alone(currency);
}

NumberStyle style_of(const ResultTable& table, std::size_t column, std::string_view given) {
  const ColumnMeaning meaning = meaning_of(table, column);
  const bool is_percentage = meaning.scale != Scale::kUnknown;
  given = trim(given);
  NumberStyle style{.prefix = currency_prefix(meaning.currency), .has_percent_sign = is_percentage};
  if (!given.empty())
    style = is_currency_alone(given) ? NumberStyle{currency_prefix(given)} : read_style(given);
  if (is_percentage) style.is_percent = style.has_percent_sign && meaning.scale == Scale::kFraction;
  const bool contradicts =
      meaning.currency.empty()
          ? is_percentage && is_currency_alone(trim(style.prefix))
          : style.has_percent_sign || names_other_currency(style.prefix, meaning.currency);
  if (!contradicts) return style;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("The format {} does not fit {}, which holds {}.", abbreviate(given),
                          table.name(column), is_percentage ? "percentages" : meaning.currency),
              "Leave the format out, or put the column on the other axis.");
}

}  // namespace

std::string title_of(const ResultTable& table, std::size_t column) {
  const std::string& title = model_title(table, column);
  const auto count = std::ranges::count_if(
      table.receipt().columns,
      [&](const engine::Column& each) { return each.meaning.title == title; });
  return title.empty() || count > 1 ? table.name(column) : title;
}

std::string default_title(const ResultTable& table, std::span<const std::size_t> measures) {
  std::vector<std::string> shown;
  std::vector<std::string> by;
  for (const std::size_t column : measures) {
    if (title_of(table, column) != model_title(table, column)) return {};
    shown.push_back(model_title(table, column));
  }
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (table.kind(column) == ResultTable::Kind::kLabel)
      by.push_back(dimension_title(table, column));
  }
  if (shown.empty()) return {};
  return join(shown, shown.size() == 2 ? " and " : ", ") +
         (by.empty() ? "" : " by " + join(by, " and "));
}

bool units_differ(const ResultTable& table, std::size_t a, std::size_t b) {
  const json::Object first = format_of(table, a, "");
  const json::Object second = format_of(table, b, "");
  return !first.empty() && !second.empty() && first != second;
}

json::Object format_of(const ResultTable& table, std::size_t column, std::string_view given) {
  const NumberStyle style = style_of(table, column, given);
  json::Object format;
  if (!style.prefix.empty()) format["prefix"] = style.prefix;
  if (style.has_percent_sign) format["percent"] = style.is_percent ? "fraction" : "points";
  if (style.places) format["places"] = *style.places;
  if (style.is_compact) format["compact"] = true;
  if (style.is_signed) format["signed"] = true;
  if (style.has_brackets) format["brackets"] = true;
  return format;
}

std::string cell_format(const ResultTable& table, std::size_t column, std::string_view given) {
  const NumberStyle style = style_of(table, column, given);
  if (style.prefix.empty() && !style.has_percent_sign) return std::string(trim(given));
  const bool has_cents = table.number(0, column).value_or(Decimal()).scale() > 0;
  const int places = style.places.value_or(style.has_percent_sign ? 1 : 2 * int{has_cents});
  const char* percent = style.is_percent ? "%" : "\\%";
  const std::string pattern = fmt::format("{}{}0.{}{}{}", style.is_signed ? "+" : "", style.prefix,
                                          std::string(places, '0'), style.is_compact ? "a" : "",
                                          style.has_percent_sign ? percent : "");
  return style.has_brackets ? "(" + pattern + ")" : pattern;
}

json::Object titled(json::Object part, const ResultTable& table, std::size_t column) {
  part["name"] = title_of(table, column);
  part["field"] = table.name(column);
  return part;
}

json::Object measured(json::Object part, const ResultTable& table, std::size_t column,
                      std::string_view given) {
  if (json::Object format = format_of(table, column, given); !format.empty())
    part["format"] = std::move(format);
  return titled(std::move(part), table, column);
}

}  // namespace assay::reports
