#include "query/engine/exact/inlining.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "query/engine/exact/rewriter.h"
#include "query/engine/exact/sql_functions.h"
#include "query/engine/exact/syntax_search.h"
#include "query/engine/exact/table_writer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using sql::clickhouse::parse_select;
using sql::clickhouse::quote_name;
using Kind = Syntax::Kind;

std::span<const Syntax> parameters_of(const Syntax& lambda) {
  const Syntax& head = lambda.children.front();
  return head.kind == Kind::kName ? std::span(&head, 1) : head.operands();
}

// Whether the body has names of its own that could be mixed up with a parameter or an argument.
bool binds_names(const Syntax& lambda, const Syntax& call) {
  const auto clashes = [&](const Syntax& bound) {
    return has_name(lambda.children.front(), bound.name) || has_name(call, bound.name);
  };
  return has_node(lambda.children.back(), [&](const Syntax& node) {
    return node.kind == Kind::kQuery || node.kind == Kind::kAlias ||
           (node.is(Kind::kCall, "lambda") && std::ranges::any_of(parameters_of(node), clashes));
  });
}

// Of "SELECT <value>".
const Syntax& lone_value(const Syntax& query) {
  return query.children.at(0).children.at(0).children.at(0).unbracketed();
}

std::string substituted(const Syntax& node, const std::map<std::string, std::string>& arguments) {
  const bool is_bare = node.kind == Kind::kName && node.children.empty();
  const auto found = is_bare ? arguments.find(node.name) : arguments.end();
  if (found != arguments.end()) return "(" + found->second + ")";
  return node.spliced([&](const Syntax& child) { return substituted(child, arguments); });
}

// Whether a subquery cannot stand for a table of `select`. A subquery's ALIAS columns would join
// those of a star, and only a plain * over one table can be told to leave them out.
bool needs_real_table(const Syntax& select, std::span<const Syntax* const> stars) {
  const Syntax& from = *select.clause("from");
  const auto is_plain = [&](const Syntax* star) {
    return star->text == "*" && from.children.size() == 1;
  };
  return select.clause("prewhere") != nullptr || !std::ranges::all_of(stars, is_plain) ||
         has_keyword(from, "NATURAL");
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
  // By name, and by the text of the call if the view has parameters.
  std::map<std::pair<sql::TableName, std::string>, std::optional<std::string>> views;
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
    if (const Syntax* passed = passed_function(node);
        passed != nullptr && sources_.lambdas.contains(passed->name)) {
      return node.spliced([&](const Syntax& child) {
        return &child == passed ? whole_lambda(child) : write(child);
      });
    }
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
    const std::string call(read.is_call() ? read.source.text : "");
    if (read.is_call() && !has_named_arguments(call)) return std::nullopt;
    const auto table = sources_.definitions.table(read.name, sources_.context);
    std::optional<std::string> select;
    if (!table->is_view()) {
      select = with_alias_columns(read, *table);
    } else if (read.table == nullptr || read.table->clause("sample") == nullptr) {
      const std::pair key(read.name, call);
      if (!sources_.views.contains(key)) sources_.views[key] = view_select(read.name, call);
      select = sources_.views[key];
    }
    if (!select) return std::nullopt;
    replaced_.insert(read.name);
    return within_size(read.replaced_by(std::string(kDefinitionMark) + *select));
  }

  // `call` is empty for a view without parameters.
  std::optional<std::string> view_select(const sql::TableName& view, const std::string& call) {
    Definitions& definitions = sources_.definitions;
    return written_out(call.empty() ? definitions.select_for(view, sources_.context)
                                    : definitions.select_for_call(view, call, sources_.context),
                       view);
  }

  // Nothing if neither the view's SELECT nor any definition that it uses needs a check.
  std::optional<std::string> written_out(const std::optional<std::string>& select,
                                         const sql::TableName& view) {
    const std::optional<Syntax> parsed = select ? try_parse(*select) : std::nullopt;
    if (!parsed || depth_ == kMostNestedViews) return std::nullopt;
    std::string written = Inliner(*parsed, view.database, sources_, depth_ + 1).sql();
    if (written == parsed->text && !needs_types(*parsed)) return std::nullopt;
    return written;
  }

  // A subquery around a Distributed table would bring all its rows to one server.
  std::optional<std::string> with_alias_columns(const Read& read, const Definitions::Table& table) {
    const auto is_named = [this](const Definitions::Column& column) {
      return column.kind == "ALIAS" && has_name(statement_, column.name);
    };
    if (read.table == nullptr || table.engine == "Distributed" ||
        std::ranges::none_of(table.columns, is_named))
      return std::nullopt;
    const std::vector<const Syntax*> stars = stars_of(*read.select);
    if (needs_real_table(*read.select, stars)) return std::nullopt;
    std::vector<std::string> added;
    std::string select = "SELECT *";
    bool computes = false;
    for (const auto& [name, type, kind, expression] : table.columns) {
      select += ", ";
      const std::string alone = "SELECT " + expression;
      if (const auto parsed = kind == "ALIAS" ? try_parse(alone) : std::nullopt) {
        // Any value can be converted to text.
        computes = computes || has_arithmetic(*parsed) || type.find("String") == std::string::npos;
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
    const Syntax& lambda = lone_value(*parsed);
    if (!lambda.is(Kind::kCall, "lambda") || binds_names(lambda, call)) return std::nullopt;
    const std::span<const Syntax> parameters = parameters_of(lambda);
    if (parameters.size() != call.children.size()) return std::nullopt;
    std::map<std::string, std::string> arguments;
    for (std::size_t at = 0; at < parameters.size(); ++at)
      arguments[parameters[at].name] = write(call.children[at]);

    open_functions_.insert(definition);
    const std::string body = "SELECT " + write(lambda.children.back());
    open_functions_.erase(definition);
    const Syntax whole = parse_select(body);
    return within_size(" (" + substituted(lone_value(whole), arguments) + ") ");
  }

  // For a function that is passed by its name.
  std::string whole_lambda(const Syntax& name) {
    const std::string& definition = sources_.lambdas.at(name.name);
    const std::optional<Syntax> parsed = try_parse(definition);
    if (!parsed || !open_functions_.insert(definition).second) return std::string(name.text);
    const std::string lambda = write(lone_value(*parsed));
    open_functions_.erase(definition);
    return within_size(" (" + lambda + ") ");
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
