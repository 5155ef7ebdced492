#pragma once

#include <map>
#include <string>
#include <vector>

#include "features/catalog/flow/relation.h"
#include "features/catalog/flow/tokens.h"

namespace assay::catalog::flow {

// The names that one SELECT, or one WITH clause, brings in. Keys are in lower case.
struct Scope {
  struct Input {
    std::string alias;
    Relation relation;
  };

  const Relation* common_table(const std::string& name) const;
  const Input* input(std::string_view alias) const;
  // The origins of a column that some input is known to have.
  std::optional<Origins> known_column(const std::string& name) const;
  // The origins that a column would have in the inputs whose columns are not all known.
  std::optional<Origins> possible_column(const std::string& name) const;
  // All the inputs' columns, as * gives them.
  Relation star() const;

  Scope* outer = nullptr;
  std::map<std::string, Relation> common_tables;
  std::vector<Input> inputs;
  std::vector<std::string> joined_columns;  // By USING.
  // Aliases and named windows, with the origins of those that have been followed.
  std::map<std::string, Tokens> definitions;
  std::map<std::string, Origins> followed;
  std::set<std::string> following;
};

}  // namespace assay::catalog::flow
