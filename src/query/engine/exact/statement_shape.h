#pragma once

#include <string>
#include <vector>

#include "query/engine/exact/typed_statement.h"

namespace assay::engine::exact {

// A statement in which some whole numbers have stand-ins, so that one analysis serves all the
// statements that differ only in those numbers.
//
// A stand-in is the largest number of as many bits, so it has the number's type and needs every
// check that the number does. A number gets one only where its value cannot decide a type, a
// column's name or a GROUP BY key: on the right of +, - or *, or of a comparison in WHERE.
class StatementShape {
 public:
  explicit StatementShape(const Syntax& statement);

  bool has_stand_ins() const { return !numbers_.empty(); }
  const std::string& sql() const { return sql_; }

  // Puts the statement's own numbers into a rewriting of sql().
  std::string with_numbers(std::string_view rewritten) const;

  // Whether a stand-in is part of a constant, whose value can decide a type. A rewriting of
  // `analysed` then serves no other statement.
  static bool has_constant_stand_in(const TypedStatement& analysed);

 private:
  std::string write_query(const Syntax& node, bool is_branch);
  std::string write_select(const Syntax& select, bool is_branch);
  std::string write_expression(const Syntax& node, bool is_condition);
  std::string stand_in(std::string_view digits);

  std::vector<std::string_view> numbers_;  // They point into the statement.
  std::string sql_;
};

}  // namespace assay::engine::exact
