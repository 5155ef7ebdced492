#include "query/guard/postgres/postgres_guard.h"

#include <fmt/core.h>

#include <map>

#include "base/state_schema.h"
#include "base/text.h"
#include "query/guard/postgres/built_ins.h"
#include "query/guard/postgres/routines.h"
#include "query/sql/postgres/grammar.h"
#include "query/sql/postgres/quoting.h"

namespace assay::guard::postgres {
namespace {

using sql::TableName;
using FunctionTables = decltype(Admission::function_tables);

class PostgresGuard final : public Guard {
 public:
  PostgresGuard(engine::Engine& engine, sql::Scope scope, std::vector<std::string> allowed)
      : engine_(engine), scope_(std::move(scope)), routines_(engine, scope_, std::move(allowed)) {}

  Admission admit(std::string_view sql, const std::string& database,
                  const CallContext& context) override {
    check_size(sql);
    const std::shared_ptr<const ReferencedObjects> parsed = reach_of(sql);
    const ReferencedObjects& referenced = *parsed;
    check_types(referenced);

    // Each table is given its schema, so that the search path cannot lead to another.
    std::map<std::size_t, std::string> schemas;
    std::set<TableName> tables;
    for (auto [name, offset] : referenced.tables) {
      if (name.database.empty()) {
        const bool is_catalog =
            name.table.starts_with("pg_") && engine_.has_table({"pg_catalog", name.table}, context);
        schemas[offset] = name.database =
            is_catalog ? "pg_catalog" : schema_of(name.table, database, context);
      }
      check_table(name);
      tables.insert(std::move(name));
    }
    Admission admission{
        .sql = qualified(sql::postgres::without_ending(sql), schemas),
        .kind = referenced.kind,
        .accepts_limit = referenced.kind == StatementKind::kSelect && !referenced.has_limit,
        .named_tables = tables};
    std::set<std::string> judged;
    check_routines(referenced, database, admission.function_tables, judged, context);
    for (const auto& [function, read] : admission.function_tables) {
      if (read) tables.insert(read->begin(), read->end());
    }
    keep_from_state(tables, context);
    admission.tables.assign(tables.begin(), tables.end());
    for (const Routine& routine : referenced.routines) {
      if (routine.use == Routine::Use::kCall) admission.functions.push_back(routine.name);
    }
    for (const auto& [schema, type] : referenced.types) {
      if (schema != "pg_catalog")
        admission.types.push_back(
            {schema.empty() ? database : schema, type.substr(type.starts_with('_') ? 1 : 0)});
    }
    return admission;
  }

  void check_text(std::string_view sql) const override {
    check_size(sql);
    const ReferencedObjects referenced = read_statement(sql);
    check_types(referenced);
    for (const ReferencedObjects::Table& table : referenced.tables) {
      if (!table.name.database.empty()) check_table(table.name);
    }
  }

 private:
  // Only the parse is remembered: what its names mean is judged each time.
  std::shared_ptr<const ReferencedObjects> reach_of(std::string_view sql) {
    constexpr std::size_t kMaxRememberedBytes = 1024;
    const auto parse = [&] {
      return std::make_shared<const ReferencedObjects>(read_statement(sql));
    };
    return sql.size() > kMaxRememberedBytes ? parse() : parses_.get(std::string(sql), parse);
  }

  static std::string qualified(std::string_view sql,
                               const std::map<std::size_t, std::string>& schemas) {
    std::string text;
    std::size_t copied = 0;
    for (const auto& [offset, schema] : schemas) {
      text.append(sql.substr(copied, offset - copied))
          .append(" " + sql::postgres::quote_name(schema) + ".");
      copied = offset;
    }
    return text.append(sql.substr(copied));
  }

  void check_table(const TableName& name) const {
    scope_.check(name.database);
    if (!sql::is_catalog_schema(name.database)) return;
    const bool is_secret = holds_credentials(name.table);
    if (!is_secret && !(scope_.is_restricted() && holds_others_values(name.table))) return;
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("{} may not be read: it can hold {}.", name.text(),
                            is_secret ? "credentials" : "values from any schema"),
                "list_tables and describe_table tell of the data.");
  }

  // The database may hold the state of another assay than this one.
  void keep_from_state(const std::set<TableName>& tables, const CallContext& context) {
    for (const TableName& name : tables) {
      if (!sql::is_catalog_schema(name.database) || !holds_others_values(name.table)) continue;
      const engine::Query state{.sql = "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = $1",
                                .parameters = {{.text = std::string(kStateSchema)}}};
      if (engine_.fetch(state, context).empty()) return;
      throw Error(ErrorCode::kNotAllowed,
                  name.text() + " may not be read: it can hold values from assay's own state.",
                  "list_tables and describe_table tell of the data.");
    }
  }

  // A table's name is also a type, which tells its columns.
  void check_types(const ReferencedObjects& referenced) const {
    for (const TableName& type : referenced.types) {
      if (names_objects(type.table)) scope_.check("pg_catalog");
      if (!is_one_of(type.database, {"", "pg_catalog"})) scope_.check(type.database);
    }
  }

  // Such a function or cast tells of any table, as its size does.
  static void note_catalog_uses(const ReferencedObjects& referenced, FunctionTables& functions) {
    for (const Routine& routine : referenced.routines) {
      const bool is_call =
          routine.use == Routine::Use::kCall ||
          (routine.use != Routine::Use::kFieldOfRow && routine.name.starts_with("pg_"));
      if (is_call && standing_of(routine.name) == Standing::kDescribesCatalog)
        functions["pg_catalog." + routine.name] = std::nullopt;
    }
    for (const TableName& type : referenced.types) {
      if (names_objects(type.table)) functions["pg_catalog." + type.table] = std::nullopt;
    }
  }

  // Adds the tables that the functions read.
  void check_routines(const ReferencedObjects& referenced, const std::string& database,
                      FunctionTables& functions, std::set<std::string>& judged,
                      const CallContext& context) {
    note_catalog_uses(referenced, functions);
    for (const Routines::Body& body : routines_.check(referenced.routines, database, context)) {
      auto& tables = functions.try_emplace(body.function, std::in_place).first->second;
      if (body.sql.empty()) tables.reset();
      if (body.sql.empty() || !judged.insert(body.function + '\0' + body.sql).second) continue;
      try {
        const ReferencedObjects inner = read_statement(body.sql);
        check_types(inner);
        for (const ReferencedObjects::Table& table : inner.tables) {
          const TableName name = table.name.database.empty()
                                     ? on_path(table.name.table, database, context)
                                     : table.name;
          check_table(name);
          if (tables) tables->insert(name);
        }
        check_routines(inner, database, functions, judged, context);
      } catch (const Error& error) {
        using enum ErrorCode;
        if (!contains(std::array{kInvalidSql, kNotReadOnly, kNotAllowed}, error.code())) throw;
        throw Routines::refusal(body.function, "its body does more than this source permits.");
      }
    }
  }

  // The account's search path holds, unless the call names another schema.
  std::string schema_of(const std::string& table, const std::string& database,
                        const CallContext& context) {
    if (database != engine_.default_database(context)) return database;
    const std::string key = context.database_role() + '\0' + table;
    if (auto known = schemas_.find(key)) return *known;
    const std::string found = on_path(table, database, context).database;
    const std::string& schema =
        scope_.permits(found) && !sql::is_catalog_schema(found) ? found : database;
    schemas_.keep(key, schema);
    return schema;
  }

  TableName on_path(const std::string& table, const std::string& database,
                    const CallContext& context) {
    const auto rows = engine_.fetch(
        {.sql = "SELECT n.nspname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n "
                "ON n.oid = c.relnamespace WHERE c.relname = $1 AND "
                "pg_catalog.pg_table_is_visible(c.oid)",
         .database = database,
         .parameters = {{.text = table}}},
        context);
    return {rows.empty() ? database : rows.front().at(0), table};
  }

  engine::Engine& engine_;
  sql::Scope scope_;
  Routines routines_;
  TtlCache<std::string> schemas_{5};
  TtlCache<std::shared_ptr<const ReferencedObjects>> parses_{3600, 256};
};

}  // namespace

std::unique_ptr<Guard> make_guard(engine::Engine& engine, sql::Scope scope,
                                  std::vector<std::string> allowed_functions) {
  return std::make_unique<PostgresGuard>(engine, std::move(scope), std::move(allowed_functions));
}

}  // namespace assay::guard::postgres
