#include "features/reports/figures/calculator.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/reports/figures/additivity.h"
#include "features/reports/figures/formula.h"
#include "features/reports/figures/fraction.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxOperands = 5000;

Error unreadable_calc(const std::string& message) {
  return {ErrorCode::kInvalidArgument, message,
          "Write such as {{calc:RESULT_ID revenue[region=EU] / sum(revenue) format=percent}}."};
}

bool is_aggregate(std::string_view name) {
  return is_one_of(name, {"sum", "avg", "min", "max", "count"});
}

// Takes a result's id from the front of `text`, if one is there.
std::string take_result_id(std::string_view& text) {
  if (!text.starts_with("r_")) return {};
  const std::size_t end = std::min(text.find_first_not_of("0123456789abcdef", 2), text.size());
  // A column may be named r_1.
  if (end < 10 || (end < text.size() && is_word_char(text[end]))) return {};
  std::string id(text.substr(0, end));
  text.remove_prefix(end);
  return id;
}

Decimal number_at(const ResultTable& table, std::size_t row, std::size_t column) {
  if (const auto number = table.number(row, column)) return *number;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("{} in row {} of {} is {}, which is no number.", table.name(column), row + 1,
                  table.receipt().id, abbreviate(json::write(table.cell(row, column)))),
      "Choose another cell, or give it a number in the query.");
}

void check_aggregate(const std::string& function, const ResultTable& table, std::size_t column,
                     std::span<const std::size_t> rows) {
  const Objection objection =
      function == "sum" ? objection_to_sum(table, column, rows) : objection_to_rows(table, rows);
  if (objection.weight != Objection::Weight::kCertain) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("The {} of {} in {} would be wrong: {}.", function, table.name(column),
                          table.receipt().id, objection.reason),
              table.receipt().truncated
                  ? "Run the query again with a higher max_rows, or aggregate in SQL."
                  : "Work it out from its parts, such as sum(profit) / sum(revenue), or in SQL.");
}

// The rows that an aggregate reads. As in SQL, it skips NULLs.
std::vector<std::size_t> rows_with_values(const Directive& citation, const ResultTable& table,
                                          std::size_t column) {
  std::vector<std::size_t> rows = choose_rows(citation, table);
  std::erase_if(rows, [&](std::size_t row) { return table.cell(row, column).is_null(); });
  return rows;
}

// A table leaves out a total that is in doubt. A calc cannot be left out, so it is refused.
void check_alike(const Directive& citation, const ResultTable& table, std::size_t column) {
  if (!is_one_of(citation.name, {"sum", "avg"})) return;
  const std::vector<std::size_t> rows = rows_with_values(citation, table, column);
  Objection objection = objection_to_rows(table, rows);
  if (!objection) objection = objection_to_units(table, column, rows);
  if (!objection) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("The {} of {} in {} would be wrong: {}.", citation.name,
                          table.name(column), table.receipt().id, objection.reason),
              "Choose rows that are alike, as in sum(revenue[currency=EUR]), leave the others out "
              "of the query, or work it out in SQL.");
}

// Whether a formula only reads, adds or averages its operands.
bool keeps_unit(std::string_view formula, std::size_t operands) {
  if (formula.find_first_of("*^") != std::string_view::npos ||
      to_lower(formula).find("pow") != std::string::npos)
    return false;
  const std::vector<std::string> parts = split(formula, '/');
  return std::all_of(parts.begin() + 1, parts.end(), [&](const std::string& part) {
    std::string_view divisor = trim(part);
    return parse_number<std::size_t>(consume_digits(divisor)) == operands;
  });
}

}  // namespace

json::Value number_for_page(const Decimal& number) {
  constexpr std::size_t kEndlessDigits = 26;
  const auto nearest = number.to_double();
  if (nearest && number.scale() > 0 && number.digits.size() >= kEndlessDigits) return *nearest;
  return json::parse(number.text());
}

json::Object Derived::figure(std::string_view text) const {
  return {{"kind", "cited"},
          {"text", text},
          {"formula", formula},
          {"computed", number_for_page(value)},
          {"operands", operands}};
}

Decimal operand_value(const Directive& citation, const ResultTable& table) {
  const std::size_t column = table.column(citation.words.at(1));
  const std::string& function = citation.name;
  if (function == "value") return number_at(table, choose_row(citation, table), column);
  const std::vector<std::size_t> rows = rows_with_values(citation, table, column);
  check_aggregate(function, table, column, rows);
  const Fraction count(std::ssize(rows));
  if (function == "count") return count.decimal();
  if (rows.empty())
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} of {} has no values.", table.name(column), table.receipt().id),
                "Choose another column.");
  std::optional<Fraction> value;
  for (const std::size_t row : rows) {
    const Fraction next = Fraction::of(number_at(table, row, column));
    value = !value              ? next
            : function == "min" ? std::min(*value, next)
            : function == "max" ? std::max(*value, next)
                                : *value + next;
  }
  return (function == "avg" ? *value / count : *value).decimal();
}

// Turns each cell and aggregate of a formula into a name, which leaves plain arithmetic.
class Calculator::Reader {
 public:
  Reader(Calculator& calculator, std::string_view& text, std::string result_id)
      : calculator_(calculator), rest_(text), result_id_(std::move(result_id)) {}

  Derived read() && {
    rest_ = trim(rest_);
    std::string_view after = rest_;
    if (std::string id = take_result_id(after); !id.empty() && !after.starts_with('.')) {
      result_id_ = std::move(id);
      rest_ = trim(after);
    }
    while (!rest_.empty() && derived_.formula.size() <= kMaxFormulaBytes && read_part()) {
    }
    if (derived_.operands.empty()) throw unreadable_calc("A calc needs a column of a result.");
    derived_.formula = std::string(trim(derived_.formula));
    derived_.value = compute(derived_.formula, [this](const std::string& name) {
                       return values_.at(name);
                     }).value;
    derived_.is_percentage =
        reads_only_percentages_ && keeps_unit(derived_.formula, derived_.operands.size());
    return std::move(derived_);
  }

 private:
  static bool continues_name(char c) { return is_word_char(c) || c == '.' || !is_ascii(c); }

  std::string_view next_word() const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, continues_name)};
  }

  bool is_quoted() const { return rest_.starts_with('"') || rest_.starts_with('\''); }

  // False at the first option.
  bool read_part() {
    const std::string_view word = next_word();
    const std::string_view after = trim(rest_.substr(word.size()));
    const bool is_name = !word.empty() && !is_digit(word.front()) && word.front() != '.';
    if (is_name && after.starts_with('=')) return false;
    const bool is_call = is_name && after.starts_with('(');
    if (is_call && is_aggregate(to_lower(word))) {
      rest_ = trim(after.substr(1));
      add(read_column(to_lower(word)));
      rest_ = trim(rest_);
      if (!consume(rest_, ")"))
        throw unreadable_calc(std::string(word) + "() takes one column, and no arithmetic.");
    } else if (is_quoted() || (is_name && !is_call)) {
      add(read_column("value"));
    } else {
      const std::size_t length = std::max<std::size_t>(word.size(), 1);
      derived_.formula += rest_.substr(0, length);
      rest_.remove_prefix(length);
    }
    return true;
  }

  // Reads [RESULT_ID.]column, and perhaps the choice of rows in square brackets.
  Directive read_column(std::string function) {
    std::string id = take_result_id(rest_);
    if (!id.empty() && !consume(rest_, "."))
      throw unreadable_calc("Write a column of another result as " + id + ".column.");
    if (id.empty()) id = result_id_;
    if (id.empty()) throw unreadable_calc("A calc starts with a result's id.");
    std::string column(is_quoted() ? enclosed(rest_.front()) : next_word());
    if (column.empty()) throw unreadable_calc("A column's name is missing in a calc.");
    rest_.remove_prefix(column.size() + (is_quoted() ? 2 : 0));
    Directive citation;
    if (rest_.starts_with('[')) {
      const std::string_view choice = enclosed(']');
      citation = Directive::parse("rows:" + std::string(choice));
      rest_.remove_prefix(choice.size() + 2);
      if (!citation.words.empty())
        throw unreadable_calc("[" + abbreviate(choice) + "] chooses no row.");
    }
    citation.name = std::move(function);
    citation.words = {std::move(id), std::move(column)};
    return citation;
  }

  // What stands between the first character and `closing`, which does not count inside quotes.
  std::string_view enclosed(char closing) const {
    bool is_in_quotes = false;
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      if (rest_[at] == closing && !is_in_quotes) return rest_.substr(1, at - 1);
      if (rest_[at] == '"') is_in_quotes = !is_in_quotes;
    }
    throw unreadable_calc(fmt::format("A {} is missing after {}.", closing, abbreviate(rest_)));
  }

  void add(const Directive& citation) {
    const std::size_t count = names_.size();
    const auto [known, is_new] =
        names_.emplace(citation.text(), count < 26 ? std::string(1, static_cast<char>('a' + count))
                                                   : fmt::format("a{}", count + 1));
    const std::string& name = known->second;
    // Two operands with nothing between them must not make one name.
    if (!derived_.formula.empty() && continues_name(derived_.formula.back()))
      derived_.formula += ' ';
    derived_.formula += name;
    if (!rest_.empty() && continues_name(rest_.front())) derived_.formula += ' ';
    if (!is_new) return;
    auto [value, shown] = calculator_.operand(citation);
    const ResultTable& table = calculator_.tables_.get(citation.words.at(0));
    const std::size_t column = table.column(citation.words.at(1));
    check_alike(citation, table, column);
    if (citation.name == "count" ||
        meaning_of(table, column).scale != ColumnMeaning::Scale::kPercent)
      reads_only_percentages_ = false;
    shown["name"] = name;
    values_[name] = std::move(value);
    derived_.operands.emplace_back(std::move(shown));
  }

  Calculator& calculator_;
  std::string_view& rest_;
  std::string result_id_;
  Derived derived_;
  bool reads_only_percentages_ = true;
  std::map<std::string, std::string> names_;  // By citation.
  std::map<std::string, Decimal> values_;     // By name.
};

Derived Calculator::work_out(std::string_view& text, std::string result_id) {
  return Reader(*this, text, std::move(result_id)).read();
}

Derived Calculator::total(const ResultTable& table, std::size_t column) {
  auto [value, shown] = operand({"sum", {table.receipt().id, table.name(column)}});
  shown["name"] = "a";
  return {std::move(value), "a", json::Array(1, json::Value(std::move(shown)))};
}

const std::pair<Decimal, json::Object>& Calculator::operand(const Directive& citation) {
  const std::string text = citation.text();
  if (const auto known = operands_.find(text); known != operands_.end()) return known->second;
  if (operands_.size() == kMaxOperands)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A report's formulas read at most {} cells and columns.", kMaxOperands),
                "Work them out in SQL, and show a table.");
  const ResultTable& table = tables_.get(citation.words.at(0));
  const std::size_t column = table.column(citation.words.at(1));
  Decimal value = operand_value(citation, table);
  json::Object shown = {{"result_id", table.receipt().id},
                        {"column", table.name(column)},
                        {"citation", text},
                        {"value", number_for_page(value)}};
  std::vector<std::string> choice;
  choice.reserve(citation.options.size());
  for (const auto& [key, wanted] : citation.options) choice.push_back(key + " = " + wanted);
  const std::string where = choice.empty() ? "" : " where " + join(choice, " and ");
  if (citation.name == "value") {
    const std::size_t row = choose_row(citation, table);
    shown["row"] = row;
    shown["cells"] = table.rows()[row];
    shown["label"] = table.name(column) + where;
  } else {
    shown["rows"] = rows_with_values(citation, table, column).size();
    shown["label"] = fmt::format(
        "{} of {}{}{}", citation.name, table.name(column),
        may_be_first_rows(table) ? fmt::format(" of these {} rows", table.size()) : "", where);
  }
  return operands_[text] = {std::move(value), std::move(shown)};
}

}  // namespace assay::reports
