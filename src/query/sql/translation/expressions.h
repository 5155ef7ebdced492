#pragma once

#include "query/sql/translation/scope.h"
#include "query/sql/translation/windows.h"

namespace assay::sql::translation {

// Translates the expressions of one SELECT. Any node that is not named here is refused.
class Expressions {
 public:
  // Over the SELECT's rows, or over its groups.
  enum class Over : std::uint8_t { kRows, kGroups };

  Expressions(Context& context, Scope& scope, Over over)
      : context_(context), locale_(context.locale), scope_(scope), over_(over) {}

  Value value(Node node) const;
  // Translates a whole column of the result, where a constant too can be a key of the groups.
  Value target(Node node) const;
  // A column of the FROM clause.
  Value value(const Field& field) const;
  // For WHERE, ON and their like, where NULL counts as false.
  std::string filter(Node node) const;
  // As filter(), for a WHERE, whose comparisons may name a column of the query around it.
  std::string where(Node node) const;
  // `value` is that of the SortBy's expression.
  static Ordering ordering(Node sort_by, const Value& value);

  Context& context() const { return context_; }
  // For a subquery of these expressions.
  OuterLookup lookup() const;

 private:
  const Scope::Key* key_of(Node node) const;
  Value compute(Node node) const;
  // A translator for the inside of an expression that may make a value of NULL.
  Expressions inner() const { return {context_, scope_, over_}; }
  std::vector<Value> values(Node list) const;
  std::string truth(Node node) const;

  Value column(Node body) const;
  Value constant(Node body) const;
  Value parameter(Node body) const;
  Value clock(Node body) const;
  Value type_cast(Node body) const;
  Value logic(Node body) const;
  Value test(std::string_view kind, Node body) const;
  Value operation(Node body) const;
  Value plain_operation(const std::string& sign, Node body) const;
  Value quantified(const std::string& sign, Node body) const;
  std::vector<Value> array_items(Node array) const;
  Value choice(Node body) const;
  Value first_fit(std::string_view kind, Node body) const;
  Value call(Node body) const;
  AggregateCall read_call(Node body) const;
  Window window(Node definition) const;
  Value grouping(Node body) const;

  Context& context_;
  const Locale& locale_;
  Scope& scope_;
  Over over_;
  bool is_filter_ = false;
  // ClickHouse joins a subquery by the outer columns, and so finds no rows where one is NULL.
  bool may_correlate_ = false;
};

// Whether an expression, or a list of them, aggregates the rows of its own SELECT.
bool has_aggregate(Node node);

}  // namespace assay::sql::translation
