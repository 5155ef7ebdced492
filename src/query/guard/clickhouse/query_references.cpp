#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "query/guard/clickhouse/functions.h"
#include "query/guard/clickhouse/references.h"
#include "query/guard/clickhouse/refusals.h"

namespace assay::guard::clickhouse {
namespace {

using sql::TableName;

sql::TableName table_of(const std::vector<std::string>& parts) {
  return parts.size() == 1 ? TableName{"", parts[0]} : TableName{parts.at(0), parts.at(1)};
}

// A column's default is an expression, which would run unseen from inside a structure string.
bool declares_expression(std::string_view structure) {
  const auto tokens = sql::clickhouse::tokenize(structure);
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (!tokens[at - 1].is(",") &&
        tokens[at].is_any({"DEFAULT", "ALIAS", "MATERIALIZED", "EPHEMERAL", "TTL"})) {
      return true;
    }
  }
  return false;
}

class Walker {
 public:
  Walker(const Probe& probe, std::span<const std::string> further_table_functions,
         ReferencedObjects& referenced)
      : probe_(probe), further_table_functions_(further_table_functions), referenced_(referenced) {}

  void statement(const Node& node) {
    const bool is_explain = node.type == "Explain";
    if (!is_explain && !is_one_of(node.type, {"SelectWithUnionQuery", "DescribeQuery"})) {
      throw write_refusal(node.type);
    }
    for (const Node& child : node.children) {
      if (child.type == "Identifier") throw format_refusal();
      const bool holds_options = is_explain && child.type == "Set" &&
                                 &child == node.children.data() && node.children.size() > 1;
      if (holds_options) continue;
      if (is_explain && child.type != "Set") {
        statement(child);
      } else {
        visit(child);
      }
    }
  }

 private:
  // For each name of a common table expression in scope, whether it surely hides a table.
  using CommonTables = std::map<std::string, bool>;

  void visit(const Node& node) {
    if (node.type == "Set") throw settings_refusal();
    if (!node.alias.empty()) referenced_.aliases.insert(probe_.original(node.alias));
    if (node.type == "SelectQuery") {
      select(node);
      return;
    }
    if (node.type == "TableIdentifier") table(node);
    if (node.type == "Function") function(node);

    const bool is_statement = node.type.ends_with("Query") || node.type == "Explain";
    if (is_statement && !is_one_of(node.type, {"SelectWithUnionQuery", "SelectIntersectExceptQuery",
                                               "TablesInSelectQuery"})) {
      throw write_refusal(node.type);
    }
    for (const Node& child : node.children) {
      if (node.type == "TableExpression" && child.type == "Function") {
        table_function(child);
      } else {
        visit(child);
      }
    }
  }

  void select(const Node& node) {
    note_with_names(node);
    const CommonTables outer = common_tables_;
    // ClickHouse also resolves a name to a later entry, to its own, or to an earlier UNION
    // branch's.
    for (const Node& clause : node.children) {
      for (const Node& entry : clause.children) {
        if (const auto name = probe_.marked_name(entry.alias)) common_tables_.emplace(*name, false);
      }
    }
    for (const Node& clause : node.children) {
      if (&clause != node.children.data() || !clause.contains_type("WithElement") ||
          clause.type != "ExpressionList") {
        visit(clause);
        continue;
      }
      std::optional<std::string> marked;
      for (const Node& entry : clause.children) {
        visit(entry);
        if (marked && entry.type == "WithElement") common_tables_[*marked] = true;
        marked = probe_.marked_name(entry.alias);
      }
    }
    common_tables_ = outer;
  }

  // The tree does not say which clause is which. Only a WITH comes before the list of columns.
  void note_with_names(const Node& query) {
    if (query.children.size() < 2 || query.children[1].type != "ExpressionList") return;
    for (const Node& entry : query.children[0].children) {
      if (!entry.alias.empty()) referenced_.with_names.insert(probe_.original(entry.alias));
    }
  }

  std::vector<std::string> parts_of(const Node& identifier) const {
    std::vector<std::string> parts = split(identifier.detail, '.');
    for (std::string& part : parts) part = probe_.original(part);
    return parts;
  }

  std::optional<std::string> string_of(const Node& node) const {
    if (node.type != "Literal" || !node.detail.starts_with('\'')) return std::nullopt;
    return probe_.original(std::string_view(node.detail).substr(1, node.detail.size() - 2));
  }

  void table(const Node& node) {
    const std::vector<std::string> parts = parts_of(node);
    if (parts.size() > 2) throw Error(ErrorCode::kInvalidSql, "A table is named database.table.");
    const auto common = parts.size() == 1 ? common_tables_.find(parts[0]) : common_tables_.end();
    if (common == common_tables_.end()) {
      referenced_.tables.insert(table_of(parts));
    } else if (!common->second) {
      referenced_.possible_tables.insert(table_of(parts));
    }
  }

  void use_function(const std::string& name) {
    if (reaches_outside(name)) {
      throw Error(
          ErrorCode::kNotAllowed,
          fmt::format("The function {} reaches outside the served tables.", abbreviate(name)),
          "Remove it. If a column has this name, write it as table.column.");
    }
    referenced_.functions.insert(name);
  }

  // A function passed by name gets arguments that the guard cannot see.
  void applied(const Node& node) {
    if (node.type != "Identifier") return;
    const std::string name = probe_.original(node.detail);
    if (reaches_outside(name)) use_function(name);
    referenced_.possible_functions.insert(name);
    if (names_table_first(name)) throw unnamed_table(name);
  }

  static Error unnamed_table(const std::string& function) {
    return {ErrorCode::kNotAllowed, fmt::format("{} must name its source in plain text.", function),
            "Write the first argument as 'database.name'."};
  }

  void function(const Node& node) {
    const std::string name = probe_.original(node.detail);
    const auto arguments = node.arguments();
    if (node.detail == Probe::kApplied) {
      // The first is its witness.
      for (std::size_t at = 1; at < arguments.size(); ++at) applied(arguments[at]);
      return;
    }
    use_function(name);
    if (arguments.size() > 1 && may_take_function(name)) applied(arguments[0]);
    if (names_table_first(name)) {
      // An identifier could be the alias of any string.
      const auto source = arguments.empty() ? std::nullopt : string_of(arguments[0]);
      if (!source || source->empty() || source->find_first_of("`\"") != std::string::npos)
        throw unnamed_table(name);
      referenced_.tables.insert(table_of(split(*source, '.')));
    }
    if (arguments.size() > 1 && is_membership_test(name)) member_of(arguments[1]);
  }

  void member_of(const Node& set) {
    if (set.type == "Function" && is_one_of(set.detail, {"tuple", "array"}) &&
        set.arguments().size() == 1) {
      member_of(set.arguments()[0]);
    }
    if (set.type != "Identifier") return;
    const std::vector<std::string> parts = parts_of(set);
    const auto common = parts.size() == 1 ? common_tables_.find(parts[0]) : common_tables_.end();
    if (common == common_tables_.end() || !common->second)
      referenced_.possible_tables.insert(table_of(parts));
  }

  void table_function(const Node& node) {
    const std::string name = probe_.original(node.detail);
    if (!is_self_contained_table_function(name) && !contains(further_table_functions_, name)) {
      throw Error(ErrorCode::kNotAllowed,
                  fmt::format("The table function {} is not allowed.", abbreviate(name)),
                  std::string(kTableFunctionHint));
    }
    referenced_.functions.insert(name);
    if (!is_self_contained_table_function(name)) referenced_.further_table_functions.insert(name);
    check_structure(to_lower(name), node.arguments());
    // A view's query may be resolved apart from the query around it.
    const CommonTables outer = common_tables_;
    for (auto& [common, is_sure] : common_tables_) is_sure = false;
    for (const Node& child : node.children) visit(child);
    common_tables_ = outer;
  }

  void check_structure(const std::string& function, std::span<const Node> arguments) const {
    if (!is_one_of(function, {"values", "null", "generaterandom"}) || arguments.empty()) return;
    const Node& structure = arguments.front();
    const auto text = string_of(structure);
    const bool is_row =
        function == "values" && (structure.type == "Literal" || structure.detail == "tuple");
    if (text ? declares_expression(*text) : !is_row) {
      throw Error(
          ErrorCode::kNotAllowed,
          fmt::format("The structure of {}() must be a plain string of names and types.", function),
          "Write it like 'id UInt32, name String'.");
    }
  }

  const Probe& probe_;
  std::span<const std::string> further_table_functions_;
  ReferencedObjects& referenced_;
  CommonTables common_tables_;
};

}  // namespace

void walk_query(const Node& root, const Probe& probe,
                std::span<const std::string> further_table_functions,
                ReferencedObjects& referenced) {
  Walker(probe, further_table_functions, referenced).statement(root);
}

}  // namespace assay::guard::clickhouse
