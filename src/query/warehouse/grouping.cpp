#include "query/warehouse/grouping.h"

#include <fmt/core.h>

#include "query/engine/postgres/dialect.h"
#include "query/groups/plain_sql.h"
#include "query/policy/enforcer.h"
#include "query/policy/kept_views.h"

namespace assay::warehouse {
namespace {

// The key in Origin::policy. Users' stores hold it.
constexpr std::string_view kGroupSizeKey = "min_group_size";
constexpr std::string_view kWithheldMark = "Withheld by min_group_size: ";

std::int64_t group_size_for(const Source* source, const CallContext& context) {
  if (source == nullptr || !source->policy) return 0;
  const policy::Limits limits = source->policy->access(context)->limits(source->name);
  return limits.withholds_groups() ? *limits.min_group_size : 0;
}

std::int64_t group_size_of(const Origin& origin) {
  const json::Value* size = origin.policy.if_contains(kGroupSizeKey);
  return size == nullptr ? 0 : size->to_number<std::int64_t>();
}

// The highest limit that some of these rows have yet to pass, or 0.
std::int64_t unmet_size(const Warehouse& warehouse, std::span<const Origin> origins,
                        const CallContext& context) {
  std::int64_t most = 0;
  for (const Origin& origin : origins) {
    const std::int64_t size = group_size_for(warehouse.find_source(origin.source), context);
    if (size > group_size_of(origin)) most = std::max(most, size);
  }
  return most;
}

bool holds_only_names(const sql::TableName& table) {
  return sql::is_constant_table(table) ||
         equals_ignoring_case(table.database, "information_schema") ||
         (table.database == "system" && is_one_of(table.table, {"databases", "tables", "columns"}));
}

void refuse_reading_functions(const guard::Admission& admission, groups::Limit limit) {
  for (const auto& [name, tables] : admission.function_tables) {
    if (tables && tables->empty()) continue;
    throw limit.refusal(fmt::format("the function {} may read single rows", abbreviate(name)),
                        "Leave it out.");
  }
}

// A name that is a parameter is written in, so that it is judged as any other is.
std::string with_names(const QueryRequest& request, const sql::Dialect& dialect) {
  return engine::replace_placeholders(
      request.sql, dialect.placeholders(request.sql), [&](const sql::Placeholder& placeholder) {
        if (placeholder.type != "Identifier") return std::string(placeholder.text);
        return " " + dialect.double_quote(json::text_of(request.params.at(placeholder.name))) + " ";
      });
}

json::Object params_in(std::string_view sql, const json::Object& all, const sql::Dialect& dialect) {
  json::Object used;
  for (const sql::Placeholder& placeholder : dialect.placeholders(sql)) {
    if (const json::Value* value = all.if_contains(placeholder.name))
      used[placeholder.name] = *value;
  }
  return used;
}

// A source that reads the statement as it was written.
const Source& reader_of(const Warehouse& warehouse, const Admitted& query, groups::Limit limit) {
  if (!query.is_translated()) return warehouse.source(query.request().source);
  for (const Source& source : warehouse.sources()) {
    if (&source.engine->dialect() == &engine::postgres::dialect()) return source;
  }
  throw limit.refusal("this statement cannot be checked without the cube's source",
                      "Ask a server that has it.");
}

groups::Statements limit_sql(const Source& reader, const QueryRequest& request,
                             const std::string& database, std::span<const sql::TableName> free,
                             groups::Limit limit, const CallContext& context) {
  const sql::Dialect& dialect = reader.engine->dialect();
  const auto is_free = [&](const sql::TableName& table) {
    const bool is_bare = table.database.empty();
    return (is_bare && request.inputs.contains(table.table)) || holds_only_names(table) ||
           contains(free, sql::TableName{is_bare ? database : table.database, table.table});
  };
  groups::Rewriting rewriting =
      groups::limit_groups(with_names(request, dialect), dialect, limit, is_free);
  const std::string& rest = rewriting.remainder;
  const guard::Admission others = reader.guard->admit(
      dialect.bind(rest, params_in(rest, request.params, dialect)).sql, database, context);
  if (!std::ranges::all_of(others.tables, is_free)) throw limit.raw_rows();
  return std::move(rewriting.statements);
}

Error plan_refusal(groups::Limit limit) {
  return limit.refusal("a plan, or any statement but a SELECT, could tell of single rows",
                       "describe_table gives the table's columns and keys.");
}

std::int64_t count_small_groups(const Admitted& query) {
  std::int64_t count = 0;
  for (const Admitted& counting : query.request().grouping->counts) {
    engine::TextRows rows;
    Warehouse::stream(counting.within(query), rows);
    count += parse_number<std::int64_t>(rows.rows().at(0).at(0)).value();
  }
  return count;
}

}  // namespace

std::shared_ptr<const Grouping> Grouping::vetted() {
  return std::make_shared<const Grouping>(Grouping{.limit = {.is_vetted = true}});
}

std::shared_ptr<const Grouping> Grouping::written_by(
    std::function<groups::Statements(groups::Limit)> write) {
  return std::make_shared<const Grouping>(Grouping{{.is_vetted = true}, std::move(write)});
}

std::shared_ptr<const Grouping> Grouping::exported() {
  return std::make_shared<const Grouping>(Grouping{.is_exported = true});
}

std::optional<Admitted> limit_groups(const Warehouse& warehouse, const QueryRequest& request,
                                     const Admitted& query, const CallContext& context,
                                     const std::function<Admitted(QueryRequest)>& admit) {
  using guard::StatementKind;
  const guard::Admission& admission = query.admission();
  const std::int64_t size = unmet_size(warehouse, query.origins(), context);
  if (size == 0) return std::nullopt;
  const Grouping given = request.grouping ? *request.grouping : Grouping();
  const groups::Limit limit{size, given.limit.is_vetted};
  refuse_reading_functions(admission, limit);

  std::vector<sql::TableName> free;
  std::ranges::copy_if(admission.tables, std::back_inserter(free), [&](const auto& table) {
    const Origin origin{.source = query.request().source, .tables = {table}};
    return holds_only_names(table) ||
           unmet_size(warehouse, warehouse.trace({&origin, 1}), context) == 0;
  });
  if (free.size() == admission.tables.size()) return std::nullopt;
  const Source& reader = reader_of(warehouse, query, limit);
  const sql::Dialect& dialect = reader.engine->dialect();
  if (groups::asks_for_columns(request.sql, dialect)) return std::nullopt;
  if (admission.kind != StatementKind::kSelect) throw plan_refusal(limit);
  const CallContext timed = warehouse.timed(context);
  const std::string database =
      query.is_translated() ? reader.database({}, timed) : query.request().database;
  const groups::Statements statements =
      given.write ? given.write(limit) : limit_sql(reader, request, database, free, limit, timed);

  Grouping grouping{.limit = limit,
                    .is_exported = given.is_exported,
                    .needs_every_group = statements.needs_every_group};
  const auto admit_as = [&](const std::string& sql, Grouping own) {
    QueryRequest changed = request;
    const bool skips_final = trim(request.sql).starts_with(kNoFinalMark);
    changed.sql = skips_final ? std::string(kNoFinalMark) + " " + sql : sql;
    changed.params = params_in(sql, request.params, dialect);
    changed.grouping = std::make_shared<const Grouping>(std::move(own));
    return admit(std::move(changed));
  };
  for (const std::string& sql : statements.counts)
    grouping.counts.push_back(admit_as(sql, {.limit = limit}));
  Admitted shown = admit_as(statements.shown, std::move(grouping));
  if (shown.is_translated() != query.is_translated())
    throw limit.refusal("this statement cannot be given that limit", "Write it more plainly.");
  return shown;
}

bool has_group_limit(const Admitted& query) {
  return query.request().grouping && query.request().grouping->limit.size > 0;
}

void check_plan_is_shown(const Admitted& query) {
  if (has_group_limit(query)) throw plan_refusal(query.request().grouping->limit);
}

void hide_failure(const Warehouse& warehouse, const Admitted& query, const Error& error) {
  using enum ErrorCode;
  if (!has_group_limit(query) ||
      !contains(std::array{kQueryFailed, kInvalidSql, kInvalidArgument}, error.code()))
    return;
  // A fault that shows without reading a row is told as it is.
  warehouse.dry_run(query);
  throw Error(error.code(),
              "The query failed on the table's values. Under min_group_size the engine's message "
              "is withheld, since it may quote a row.",
              "Look for a cast that some value does not fit, a division by zero, or a sum of "
              "several currencies.");
}

void tell_of_small_groups(const Admitted& query, engine::RowSink& sink, bool is_reply) {
  const std::int64_t count = has_group_limit(query) ? count_small_groups(query) : 0;
  if (count == 0) return;
  const Grouping& grouping = *query.request().grouping;
  const std::string groups = count == 1 ? "1 group" : fmt::format("{} groups", count);
  const auto refusal = [&](const std::string& reason) {
    return grouping.limit.refusal(
        reason, fmt::format("Use wider groups or filters, or ask for the groups themselves. In "
                            "SQL, HAVING count(*) >= {} leaves the small ones out on purpose.",
                            grouping.limit.size));
  };
  if (grouping.needs_every_group) {
    throw refusal(fmt::format(
        "this query computes further from {} of fewer, so its answer is withheld", groups));
  }
  if (!is_reply && !grouping.is_exported) {
    throw refusal(fmt::format(
        "a copy of these rows would lack {} of fewer, so its totals would be wrong", groups));
  }
  sink.warn(fmt::format("{}{} of fewer than {} rows. Totals of this result leave {} out.",
                        kWithheldMark, groups, grouping.limit.size, count == 1 ? "it" : "them"));
}

bool withholds_groups(const Receipt& receipt) {
  return std::ranges::any_of(receipt.warnings, [](const std::string& warning) {
    return warning.find(kWithheldMark) != std::string::npos;
  });
}

void require_every_group(const Receipt& receipt, std::string_view what) {
  if (!withholds_groups(receipt)) return;
  throw Error(ErrorCode::kNotAllowed,
              fmt::format("The result's small groups are withheld (min_group_size), so {} would be "
                          "wrong.",
                          what),
              "Run its query with wider groups or filters.");
}

void note_group_sizes(const Warehouse& warehouse, Origins& origins, const CallContext& context) {
  for (Origin& origin : origins) {
    if (const std::int64_t size = unmet_size(warehouse, {&origin, 1}, context); size > 0) {
      origin.policy[kGroupSizeKey] = size;
      policy::add_group_size_rules(origin.policy,
                                   *warehouse.source(origin.source).policy->access(context), size);
    }
  }
}

std::optional<std::string> group_size_objection(const Source& source, const Origin& origin,
                                                const CallContext& context) {
  const std::int64_t size = group_size_for(&source, context);
  if (group_size_of(origin) >= size) return std::nullopt;
  return fmt::format("It may hold groups of fewer than {} rows (min_group_size).", size);
}

Origins ignoring_group_size(Origins origins) {
  for (Origin& origin : origins)
    origin.policy[kGroupSizeKey] = std::numeric_limits<std::int64_t>::max();
  return origins;
}

}  // namespace assay::warehouse
