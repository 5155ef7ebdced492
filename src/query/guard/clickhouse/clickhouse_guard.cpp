#include "query/guard/clickhouse/clickhouse_guard.h"

#include <fmt/core.h>

#include <mutex>
#include <unordered_map>

#include "base/text.h"
#include "query/engine/clickhouse/user_functions.h"
#include "query/guard/clickhouse/accounting.h"
#include "query/guard/clickhouse/functions.h"
#include "query/guard/clickhouse/references.h"
#include "query/guard/clickhouse/repairs.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/clickhouse_redaction.h"

namespace assay::guard::clickhouse {
namespace {

using sql::TableName;

// Of SQL. Its trees take some thirty times as much.
constexpr std::size_t kMaxCachedBytes = std::size_t{64} << 10U;

// What the text alone decides.
struct Parse {
  Admission admission;
  ReferencedObjects referenced;
};

// ClickHouse can take such a name for a file or an address.
bool looks_like_path(const TableName& name) {
  return name.text().find_first_of("/\\*") != std::string::npos || contains(name.table, '.');
}

class ClickHouseGuard final : public Guard {
 public:
  ClickHouseGuard(engine::Engine& engine, sql::Scope scope, Options options)
      : engine_(engine),
        scope_(std::move(scope)),
        options_(std::move(options)),
        user_functions_(engine) {}

  Admission admit(std::string_view sql, const std::string& database,
                  const CallContext& context) override {
    const Statement written = read_statement(sql);
    // Repaired first, so that the verdict is on the very text that runs.
    const std::optional<std::string> repaired = repair(written, !options_.keeps_server_answers);
    auto [admission, referenced] =
        parse_statement(repaired ? read_statement(*repaired) : written, context);
    admission.named_tables = tables_of(referenced, database, context);
    if (options_.has_user_functions)
      follow_user_functions(referenced, database, admission, context);
    for (const std::string& name : referenced.further_table_functions)
      admission.function_tables[name] = std::nullopt;

    std::set<TableName> tables = admission.named_tables;
    for (const auto& [function, read] : admission.function_tables) {
      if (read) tables.insert(read->begin(), read->end());
    }
    for (const TableName& name : tables) {
      if (sql::is_constant_table(name)) continue;
      scope_.check(name.database);
      admission.reads_catalog = admission.reads_catalog || describes_tables(name);
    }
    for (const std::string& listed : referenced.listed_databases)
      scope_.check(listed.empty() ? database : listed);
    if (referenced.lists_all_databases && scope_.is_restricted()) {
      throw Error(ErrorCode::kNotAllowed,
                  "SHOW DATABASES would name databases that are not permitted.",
                  "Call list_databases.");
    }
    admission.tables.assign(tables.begin(), tables.end());
    return admission;
  }

  void check_text(std::string_view sql) const override { read_statement(sql); }

 private:
  static bool describes_tables(const TableName& name) {
    return sql::is_catalog_database(name.database) &&
           (name.database != "system" || is_one_of(name.table, {"tables", "columns", "databases"}));
  }

  std::set<TableName> tables_of(const ReferencedObjects& referenced, const std::string& database,
                                const CallContext& context) {
    const auto qualified = [&](const TableName& name) {
      return TableName{name.database.empty() ? database : name.database, name.table};
    };
    std::set<TableName> tables;
    for (const TableName& name : referenced.tables) {
      if (looks_like_path(name) && !engine_.has_table(qualified(name), context)) {
        throw Error(
            ErrorCode::kNotAllowed, "A path or file name cannot stand for a table.",
            "A served file is a table named without its extension; list_tables shows them.");
      }
      tables.insert(qualified(name));
    }
    for (const TableName& name : referenced.possible_tables) {
      if (engine_.has_table(qualified(name), context)) tables.insert(qualified(name));
    }
    return tables;
  }

  // The server puts a function's body in place of its call, so the statement reaches what that
  // does.
  void follow_user_functions(ReferencedObjects& referenced, const std::string& database,
                             Admission& admission, const CallContext& context) {
    std::set<std::string> followed(options_.allowed_functions.begin(),
                                   options_.allowed_functions.end());
    for (std::size_t known = 0; known != followed.size() + 1;) {
      known = followed.size() + 1;
      std::set<std::string> called = referenced.functions;
      called.insert(referenced.possible_functions.begin(), referenced.possible_functions.end());
      std::erase_if(called, is_self_contained_table_function);
      for (const std::string& name : options_.allowed_functions) {
        if (called.contains(name)) admission.function_tables[name] = std::nullopt;
      }
      for (const auto& [name, lambda] : user_functions_.find(std::move(called), context)) {
        if (!followed.insert(name).second) continue;
        ReferencedObjects inner = read_function(name, lambda, context);
        admission.function_tables[name] = tables_of(inner, database, context);
        referenced.functions.merge(inner.functions);
        referenced.possible_functions.merge(inner.possible_functions);
        referenced.further_table_functions.merge(inner.further_table_functions);
      }
    }
  }

  ReferencedObjects read_function(const std::string& name, const std::string& lambda,
                                  const CallContext& context) {
    try {
      if (lambda.empty()) throw unreadable();
      return parse_statement(read_statement("SELECT " + lambda), context).referenced;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotAllowed) throw;
      throw Error(
          error.code(),
          fmt::format("The function {} reaches outside the served tables.", abbreviate(name)),
          "Do without it. If it only reads, the operator can list it in ASSAY_ALLOWED_FUNCTIONS.");
    }
  }

  Parse parse_statement(const Statement& statement, const CallContext& context) {
    // Our tokens say that any semicolon is in a string or comment. The engine must agree.
    if (contains(statement.text(), ';')) check_syntax(statement, context);
    Parse parse;
    const Probe probe(statement, Probe::Apply::kKeep);
    const auto tree = tree_of(probe, statement, context);
    const Node& root = *tree;
    if (statement.kind == StatementKind::kShow) {
      read_show(statement, root, parse.referenced);
    } else {
      walk_query(root, probe, options_.table_functions, parse.referenced);
    }
    if (root.contains_type("ColumnsApplyTransformer") || may_apply_function(statement)) {
      const Probe revealing(statement, Probe::Apply::kReveal);
      const auto revealed = tree_of(revealing, statement, context);
      if (revealed->contains_type("ColumnsApplyTransformer")) throw unreadable();
      walk_query(*revealed, revealing, options_.table_functions, parse.referenced);
      account_for_tokens(statement, revealing, *revealed, parse.referenced);
    } else {
      account_for_tokens(statement, probe, root, parse.referenced);
    }

    Admission& admission = parse.admission;
    admission.sql = statement.text();
    admission.kind = statement.kind;
    admission.functions.assign(parse.referenced.functions.begin(),
                               parse.referenced.functions.end());
    admission.reads_catalog =
        parse.referenced.lists_all_databases || !parse.referenced.listed_databases.empty();
    admission.accepts_limit = statement.accepts_limit();
    admission.with_names = std::move(parse.referenced.with_names);
    admission.aliases = std::move(parse.referenced.aliases);
    return parse;
  }

  static Error unreadable() {
    return {ErrorCode::kNotAllowed, "The guard cannot tell what this statement reads.",
            "Write it more plainly: put parameters only where values go, and bracket APPLY(...)."};
  }

  std::shared_ptr<const Node> tree_of(const Probe& probe, const Statement& statement,
                                      const CallContext& context) {
    std::string shape = probe.shape();
    std::unique_lock lock(mutex_);
    if (const auto found = trees_.find(shape); found != trees_.end()) return found->second;
    lock.unlock();
    auto tree = std::make_shared<const Node>(ask_for_tree(probe, statement, context));
    lock.lock();
    if (cached_bytes_ > kMaxCachedBytes) {
      trees_.clear();
      cached_bytes_ = 0;
    }
    cached_bytes_ += shape.size();
    trees_.emplace(std::move(shape), tree);
    return tree;
  }

  Node ask_for_tree(const Probe& probe, const Statement& statement, const CallContext& context) {
    engine::TextRows lines;
    try {
      engine_.run({.sql = "EXPLAIN AST " + probe.sql(), .max_cell_bytes = 4 * kMaxSqlBytes}, lines,
                  context);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidSql && error.code() != ErrorCode::kQueryFailed) throw;
      if (std::string_view(error.what()).find("ALL or DISTINCT") != std::string_view::npos)
        throw Error(ErrorCode::kInvalidSql, "Expected ALL or DISTINCT after UNION.",
                    "Write UNION ALL or UNION DISTINCT.");
      // The caller should hear of their own text, not of the probe.
      check_syntax(statement, context);
      throw unreadable();
    }
    return read_tree(lines.rows());
  }

  // Takes the SQL as a value, so nothing in it can run. It fails for several statements too.
  void check_syntax(const Statement& statement, const CallContext& context) {
    engine::TextRows ignored;
    try {
      engine_.run({.sql = fmt::format("SELECT ignore(formatQuery({}))",
                                      sql::clickhouse::quote_string(statement.text()))},
                  ignored, context);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidSql && error.code() != ErrorCode::kQueryFailed) throw;
      throw Error(ErrorCode::kInvalidSql,
                  sql::clickhouse::redact_literals(error.what(), statement.text()),
                  "The dialect is ClickHouse SQL.");
    }
  }

  engine::Engine& engine_;
  sql::Scope scope_;
  Options options_;
  engine::clickhouse::UserFunctions user_functions_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Node>> trees_;
  std::size_t cached_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Guard> make_guard(engine::Engine& engine, sql::Scope scope, Options options) {
  return std::make_unique<ClickHouseGuard>(engine, std::move(scope), std::move(options));
}

}  // namespace assay::guard::clickhouse
