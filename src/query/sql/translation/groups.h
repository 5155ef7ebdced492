#pragma once

#include "query/sql/translation/expressions.h"

namespace assay::sql::translation {

// A column of a SELECT's result: an expression, or a field that * stands for.
struct Target {
  Value value(const Expressions& expressions) const {
    return expression ? expressions.target(expression) : expressions.value(field);
  }

  std::string name;
  Node expression;
  Field field;
};

// The place of the target that `node` means, if it is a number or a bare name.
std::optional<std::size_t> target_named(Node node, std::span<const Target> targets);

// The subquery that gives a SELECT's groups: a column for each key, and one for each aggregate.
class Groups {
 public:
  // Gives `scope` its keys and its aggregator. `clause` is the GROUP BY, if any.
  Groups(Node clause, std::span<const Target> targets, Context& context, Scope& scope);
  Groups(const Groups&) = delete;
  Groups& operator=(const Groups&) = delete;

  // The subquery with its alias, once every aggregate is known. `rows` is the FROM and WHERE.
  std::string sql(std::string_view rows) const;

 private:
  using Set = std::set<std::string>;  // Of the keys' aliases.

  std::string key(Node node);
  Set keys_of(Node node);
  std::vector<Set> sets_of(Node node);
  std::string column(const std::string& sql);

  std::span<const Target> targets_;
  Context& context_;
  Scope& scope_;
  std::string alias_;
  std::vector<std::pair<std::string, std::string>> columns_;  // SQL and alias.
  std::vector<Set> sets_{1};
};

}  // namespace assay::sql::translation
