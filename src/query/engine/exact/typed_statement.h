#pragma once

#include <functional>
#include <map>

#include "base/error.h"
#include "query/engine/exact/operations.h"
#include "query/engine/exact/query_tree.h"

namespace assay::engine::exact {

// Runs one of assay's own statements as the query in hand would be run, and gives its rows.
using Fetch = std::function<std::vector<std::vector<std::string>>(std::string sql)>;

// Starts a subquery that stands for a view or for a table's ALIAS columns. Its author may rely on
// ClickHouse's 0 where there is no value, so only its arithmetic is checked.
inline constexpr std::string_view kDefinitionMark = "/* assay:definition */ ";
// Whether `node` is such a subquery, with its brackets.
bool is_definition(const Syntax& node);

// Whether a statement failed for what it says, and not for its account, a limit on time or an
// outage.
bool is_about_statement(const Error& error);
// Whether a statement failed for a right or a setting that the account lacks.
bool is_about_rights(const Error& error);

// A SELECT, with the types of each operation in it that can go wrong.
class TypedStatement {
 public:
  // What is known of one such operation.
  struct Facts {
    std::size_t mark = 0;
    bool has_groups = false;        // Its SELECT has a GROUP BY that makes no empty group.
    bool is_filter = false;         // It stands in WHERE.
    bool is_in_definition = false;  // It stands under a kDefinitionMark.
  };

  // Asks the engine to analyse the statement, unless it has no such operation and no amounts. That
  // reads no rows, apart from a subquery that the analysis needs the value of. With
  // `types_outer_joins`, a table that an outer join may leave unmatched counts as an operation.
  // Throws what the statement would.
  TypedStatement(std::string sql, bool types_outer_joins, const Fetch& fetch,
                 const AmountColumns& amounts = {});
  TypedStatement(const TypedStatement&) = delete;
  TypedStatement& operator=(const TypedStatement&) = delete;

  const Syntax& root() const { return root_; }
  const MarkedTree& tree() const { return tree_; }
  // Null for a node that is no such operation.
  const Facts* facts(const Syntax& node) const;
  // Empty for one that is never evaluated.
  std::span<const Signature> signatures(const Facts& facts) const;
  // Whether its SELECT groups, and has the same expression elsewhere outside WHERE.
  bool may_be_key(const Facts& facts) const { return !facts.is_filter && uses_.at(facts.mark) > 1; }
  // Whether a rule may make a value Nullable whose analysed type is not.
  bool may_gain_nulls() const { return may_gain_nulls_; }

 private:
  class Probe;

  std::string sql_;
  Syntax root_;
  std::map<const Syntax*, Facts> facts_;
  std::vector<std::size_t> uses_;
  MarkedTree tree_;
  bool may_gain_nulls_ = false;
};

// The parts of a table in FROM that go inside a subquery which replaces it, and its name outside.
std::string table_without_alias(const Syntax& table, std::string source);
std::string alias_of(const Syntax& table);

}  // namespace assay::engine::exact
