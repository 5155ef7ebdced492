#include "query/engine/postgres/scan_estimator.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "base/text.h"
#include "query/engine/query_plan.h"
#include "query/engine/scan_meter.h"
#include "query/sql/postgres/quoting.h"

namespace assay::engine::postgres {
namespace {

// What the planner's default settings charge for a row and one condition on it.
constexpr double kRowCost = 0.0125;
// Where it has no statistics, the planner guesses that an equality keeps 0.5% of the rows. A LIMIT
// is not trusted to end a scan for rows as rare as that.
constexpr double kLeastTrustedShare = 0.01;

// A step of a plan that reads a relation.
struct RelationScan {
  sql::TableName relation;
  const json::Value* step = nullptr;
  double runs = 1;  // Below 1 for a scan that ends early.
};

std::string_view step_text(const json::Value& step, std::string_view key) {
  return json::text_of(json::member(step, key));
}

// How often `child` is run to its end, when `step` is run `runs` times.
double runs_of(const json::Value& child, const json::Value& step, double runs) {
  const std::string_view type = step_text(step, "Node Type");
  const std::string_view role = step_text(child, "Parent Relationship");
  const double start = plan_number(child, "Startup Cost");
  const double cost = plan_number(child, "Total Cost");
  const json::Value& outer =
      *std::ranges::find_if(plan_list(json::member(step, "Plans")), [&](const json::Value& each) {
        return step_text(each, "Parent Relationship") == "Outer" || &each == &child;
      });
  // Of an EXISTS, only the cost of its first row is part of the start.
  if (role == "InitPlan")
    return cost > 0 ? std::min(1.0, plan_number(step, "Startup Cost") / cost) : 1;
  if (role == "SubPlan") return std::max(1.0, runs * plan_number(step, "Plan Rows"));
  if (type == "Nested Loop" && role == "Inner")
    return std::max(1.0, runs * plan_number(outer, "Plan Rows"));
  if (type == "Limit" && cost > start)
    return runs * std::clamp((plan_number(step, "Total Cost") - start) / (cost - start), 0.0, 1.0);
  if (type == "Materialize") return std::min(runs, 1.0);
  // A window's start does not include the rows that its first frame needs.
  const bool needs_all_rows =
      plan_number(step, "Startup Cost") >= cost ||
      (type == "WindowAgg" && !step_text(child, "Node Type").starts_with("Index"));
  return needs_all_rows ? std::max(runs, 1.0) : runs;
}

void add_scans(const json::Value& step, double runs, std::vector<RelationScan>& scans) {
  if (const std::string_view name = step_text(step, "Relation Name"); !name.empty())
    scans.push_back({{std::string(step_text(step, "Schema")), std::string(name)}, &step, runs});
  for (const json::Value& child : plan_list(json::member(step, "Plans")))
    add_scans(child, runs_of(child, step, runs), scans);
}

// However often it is run, a scan counts as no more than its relation.
double scan_bytes(const RelationScan& scan, const ScanEstimator::Relation& relation) {
  if (relation.bytes == 0) return 0;
  const json::Value& step = *scan.step;
  const double cost = plan_number(step, "Total Cost");
  const double rows = plan_number(step, "Plan Rows");
  const bool is_filtered = !json::member(step, "Filter").is_null();
  const double all_pages = relation.bytes / relation.page_bytes;
  double pages = all_pages;
  double runs = scan.runs;
  if (step_text(step, "Node Type") == "Seq Scan") {
    const double all_rows = (cost - (all_pages * relation.page_cost)) / kRowCost;
    if (is_filtered && rows < kLeastTrustedShare * all_rows) runs = 1;
  } else {
    // The planner tells the pages of an index scan only through its cost.
    pages = std::max(1.0, (cost - (rows * kRowCost)) / relation.page_cost);
    if (!is_filtered && json::member(step, "Parallel Aware") != true)
      pages = std::min(pages, rows + 1);
  }
  return relation.page_bytes * std::min(all_pages, std::max(1.0, pages * runs));
}

// The statement that an EXPLAIN ANALYZE runs. Empty for any other SQL.
std::string_view analysed_statement(std::string_view sql, const Dialect& dialect) {
  const std::vector<sql::Token> tokens = dialect.tokenize(sql);
  auto next = std::ranges::find_if(tokens, [](const sql::Token& each) { return !each.is(";"); });
  if (next == tokens.end() || !next->is("explain")) return {};
  const auto options = ++next;
  if (next != tokens.end() && next->is("(")) {
    next = std::find_if(next, tokens.end(), [](const sql::Token& each) { return each.is(")"); });
    if (next != tokens.end()) ++next;
  } else {
    while (next != tokens.end() && next->is_any({"analyze", "analyse", "verbose"})) ++next;
  }
  // An option in quotes can be spelled in many ways, so each is taken for that one.
  const bool runs = std::any_of(options, next, [](const sql::Token& each) {
    return each.is_any({"analyze", "analyse"}) || each.text.ends_with('"');
  });
  return runs && next != tokens.end() ? sql.substr(next->text.data() - sql.data()) : "";
}

}  // namespace

ScanEstimator::Relations ScanEstimator::relations(const std::set<sql::TableName>& names,
                                                  const CallContext& context) {
  const auto key_of = [&](const sql::TableName& name) {
    return engine_.dialect().quote_table(name) + context.account_key();
  };
  Relations found;
  std::vector<std::string> schemas;
  std::vector<std::string> tables;
  for (const sql::TableName& name : names) {
    const auto known = relations_.find(key_of(name));
    found[name] = known.value_or(Relation());
    if (known) continue;
    schemas.push_back(name.database);
    tables.push_back(name.table);
  }
  if (tables.empty()) return found;
  const Query query{.sql = R"sql(
      SELECT n.nspname, c.relname, pg_catalog.pg_relation_size(c.oid),
        pg_catalog.current_setting('block_size'), pg_catalog.current_setting('seq_page_cost'),
        c.relkind IN ('r', 'm') AND NOT c.relhassubclass
      FROM ROWS FROM (pg_catalog.unnest($1::pg_catalog.name[]), pg_catalog.unnest($2::pg_catalog.name[])) AS wanted(schema, name)
      JOIN pg_catalog.pg_namespace n ON n.nspname = wanted.schema
      JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name)sql",
                    .parameters = {{"1", sql::postgres::array_text(schemas)},
                                   {"2", sql::postgres::array_text(tables)}}};
  for (const auto& row : engine_.fetch(query, context)) {
    const auto number = [&](std::size_t at) {
      return parse_number<double>(row.at(at)).value_or(0);
    };
    const sql::TableName name{row.at(0), row.at(1)};
    constexpr double kLeastPageCost = 0.01;
    found[name] = {number(2), number(3), std::max(number(4), kLeastPageCost), row.at(5) == "true"};
    relations_.keep(key_of(name), found[name]);
  }
  return found;
}

std::optional<std::uint64_t> ScanEstimator::planned_bytes(const Query& query,
                                                          const CallContext& context) {
  const auto plan = try_plan(engine_, "EXPLAIN (FORMAT JSON, VERBOSE) ", query, context);
  if (!plan) return std::nullopt;
  std::vector<RelationScan> scans;
  add_scans(*plan, 1, scans);
  std::set<sql::TableName> names;
  for (const RelationScan& scan : scans) names.insert(scan.relation);
  const Relations sizes = relations(names, context);
  double bytes = 0;
  for (const RelationScan& scan : scans) bytes += scan_bytes(scan, sizes.at(scan.relation));
  return whole_bytes(bytes);
}

std::optional<std::uint64_t> ScanEstimator::estimate(const Query& query,
                                                     const CallContext& context) {
  if (!query.is_select) {
    Query analysed = query;
    analysed.sql = analysed_statement(query.sql, engine_.dialect());
    analysed.is_select = true;
    return analysed.sql.empty() ? std::nullopt : estimate(analysed, context);
  }
  double bytes = 0;
  for (const auto& [name, relation] :
       relations({query.tables.begin(), query.tables.end()}, context))
    bytes += relation.is_plain ? relation.bytes : HUGE_VAL;
  // The server does not tell what a statement has read, so a budget is charged the estimate.
  if (bytes == 0 || (!query.scanned_bytes && is_far_below_limit(bytes, query))) return std::nullopt;
  json::Array key = {query.sql, query.database, context.account_key()};
  for (const Parameter& parameter : query.parameters)
    key.push_back(parameter.is_null ? json::Value() : json::Value(parameter.text));
  return estimates_.get(sha256(json::write(key)), [&] { return planned_bytes(query, context); });
}

}  // namespace assay::engine::postgres
