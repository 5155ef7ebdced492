#pragma once

#include "features/reports/figures/citation.h"

namespace assay::reports {

// A figure that was worked out from results.
struct Derived {
  // As a page's data holds it, where `text` is how it is shown.
  json::Object figure(std::string_view text) const;

  Decimal value;
  std::string formula;   // With the names of the operands.
  json::Array operands;  // Each {name, result_id, column, label, value, citation}, and its rows.
  bool is_percentage = false;  // Whether it is known that 12.5 stands for 12.5%.
};

// A number for a page's data. One that no double holds is a string of its digits, unless it never
// ends.
json::Value number_for_page(const Decimal& number);

// The value of an operand's citation in `table`: a cell for "value:…", and otherwise an aggregate
// such as "sum:ID revenue region=EU". Throws when it has none, or none that can be right.
Decimal operand_value(const Directive& citation, const ResultTable& table);

// Works out the formulas of one page, such as: revenue[region=EU] / sum(revenue)
class Calculator {
 public:
  explicit Calculator(Tables& tables) : tables_(tables) {}

  // Reads a formula from the front of `text`, and leaves there the options that follow it. Its
  // columns are those of `result_id`, unless it starts with an id, or a column has one before it.
  Derived work_out(std::string_view& text, std::string result_id = {});
  // The sum of a whole column.
  Derived total(const ResultTable& table, std::size_t column);

 private:
  class Reader;

  // An operand without its name. Each is read once, however many figures use it.
  const std::pair<Decimal, json::Object>& operand(const Directive& citation);

  Tables& tables_;
  std::map<std::string, std::pair<Decimal, json::Object>> operands_;
};

}  // namespace assay::reports
