#pragma once

#include <functional>
#include <map>

#include "query/engine/exact/operations.h"
#include "query/engine/exact/query_tree.h"

namespace assay::engine::exact {

// Runs one of assay's own statements as the query in hand would be run, and gives its rows.
using Fetch = std::function<std::vector<std::vector<std::string>>(std::string sql)>;

// A SELECT, with the types of each operation in it that can go wrong.
class TypedStatement {
 public:
  // What is known of one such operation.
  struct Facts {
    std::size_t mark = 0;
    bool has_groups = false;  // Its SELECT has a GROUP BY that makes no empty group.
    bool is_filter = false;   // It stands in WHERE.
  };

  // Asks the engine to analyse the statement, unless it has no such operation. That reads no rows,
  // apart from a subquery that the analysis needs the value of. With `types_outer_joins`, a table
  // that an outer join may leave unmatched counts as an operation. Throws what the statement would.
  TypedStatement(std::string sql, bool types_outer_joins, const Fetch& fetch);
  TypedStatement(const TypedStatement&) = delete;
  TypedStatement& operator=(const TypedStatement&) = delete;

  const Syntax& root() const { return root_; }
  // Null for a node that is no such operation.
  const Facts* facts(const Syntax& node) const;
  // Empty for one that is never evaluated.
  std::span<const Signature> signatures(const Facts& facts) const;
  // Whether its SELECT groups, and has the same expression elsewhere outside WHERE.
  bool may_be_key(const Facts& facts) const { return !facts.is_filter && uses_.at(facts.mark) > 1; }

 private:
  class Probe;

  std::string sql_;
  Syntax root_;
  std::map<const Syntax*, Facts> facts_;
  std::vector<std::size_t> uses_;
  MarkedTree tree_;
};

// The parts of a table in FROM that go inside a subquery which replaces it, and its name outside.
std::string table_without_alias(const Syntax& table, std::string source);
std::string alias_of(const Syntax& table);

}  // namespace assay::engine::exact
