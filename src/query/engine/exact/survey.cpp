#include "query/engine/exact/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "query/engine/exact/sql_functions.h"
#include "query/engine/exact/syntax_search.h"
#include "query/engine/exact/table_writer.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/scope.h"

namespace assay::engine::exact {
namespace {

using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;
using Kind = Syntax::Kind;

bool has_parts(std::string_view engine) {
  return is_one_of(engine, {"Merge", "Distributed", "Buffer", "Alias"});
}

// Whether each use of `name` in `select` means an alias of its list, and not a table's column.
bool is_shadowed(const Syntax& select, const std::string& name) {
  const auto defines = [&](const Syntax& item) {
    return item.is(Kind::kAlias, name) && !has_name(item, name);
  };
  const auto is_qualified = [&](const Syntax& node) {
    return node.is(Kind::kName, name) && !node.children.empty();
  };
  return std::ranges::any_of(select.clause("select")->children, defines) &&
         !has_node(select, is_qualified);
}

std::string declared_conversions(const Definitions::Table& view) {
  std::vector<std::string> items;
  items.reserve(view.columns.size());
  for (const Definitions::Column& column : view.columns) {
    items.push_back(
        fmt::format("CAST({0}, {1}) AS {0}", quote_name(column.name), quote_string(column.type)));
  }
  return fmt::format("SELECT {} FROM ({})", join(items, ", "), view.select);
}

// What the surveyors of one statement and of its views share.
struct Findings {
  Definitions& definitions;
  std::span<const std::string> trusted;
  const CallContext& context;
  std::vector<ServerCode> found;
  std::set<std::tuple<std::string, bool, std::string>> followed;
};

class Surveyor final : public TableWriter {
 public:
  // `outer` holds `statement`. It has no name if that is the caller's.
  Surveyor(const Syntax& statement, ServerCode outer, Findings& findings, int depth)
      : TableWriter(outer.database),
        statement_(statement),
        outer_(std::move(outer)),
        findings_(findings),
        depth_(depth) {}

  void add_function(const std::string& name, const std::string& select) {
    ServerCode code = reached(name, outer_);
    code.form = ServerCode::Form::kFunction;
    code.database = outer_.database;
    add(std::move(code), select);
  }

 private:
  ServerCode reached(const std::string& name, const ServerCode& from) const {
    const auto covers = [&](std::string_view trusted) {
      return trusted == name ||
             (trusted.ends_with(".*") && name.starts_with(trusted.substr(0, trusted.size() - 1)));
    };
    return {.name = name,
            .entry = from.entry.empty() ? name : from.entry,
            .is_trusted = from.is_trusted || std::ranges::any_of(findings_.trusted, covers)};
  }

  // Notes `select`, and all that it reads.
  void add(ServerCode code, const std::string& select) {
    if (depth_ < kMostNestedViews) code.select = select;
    findings_.found.push_back(code);
    const std::optional<Syntax> parsed = try_parse(code.select);
    if (parsed && findings_.followed.emplace(code.entry, code.is_trusted, select).second)
      Surveyor(*parsed, code, findings_, depth_ + 1).write(*parsed);
  }

  std::optional<std::string> replace(const Read& read) override {
    std::set<sql::TableName> seen;
    if (!read.is_call() || has_named_arguments(read.source.text)) {
      add_table(read.name, read, outer_, seen);
    } else if (!equals_ignoring_case(read.name.table, "view")) {
      add_parts(read.source.text, read.name.database, read, outer_, seen);
    }
    return std::nullopt;
  }

  void add_parts(std::string_view source, const std::string& database, const Read& read,
                 const ServerCode& from, std::set<sql::TableName>& seen) {
    for (const auto& part : findings_.definitions.parts_of(source, database, findings_.context)) {
      if (part.has_alias_columns || part.engine == "View" || has_parts(part.engine))
        add_table(part.name, read, from, seen);
    }
  }

  void add_table(const sql::TableName& name, const Read& read, const ServerCode& from,
                 std::set<sql::TableName>& seen) {
    if (!seen.insert(name).second) return;
    const auto table = findings_.definitions.table(name, findings_.context);
    ServerCode code = reached(name.text(), from);
    code.database = name.database;
    if (table->engine.empty() && read.table != nullptr && !outer_.view.empty() &&
        !sql::is_catalog_database(name.database)) {
      code.form = ServerCode::Form::kHidden;
      code.view = outer_.view;
      findings_.found.push_back(std::move(code));
      return;
    }
    if (table->is_view()) {
      if (!table->select.empty()) add_view(name, *table, read, std::move(code));
      return;
    }
    for (const Definitions::Column* column : alias_columns(*table, read)) {
      findings_.found.push_back(code);
      findings_.found.back().select =
          fmt::format("SELECT CAST({}, {}) FROM {}", column->expression, quote_string(column->type),
                      sql::clickhouse::quote_table(name));
    }
    if (has_parts(table->engine))
      add_parts(table->engine_with_arguments, name.database, read, code, seen);
  }

  void add_view(const sql::TableName& name, const Definitions::Table& view, const Read& read,
                ServerCode code) {
    code.columns = columns_read(read);
    code.view = sql::clickhouse::quote_table(name);
    if (view.columns.empty() && read.is_call())
      code.view += read.source.text.substr(read.source.text.find('('));
    if (view.columns.empty()) {
      add(std::move(code), with_arguments(view.select, read.source.text));
      return;
    }
    const auto whole = findings_.definitions.select_for(name, findings_.context);
    add(code, whole.value_or(view.select));
    if (whole) return;
    code.form = ServerCode::Form::kConversions;
    code.select = declared_conversions(view);
    findings_.found.push_back(std::move(code));
  }

  std::optional<std::set<std::string>> columns_read(const Read& read) const {
    if (read.table == nullptr || !stars_of(*read.select).empty() ||
        has_keyword(*read.select, "NATURAL"))
      return std::nullopt;
    // A list of names, as in "AS t(a, b)", takes the columns by their places.
    const std::string_view alias(read.source.text.end(), read.table->text.end());
    if (contains(alias, '(')) return std::nullopt;
    std::set<std::string> names;
    for (const auto& token : sql::clickhouse::tokenize(statement_.text)) {
      if (token.is_name()) names.insert(token.value());
    }
    return names;
  }

  // Those that the statement uses, and those that they use.
  std::vector<const Definitions::Column*> alias_columns(const Definitions::Table& table,
                                                        const Read& read) const {
    std::vector<const Definitions::Column*> used;
    if (read.table == nullptr || table.columns.empty()) return used;
    const auto add_each = [&](const auto& is_used) {
      for (const Definitions::Column& column : table.columns) {
        if (column.kind == "ALIAS" && !contains(used, &column) && is_used(column.name))
          used.push_back(&column);
      }
    };
    const bool has_pattern = std::ranges::any_of(
        stars_of(*read.select), [](const Syntax* star) { return has_keyword(*star, "COLUMNS"); });
    add_each([&](const std::string& name) {
      return has_pattern || (has_name(statement_, name) && !is_shadowed(*read.select, name));
    });
    // `used` grows as it is walked.
    std::size_t at = 0;
    while (at < used.size()) {
      const std::string alone = "SELECT " + used[at++]->expression;
      if (const std::optional<Syntax> parsed = try_parse(alone))
        add_each([&](const std::string& name) { return has_name(*parsed, name); });
    }
    return used;
  }

  const Syntax& statement_;
  ServerCode outer_;
  Findings& findings_;
  int depth_;
};

}  // namespace

std::vector<ServerCode> survey(const Syntax& statement, const std::string& database,
                               Definitions& definitions, clickhouse::UserFunctions& functions,
                               std::span<const std::string> trusted, const CallContext& context) {
  Findings findings{definitions, trusted, context};
  Surveyor surveyor(statement, {.database = database}, findings, 0);
  surveyor.write(statement);
  // A view has the bodies of its functions in place of their calls.
  for (const auto& [name, select] : find_lambdas(statement, functions, context))
    surveyor.add_function(name, select);
  return std::move(findings.found);
}

}  // namespace assay::engine::exact
