#pragma once

#include <map>
#include <span>

#include "query/engine/exact/signature.h"
#include "query/engine/exact/unit_tracer.h"

namespace assay::engine::exact {

// ClickHouse's analysed tree has types and no positions. The next two functions put a number on an
// expression or a table, in a form that the analysis keeps and that changes no type. Further
// numbers are for the expression's first argument, that one's first argument, and so on.
std::string mark_expression(std::span<const std::size_t> numbers, std::string_view expression);
std::string mark_table(std::size_t number, std::string_view table);

struct MarkedTree {
  // A mark has several when it stands in a lambda or an alias that is used with several types.
  std::map<std::size_t, std::vector<Signature>> signatures;
  bool hides_subqueries =
      false;  // The tree shows nothing of a subquery that gives an array or a tuple.

  // The fields below are read only for a statement that may have amounts.
  std::vector<std::optional<Amount>> result_amounts;  // Of each column.
  std::vector<std::optional<UnitOrigin>> result_units;
  bool has_float_decimal_variant = false;
  bool seeks_float_among_decimals = false;  // With IN, which cuts the float to a decimal.
};

// Reads the lines of EXPLAIN QUERY TREE.
MarkedTree read_query_tree(std::span<const std::vector<std::string>> rows,
                           const AmountColumns& amounts = {});

}  // namespace assay::engine::exact
