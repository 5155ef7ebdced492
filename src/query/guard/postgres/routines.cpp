#include "query/guard/postgres/routines.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/guard/postgres/built_ins.h"
#include "query/sql/postgres/quoting.h"

namespace assay::guard::postgres {
namespace {

using Use = Routine::Use;

// Objects that initdb made have ids below 16384. The three arrays are the routines' schemas, names
// and uses.
constexpr std::string_view kFunctionsSql = R"sql(
  WITH wanted AS (
    SELECT * FROM ROWS FROM (pg_catalog.unnest($1::text[]), pg_catalog.unnest($2::name[]), pg_catalog.unnest($3::text[]))
      WITH ORDINALITY AS given(schema, name, use, place)),
  meant(place, use, schema, home, function) AS (
      SELECT place, use, schema, pronamespace, p.oid FROM wanted JOIN pg_catalog.pg_proc p ON proname = name WHERE use <> 'operator'
    UNION ALL
      SELECT place, use, schema, oprnamespace, oprcode::oid FROM wanted JOIN pg_catalog.pg_operator ON oprname = name WHERE use = 'operator')
  SELECT place, n.nspname, p.proname, p.provolatile,
    CASE WHEN p.oid < 16384 AND n.nspname = 'pg_catalog' THEN 'built in'
         WHEN EXISTS (SELECT FROM pg_catalog.pg_depend
                      WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid = p.oid AND deptype = 'e') THEN 'extension'
         WHEN l.lanname = 'sql' AND NOT p.prosecdef AND p.proconfig IS NULL THEN 'sql'
         ELSE '' END,
    CASE WHEN l.lanname <> 'sql' OR p.oid < 16384 THEN '' WHEN p.prosrc <> '' THEN p.prosrc ELSE pg_catalog.pg_get_functiondef(p.oid) END,
    COALESCE(pg_catalog.pg_get_expr(p.proargdefaults, 0), '')
  FROM meant
  JOIN pg_catalog.pg_namespace h ON h.oid = home
  JOIN pg_catalog.pg_proc p ON p.oid = function
  JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
  JOIN pg_catalog.pg_language l ON l.oid = p.prolang
  WHERE (h.nspname = schema OR (schema = '' AND h.nspname = ANY (pg_catalog.current_schemas(true))))
    AND (use IN ('call', 'operator') OR (p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1 AND (use = 'anything'
      OR (SELECT typtype IN ('c', 'd', 'p') FROM pg_catalog.pg_type WHERE oid = p.proargtypes[0])))))sql";

constexpr auto kUses = std::to_array<std::string_view>({"call", "operator", "row", "anything"});

std::string key_of(const Routine& routine, const std::string& schema) {
  return join(std::array{schema, routine.schema, routine.name,
                         std::string(kUses.at(static_cast<std::size_t>(routine.use)))},
              {"\0", 1});
}

// One in the SQL standard's form comes within its whole definition. Nothing when it is not plain.
std::string body_of(std::string_view source) {
  if (!source.starts_with("CREATE OR REPLACE FUNCTION ")) return std::string(source);
  constexpr std::string_view kAtomic = "\nBEGIN ATOMIC\n";
  constexpr std::string_view kReturn = "\nRETURN ";
  const std::size_t atomic = source.find(kAtomic);
  const std::size_t value = source.find(kReturn);
  if (value < atomic) return "SELECT " + std::string(source.substr(value + kReturn.size()));
  if (atomic == std::string_view::npos) return {};
  return std::string(source.substr(0, source.rfind("END")).substr(atomic + kAtomic.size()));
}

}  // namespace

struct Routines::Function {
  std::size_t routine = 0;
  sql::TableName name;
  std::string volatility;  // i, s or v.
  std::string origin;
  std::string source;
  std::string defaults;
};

Error Routines::refusal(const std::string& function, std::string_view cause) {
  return {ErrorCode::kNotAllowed,
          fmt::format("The function {} is not allowed: {}", abbreviate(function, 130), cause),
          "Do without it. If it only reads, the operator can list it in ASSAY_ALLOWED_FUNCTIONS. "
          "If a column has this "
          "name, write it without its table's."};
}

std::vector<Routines::Function> Routines::look_up(const std::vector<Routine>& routines,
                                                  const std::string& schema,
                                                  const CallContext& context) {
  std::array<std::vector<std::string>, 3> columns;
  for (const Routine& routine : routines) {
    columns[0].push_back(routine.schema);
    columns[1].push_back(routine.name);
    columns[2].emplace_back(kUses.at(static_cast<std::size_t>(routine.use)));
  }
  engine::Query query{.sql = std::string(kFunctionsSql), .database = schema};
  for (const auto& column : columns)
    query.parameters.push_back({.text = sql::postgres::array_text(column)});
  std::vector<Function> functions;
  for (const auto& row : engine_.fetch(query, context)) {
    functions.push_back({parse_number<std::size_t>(row.at(0)).value_or(0) - 1,
                         {row.at(1), row.at(2)},
                         row.at(3),
                         row.at(4),
                         row.at(5),
                         row.at(6)});
  }
  return functions;
}

std::vector<Routines::Body> Routines::check(const std::set<Routine>& routines,
                                            const std::string& schema, const CallContext& context) {
  // Each role sees the functions of other schemas.
  const std::string place = context.database_role() + '\0' + schema;
  std::vector<Routine> open;
  std::ranges::copy_if(routines, std::back_inserter(open), [&](const Routine& routine) {
    return !cleared_.find(key_of(routine, place));
  });
  std::vector<Body> bodies;
  if (open.empty()) return bodies;

  std::vector<bool> is_found(open.size());
  std::vector<bool> is_users(open.size());
  for (const Function& function : look_up(open, schema, context)) {
    judge(open.at(function.routine), function, bodies);
    is_found[function.routine] = true;
    if (!is_one_of(function.origin, {"built in", "extension"}) || is_allowed(function))
      is_users[function.routine] = true;
  }
  for (std::size_t index = 0; index < open.size(); ++index) {
    const Routine& routine = open[index];
    if (!is_found[index] && (routine.use == Use::kCall || routine.use == Use::kOperator))
      throw unknown(routine);
    if (!is_users[index]) cleared_.keep(key_of(routine, place), true);
  }
  return bodies;
}

Error Routines::unknown(const Routine& routine) const {
  if (!routine.schema.empty() && routine.schema != "pg_catalog") scope_.check(routine.schema);
  return {ErrorCode::kNotAllowed,
          fmt::format("PostgreSQL knows no {} {} here.",
                      routine.use == Use::kCall ? "function" : "operator",
                      abbreviate(sql::TableName{routine.schema, routine.name}.text(), 130)),
          "Check its spelling and its schema. The dialect is PostgreSQL."};
}

bool Routines::is_allowed(const Function& function) const {
  return contains(allowed_, function.name.text()) || contains(allowed_, function.name.table);
}

void Routines::judge(const Routine& routine, const Function& function,
                     std::vector<Body>& bodies) const {
  const std::string name = function.name.text();
  if (is_allowed(function)) {
    bodies.push_back({name, {}});
    return;
  }
  if (function.origin == "built in") {
    judge_built_in(function);
    return;
  }
  if (function.origin == "extension") {
    // A stable one can run SQL that a string holds, as crosstab() does.
    const bool is_harmless = function.volatility == "i" ||
                             is_harmless_extension_function(function.name.table) ||
                             (function.volatility == "s" && routine.use == Use::kOperator);
    if (!is_harmless) throw refusal(name, "it is not immutable, and not known to be harmless.");
    return;
  }
  if (!scope_.permits(function.name.database))
    throw refusal(routine.name,
                  "the search path has one in a schema that is not permitted. Put its schema, such "
                  "as pg_catalog, before it.");
  if (function.volatility == "v")
    throw refusal(name, "it is volatile, so it may change something.");
  // PostgreSQL takes a function's volatility on trust.
  const std::string body = function.origin == "sql" ? body_of(function.source) : "";
  if (body.empty()) throw refusal(name, "assay cannot see what it does.");
  bodies.push_back({name, body});
  if (!function.defaults.empty()) bodies.push_back({name, "SELECT " + function.defaults});
}

void Routines::judge_built_in(const Function& function) const {
  const std::string& name = function.name.table;
  switch (standing_of(name)) {
    case Standing::kHarmless: return;
    case Standing::kDescribesCatalog:
      if (scope_.permits("pg_catalog")) return;
      throw refusal(name, "it can tell of schemas that are not permitted.");
    case Standing::kForbidden: throw refusal(name, "it reaches outside the served tables.");
    case Standing::kByVolatility: break;
  }
  if (function.volatility == "v")
    throw refusal(name,
                  "it is volatile, so it may change something or reach outside the served tables.");
}

}  // namespace assay::guard::postgres
