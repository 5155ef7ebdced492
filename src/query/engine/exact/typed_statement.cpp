#include "query/engine/exact/typed_statement.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "query/engine/exact/lost_values.h"
#include "query/engine/exact/rewriter.h"
#include "query/engine/scan_meter.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;

// Only the first pass, which resolves names and types and rearranges nothing.
constexpr std::string_view kAnalyse = "EXPLAIN QUERY TREE passes = 1 ";

std::set<const Syntax*> unmatched_tables(const Syntax& from) {
  std::set<const Syntax*> tables;
  std::vector<const Syntax*> earlier;
  for (const Syntax& table : from.children) {
    if (table.kind != Kind::kTable) continue;
    if (is_one_of(table.name, {"left", "full"})) tables.insert(&table);
    if (is_one_of(table.name, {"right", "full"})) tables.insert(earlier.begin(), earlier.end());
    earlier.push_back(&table);
  }
  return tables;
}

bool gives_rows_to(const Syntax& parent, const Syntax& child) {
  if (parent.kind != Kind::kCall)
    return contains(std::array{Kind::kTable, Kind::kQuery, Kind::kCommonTable}, parent.kind);
  const bool is_set = is_one_of(parent.name, {"in", "notin", "globalin", "globalnotin"});
  return (is_set && &child != parent.children.data()) ||
         is_one_of(parent.name, {"exists", "any", "all", "some", "view"});
}

// The sums inside a + b + c + ..., when a mark on each would make the tree too deep for ClickHouse.
std::vector<const Syntax*> long_chain(const Syntax& node) {
  constexpr std::size_t kLong = 12;
  const auto adds = [](const Syntax& each) { return operation_of(each) == Operation::kAddition; };
  std::vector<const Syntax*> links;
  for (const Syntax* link = &node; adds(*link) && adds(link->children[0]);)
    links.push_back(link = link->children.data());
  if (links.size() < kLong) links.clear();
  return links;
}

}  // namespace

bool is_definition(const Syntax& node) {
  return node.kind == Kind::kBrackets && node.text.substr(1).starts_with(kDefinitionMark);
}

bool is_about_rights(const Error& error) {
  return error.code() == ErrorCode::kNotAllowed || error.code() == ErrorCode::kNotReadOnly;
}

bool is_about_statement(const Error& error) {
  if (is_scan_stop(error)) return false;
  return contains(std::array{ErrorCode::kQueryFailed, ErrorCode::kInvalidSql, ErrorCode::kNotFound,
                             ErrorCode::kTooLarge},
                  error.code());
}

// Writes the statement with a mark on each operation, and notes them in the statement.
//
// Analysis runs each scalar subquery, so the quick probe gives them no rows. The thorough one is
// for a statement that needs their values, or whose GROUP BY qualifies names as its SELECT does
// not.
class TypedStatement::Probe {
 public:
  Probe(TypedStatement& statement, bool types_outer_joins, bool has_amounts, bool is_thorough)
      : statement_(statement),
        types_outer_joins_(types_outer_joins),
        has_amounts_(has_amounts),
        is_thorough_(is_thorough) {
    statement_.facts_.clear();
    statement_.uses_.clear();
  }

  std::string sql() { return write(statement_.root_, {}, true); }

 private:
  struct Place {
    const Syntax* select = nullptr;
    bool is_filter = false;
    bool is_in_definition = false;
  };

  std::string write(const Syntax& node, Place place, bool is_rows) {
    if (node.kind == Kind::kSelect) place = {&node, false, place.is_in_definition};
    if (is_definition(node)) place.is_in_definition = true;
    if (node.kind == Kind::kClause && is_one_of(node.name, {"where", "prewhere"}))
      place.is_filter = true;
    // Its argument must be rewritten alike wherever it stands.
    if (multiplies_rows(node)) place.is_filter = false;
    if (types_outer_joins_ && !place.is_in_definition && node.is(Kind::kClause, "from"))
      tables_.merge(unmatched_tables(node));
    const auto write_child = [&](const Syntax& child) {
      const bool only_brackets = node.kind == Kind::kBrackets && node.children.size() == 1;
      return write(child, place, only_brackets ? is_rows : gives_rows_to(node, child));
    };
    // The tree does not show inside view().
    if (node.is(Kind::kCall, "view") && node.children.size() == 1)
      return write_child(node.children[0]);
    if (tables_.contains(&node)) {
      const std::string table = table_without_alias(node, write_child(node.children[0]));
      return mark_table(note(node, std::to_string(statement_.uses_.size()), place), table) +
             alias_of(node);
    }
    if (node.is_subquery() && !is_rows) return scalar(node.spliced(write_child));
    if (marked_above_.contains(&node) || !can_go_wrong(node, place))
      return node.spliced(write_child);
    std::vector<std::size_t> marks = {note(node, key_of(node, place), place)};
    for (const Syntax* link : long_chain(node)) {
      marked_above_.insert(link);
      marks.push_back(note(*link, key_of(*link, place), place));
    }
    return mark_expression(marks, node.spliced(write_child));
  }

  std::string scalar(const std::string& subquery) const {
    if (!is_thorough_) return fmt::format("(SELECT * FROM {} LIMIT 0)", subquery);
    return within_size(
        fmt::format("(tupleElement(tuple({0}, 1 IN (SELECT 1 FROM {0})), 1))", subquery));
  }

  static bool has_groups(const Place& place) {
    return place.select != nullptr && place.select->clause("group") != nullptr;
  }

  bool can_go_wrong(const Syntax& node, const Place& place) const {
    const Operation operation = operation_of(node);
    if (has_groups(place) && is_min_or_max(node)) return true;
    if (place.is_in_definition) return computes_value(operation);
    if (may_lose_values(node) || (has_amounts_ && node.is(Kind::kCall, "round"))) return true;
    return operation == Operation::kSelection ? may_have_no_rows(node, has_groups(place))
                                              : operation != Operation::kNone;
  }

  // Equal expressions get one mark, or the analysis would not know a GROUP BY key again.
  std::string key_of(const Syntax& node, const Place& place) const {
    const Syntax* from = place.select == nullptr ? nullptr : place.select->clause("from");
    const bool has_join = from != nullptr && from->children.size() > 1;
    return fmt::format("{} {}", static_cast<const void*>(place.select),
                       node.canonical(has_join && !is_thorough_));
  }

  std::size_t note(const Syntax& node, std::string key, const Place& place) {
    const auto [entry, is_new] = marks_.try_emplace(std::move(key), statement_.uses_.size());
    if (is_new) statement_.uses_.push_back(0);
    const bool groups = has_groups(place) ||
                        (place.select != nullptr && place.select->clause("subtotals") != nullptr);
    if (groups && !place.is_filter) ++statement_.uses_[entry->second];
    statement_.facts_[&node] = {entry->second, has_groups(place), place.is_filter,
                                place.is_in_definition};
    if (is_missing_without_rows(operation_of(node))) statement_.may_gain_nulls_ = true;
    return entry->second;
  }

  TypedStatement& statement_;
  bool types_outer_joins_;
  bool has_amounts_;
  bool is_thorough_;
  std::set<const Syntax*> tables_;
  std::set<const Syntax*> marked_above_;
  std::map<std::string, std::size_t> marks_;
};

TypedStatement::TypedStatement(std::string sql, bool types_outer_joins, const Fetch& fetch,
                               const AmountColumns& amounts)
    : sql_(std::move(sql)), root_(sql::clickhouse::parse_select(sql_)) {
  for (const bool is_thorough : {false, true}) {
    const std::string probe =
        Probe(*this, types_outer_joins, amounts != nullptr, is_thorough).sql();
    if (facts_.empty() && !amounts) return;
    try {
      tree_ = read_query_tree(fetch(std::string(kAnalyse) + probe), amounts);
      if (is_thorough || !tree_.hides_subqueries || facts_.empty()) return;
    } catch (const Error& error) {
      if (!is_about_statement(error)) throw;
      if (facts_.empty()) return;
    }
  }
  // The caller should hear of their own text, not of the probe.
  fetch(std::string(kAnalyse) + sql_);
  throw Error(ErrorCode::kQueryFailed,
              "assay cannot tell the types in this statement, so cannot check its values.",
              "Give each GROUP BY expression an alias and group by that. Name tables by their "
              "aliases, and move a correlated subquery into a JOIN.");
}

const TypedStatement::Facts* TypedStatement::facts(const Syntax& node) const {
  const auto found = facts_.find(&node);
  return found == facts_.end() ? nullptr : &found->second;
}

std::span<const Signature> TypedStatement::signatures(const Facts& facts) const {
  const auto found = tree_.signatures.find(facts.mark);
  return found == tree_.signatures.end() ? std::span<const Signature>() : found->second;
}

std::string table_without_alias(const Syntax& table, std::string source) {
  for (const Syntax& part : table.children) {
    if (part.kind == Kind::kClause) source.append(" ").append(part.text);
  }
  return source;
}

std::string alias_of(const Syntax& table) {
  const Syntax& last = table.operands().back();
  if (last.kind == Kind::kAlias) return fmt::format(" {} ", last.text);
  return last.kind == Kind::kName ? " AS " + sql::clickhouse::quote_name(last.name) + " " : "";
}

}  // namespace assay::engine::exact
