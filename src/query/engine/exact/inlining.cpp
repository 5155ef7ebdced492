#include "query/engine/exact/inlining.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/text.h"
#include "query/engine/exact/rewriter.h"
#include "query/engine/exact/table_writer.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using sql::clickhouse::parse_select;
using sql::clickhouse::quote_name;
using Kind = Syntax::Kind;
using Lambdas = std::map<std::string, std::string>;

bool has_node(const Syntax& node, const std::function<bool(const Syntax&)>& is_wanted) {
  return is_wanted(node) || std::ranges::any_of(node.children, [&](const Syntax& child) {
           return has_node(child, is_wanted);
         });
}

bool has_arithmetic(const Syntax& node) {
  return has_node(node, [](const Syntax& each) { return computes_value(operation_of(each)); });
}

// Nothing for a definition in a form that the parser does not know.
std::optional<Syntax> try_parse(std::string_view select) {
  try {
    return parse_select(select);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The name as it is written, for a call in the form name(...). Empty for an operator.
std::string function_name(const Syntax& node) {
  if (node.kind != Kind::kCall || node.text.size() <= node.name.size()) return {};
  const bool is_quoted = node.text.starts_with('`') || node.text.starts_with('"');
  const std::string_view name = node.text.substr(is_quoted ? 1 : 0, node.name.size());
  const bool is_operator =
      !node.children.empty() && node.children[0].text.data() == node.text.data();
  return !is_operator && equals_ignoring_case(name, node.name) ? std::string(name) : "";
}

void add_calls(const Syntax& node, std::set<std::string>& names) {
  if (std::string name = function_name(node); !name.empty()) names.insert(std::move(name));
  // A table function is no SQL function.
  const bool calls_table = node.kind == Kind::kTable && node.children[0].kind == Kind::kCall;
  for (const Syntax& child : calls_table ? node.children[0].children : node.children)
    add_calls(child, names);
}

// The SQL functions that `statement` calls, and those that they call. Each is "SELECT <lambda>".
Lambdas find_lambdas(const Syntax& statement, clickhouse::UserFunctions& functions,
                     const CallContext& context) {
  Lambdas lambdas;
  std::set<std::string> open;
  add_calls(statement, open);
  while (!open.empty()) {
    for (const auto& [name, lambda] : functions.find(std::exchange(open, {}), context)) {
      const std::string& select = lambdas[name] = "SELECT " + lambda;
      if (const std::optional<Syntax> parsed = try_parse(select)) add_calls(*parsed, open);
    }
    std::erase_if(open, [&](const std::string& name) { return lambdas.contains(name); });
  }
  return lambdas;
}

// Whether the body has names of its own, which could be mixed up with a parameter's.
bool binds_names(const Syntax& body) {
  return has_node(body, [](const Syntax& node) {
    return node.kind == Kind::kQuery || node.kind == Kind::kAlias || node.is(Kind::kCall, "lambda");
  });
}

std::string substituted(const Syntax& node, const std::map<std::string, std::string>& arguments) {
  const bool is_bare = node.kind == Kind::kName && node.children.empty();
  const auto found = is_bare ? arguments.find(node.name) : arguments.end();
  if (found != arguments.end()) return "(" + found->second + ")";
  return node.spliced([&](const Syntax& child) { return substituted(child, arguments); });
}

void add_stars(const Syntax& node, std::vector<const Syntax*>& stars) {
  if (node.is(Kind::kCall, "count") || node.kind == Kind::kQuery) return;
  if (node.is(Kind::kOther, "star")) stars.push_back(&node);
  for (const Syntax& child : node.children) add_stars(child, stars);
}

// Whether a subquery cannot stand for a table of `select`. A subquery's ALIAS columns would join
// those of a star, and only a plain * over one table can be told to leave them out.
bool needs_real_table(const Syntax& select, std::span<const Syntax* const> stars) {
  const Syntax& from = *select.clause("from");
  const auto is_plain = [&](const Syntax* star) {
    return star->text == "*" && from.children.size() == 1;
  };
  return select.clause("prewhere") != nullptr || !std::ranges::all_of(stars, is_plain) ||
         std::ranges::any_of(sql::clickhouse::tokenize(from.text),
                             [](const auto& token) { return token.is("NATURAL"); });
}

// Whether `name` is database.table, and the statement has no other table of that last name.
bool is_only_table_so_named(const Syntax& name, const Syntax& statement) {
  return !has_node(statement, [&](const Syntax& node) {
    if (node.kind != Kind::kTable) return false;
    const Syntax& source = node.children[0];
    const bool is_same =
        source.kind == Kind::kName && source.name == name.name &&
        (source.children.empty() || source.children[0].name == name.children[0].name);
    return node.operands().back().name == name.name && (!is_same || node.operands().size() != 1);
  });
}

// What the writers of one statement and of its views share.
struct Sources {
  Definitions& definitions;
  const CallContext& context;
  Lambdas lambdas;
  std::map<sql::TableName, std::optional<std::string>> views;
};

class Inliner final : public TableWriter {
 public:
  Inliner(const Syntax& statement, std::string database, Sources& sources, int depth)
      : TableWriter(std::move(database)), statement_(statement), sources_(sources), depth_(depth) {}

  // A SELECT's list comes before the tables that decide how it is written, hence a second pass.
  std::string sql() {
    std::string written = write(statement_);
    return replaced_.empty() ? written : write(statement_);
  }

  std::string write(const Syntax& node) override {
    if (const auto star = stars_.find(&node); star != stars_.end()) return star->second;
    if (is_column_of_replaced(node))
      return quote_name(node.children[0].name) + "." + quote_name(node.name);
    const auto found = sources_.lambdas.find(function_name(node));
    std::optional<std::string> body =
        found == sources_.lambdas.end() ? std::nullopt : function_body(node, found->second);
    return body ? std::move(*body) : TableWriter::write(node);
  }

 private:
  // Such as database.view.column. The subquery that replaces the view is in no database.
  bool is_column_of_replaced(const Syntax& node) const {
    if (node.kind != Kind::kName || node.children.empty()) return false;
    const Syntax& table = node.children[0];
    return !table.children.empty() && replaced_.contains({table.children[0].name, table.name}) &&
           is_only_table_so_named(table, statement_);
  }

  std::optional<std::string> replace(const Read& read) override {
    if (read.is_call()) return std::nullopt;
    const auto table = sources_.definitions.table(read.name, sources_.context);
    std::optional<std::string> select;
    if (!table->is_view()) {
      select = with_alias_columns(read, *table);
    } else if (read.table == nullptr || read.table->clause("sample") == nullptr) {
      if (!sources_.views.contains(read.name)) sources_.views[read.name] = view_select(read.name);
      select = sources_.views[read.name];
    }
    if (!select) return std::nullopt;
    replaced_.insert(read.name);
    return within_size(read.replaced_by(std::string(kDefinitionMark) + *select));
  }

  std::optional<std::string> view_select(const sql::TableName& view) {
    if (depth_ == kMostNestedViews) return std::nullopt;
    const auto select = sources_.definitions.select_for(view, sources_.context);
    const std::optional<Syntax> parsed = select ? try_parse(*select) : std::nullopt;
    if (!parsed) return std::nullopt;
    std::string written = Inliner(*parsed, view.database, sources_, depth_ + 1).sql();
    if (written == parsed->text && !has_arithmetic(*parsed)) return std::nullopt;
    return written;
  }

  // A subquery around a Distributed table would bring all its rows to one server.
  std::optional<std::string> with_alias_columns(const Read& read, const Definitions::Table& table) {
    const auto is_named = [this](const Definitions::Column& column) {
      return column.kind == "ALIAS" && has_node(statement_, [&](const Syntax& node) {
               return node.is(Kind::kName, column.name);
             });
    };
    if (read.table == nullptr || table.engine == "Distributed" ||
        std::ranges::none_of(table.columns, is_named))
      return std::nullopt;
    std::vector<const Syntax*> stars;
    add_stars(*read.select, stars);
    if (needs_real_table(*read.select, stars)) return std::nullopt;
    std::vector<std::string> added;
    std::string select = "SELECT *";
    bool computes = false;
    for (const auto& [name, type, kind, expression] : table.columns) {
      select += ", ";
      const std::string alone = "SELECT " + expression;
      if (const auto parsed = kind == "ALIAS" ? try_parse(alone) : std::nullopt) {
        computes = computes || has_arithmetic(*parsed);
        select += fmt::format("CAST({}, {}) AS ", expression, sql::clickhouse::quote_string(type));
      }
      select += added.emplace_back(quote_name(name));
    }
    if (!computes) return std::nullopt;
    for (const Syntax* star : stars) stars_[star] = "* EXCEPT (" + join(added, ", ") + ")";
    return select + " FROM " + table_without_alias(*read.table, std::string(read.source.text));
  }

  // The server too puts a function's body in place of its call.
  std::optional<std::string> function_body(const Syntax& call, const std::string& definition) {
    const std::optional<Syntax> parsed = try_parse(definition);
    if (!parsed || open_functions_.contains(definition)) return std::nullopt;
    const Syntax& lambda = parsed->children.at(0).children.at(0).children.at(0).unbracketed();
    if (!lambda.is(Kind::kCall, "lambda") || binds_names(lambda.children.back()))
      return std::nullopt;
    const Syntax& head = lambda.children.front();
    const std::span<const Syntax> parameters =
        head.kind == Kind::kName ? std::span(&head, 1) : head.operands();
    if (parameters.size() != call.children.size()) return std::nullopt;
    std::map<std::string, std::string> arguments;
    for (std::size_t at = 0; at < parameters.size(); ++at)
      arguments[parameters[at].name] = write(call.children[at]);

    open_functions_.insert(definition);
    const std::string body = "SELECT " + write(lambda.children.back());
    open_functions_.erase(definition);
    const Syntax whole = parse_select(body);
    const Syntax& value = whole.children.at(0).children.at(0).children.at(0);
    return within_size(" (" + substituted(value, arguments) + ") ");
  }

  const Syntax& statement_;
  Sources& sources_;
  int depth_;
  std::set<std::string> open_functions_;
  std::set<sql::TableName> replaced_;
  std::map<const Syntax*, std::string> stars_;  // Each * over a replaced table, as it is written.
};

}  // namespace

std::optional<std::string> inline_definitions(const std::string& sql, const std::string& database,
                                              Definitions& definitions,
                                              clickhouse::UserFunctions& functions,
                                              const CallContext& context) {
  const Syntax statement = parse_select(sql);
  Sources sources{definitions, context, find_lambdas(statement, functions, context)};
  std::string written = Inliner(statement, database, sources, 0).sql();
  if (written == statement.text) return std::nullopt;
  return written;
}

}  // namespace assay::engine::exact
