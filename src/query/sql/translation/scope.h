#pragma once

#include <set>

#include "query/sql/translation/aggregates.h"
#include "query/sql/translation/pruning.h"
#include "query/sql/translation/tree.h"

namespace assay::sql::translation {

// A column that a name can mean.
struct Field {
  std::string table;
  std::string name;
  Value value;
};

// A translated query. The value of each column is its alias in `sql`.
struct Relation {
  std::string sql;
  std::vector<Field> columns;
};

// What the parts of one statement share.
class Context {
 public:
  // Every alias in a translation is new, since ClickHouse's are seen throughout a query.
  std::string new_alias() { return fmt::format("{}{}", kAliasPrefix, ++alias_count_); }
  // The item of a SELECT's list that has the newest alias may be left out if nothing reads it.
  void make_optional(const std::string& item) { optional_items_[alias_count_] = ", " + item; }
  // Makes `sql` a WITH query of the whole statement, and gives its name.
  std::string hoist(const std::string& sql);
  // The whole statement, of which `query` is the outermost part.
  std::string statement(const std::string& query) const {
    return without_unread(with_clause_ + query, optional_items_);
  }

  std::span<const Table> tables;
  std::span<const std::optional<std::string>> parameters;
  Locale locale;
  // The WITH queries in sight, innermost last. The SQL of each is its hoisted name.
  std::vector<std::pair<std::string, Relation>> common_tables;
  std::set<std::string> output_names;  // Given with AS, anywhere in the statement.
  int kept_fractions = 0;              // The quotients of integers that no cast makes whole.

 private:
  std::size_t alias_count_ = 0;
  std::string with_clause_;
  std::map<std::size_t, std::string> optional_items_;
};

// Finds a dotted name in the queries around a subquery.
using OuterLookup = std::function<std::optional<Value>(std::span<const std::string>)>;

// The columns of a FROM clause.
struct Columns {
  // Null when there is none of that name. Throws for one that is ambiguous.
  const Field* find(std::span<const std::string> name) const;

  std::vector<Field> qualified;  // As table.column finds them.
  std::vector<Field> visible;    // As * lists them, with the columns of USING merged.
};

// What the names in one SELECT mean.
struct Scope {
  struct Key {
    std::string fingerprint;
    Value value;  // Of the group.
    std::string alias;
  };

  Columns columns;
  OuterLookup outer;
  bool is_correlated = false;
  Node windows;  // Its WINDOW clause.

  std::vector<Key> keys;  // Of its GROUP BY.
  Aggregator aggregator;  // Empty unless it has groups.
  // The first column that is neither grouped nor aggregated. It is reported last, since it may be
  // the argument of an aggregate that has no translation.
  std::string ungrouped;
};

// For a dotted name that no query has.
[[noreturn]] void unknown_column(std::span<const std::string> name, const Scope& scope,
                                 const Context& context);

// Equal for two expressions that PostgreSQL takes for the same.
std::string fingerprint(Node node, const Columns& columns);

// What PostgreSQL calls a result's column that has no AS.
std::string default_name(Node expression);

}  // namespace assay::sql::translation
