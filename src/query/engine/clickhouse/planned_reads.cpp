#include "query/engine/clickhouse/planned_reads.h"

#include <fmt/core.h>

#include <ranges>

#include "base/text.h"
#include "query/engine/query_plan.h"
#include "query/sql/clickhouse_syntax.h"

namespace assay::engine::clickhouse {
namespace {

using sql::clickhouse::Syntax;

std::vector<PlannedRead::Column> planned_columns(const json::Value& list) {
  std::vector<PlannedRead::Column> columns;
  for (const json::Value& each : plan_list(list)) {
    columns.push_back({std::string(json::text_of(json::member(each, "Name"))),
                       std::string(json::text_of(json::member(each, "Type")))});
  }
  return columns;
}

bool only_counts(const json::Value& aggregating) {
  return plan_list(json::member(aggregating, "Keys")).empty() &&
         std::ranges::all_of(plan_list(json::member(aggregating, "Aggregates")),
                             [](const json::Value& each) {
                               return plan_list(json::member(each, "Arguments")).empty();
                             });
}

// Whether the step gives no row before it has had them all.
bool needs_all_rows(const json::Value& step, std::string_view type) {
  if (type == "Sorting") return json::member(step, "Prefix Sort Description").is_null();
  return type.find("Aggregat") != std::string_view::npos ||
         is_one_of(type, {"CreatingSet", "Cube", "Rollup", "TotalsHaving"});
}

// `read` has what the steps above ask of the rows. This adds what `step` asks.
void add_demands(const json::Value& step, std::string_view type, PlannedRead& read) {
  if (needs_all_rows(step, type)) {
    // A filter above it is on what it has computed.
    read = {.is_filtered = read.is_filtered && type == "Sorting",
            .is_only_counted = type == "Aggregating" && only_counts(step)};
  } else if (type == "Limit" && json::member(step, "Reads All Data") != true) {
    read = {.wanted_rows = plan_number(step, "Limit") + plan_number(step, "Offset"),
            .is_filtered = json::member(step, "With Ties") == true};
  } else if (!is_one_of(type, {"Expression", "Union", "Sorting", "ReadFromMerge", "CreatingSets",
                               "JoinLazyColumnsStep"})) {
    read.is_filtered = true;
  }
}

PlannedRead finish_read(const json::Value& step, std::string_view type, PlannedRead read) {
  read.step = type;
  read.table = json::text_of(json::member(step, "Description"));
  read.columns = planned_columns(json::member(step, "Header"));
  const json::Value& early = json::member(step, "Prewhere info");
  read.is_filtered = read.is_filtered || !early.is_null();
  read.first_columns = planned_columns(json::member(
      json::member(json::member(early, "Prewhere filter"), "Prewhere filter expression"),
      "Inputs"));
  const auto indexes = plan_list(json::member(step, "Indexes"));
  read.granules = indexes.empty() ? plan_number(step, "Granules")
                                  : plan_number(indexes.back(), "Selected Granules");
  read.all_granules =
      indexes.empty() ? read.granules : plan_number(indexes.front(), "Initial Granules");
  return read;
}

void add_reads(const json::Value& step, PlannedRead demands, PlannedReads& found) {
  const std::string_view type = json::text_of(json::member(step, "Node Type"));
  const auto below = plan_list(json::member(step, "Plans"));
  // A prepared source holds what the metadata told, such as a count.
  if (below.empty() && type.starts_with("ReadFrom") && type != "ReadFromPreparedSource") {
    found.reads.push_back(finish_read(step, type, std::move(demands)));
    return;
  }
  found.builds_sets = found.builds_sets || type.find("CreatingSet") != std::string_view::npos;
  add_demands(step, type, demands);
  for (const json::Value& next : below) {
    // A join holds all of its right side.
    const bool is_held = type == "Join" && &next != below.data();
    add_reads(next, is_held ? PlannedRead{.is_filtered = true} : demands, found);
  }
}

// `with` has the WITH clauses around `node`, as far as their names are known there.
void add_value_subqueries(const Syntax& node, const Syntax* parent, std::vector<std::string> with,
                          std::vector<std::string>& found) {
  using Kind = Syntax::Kind;
  std::string earlier;
  if (const Syntax* clause = node.kind == Kind::kSelect ? node.clause("with") : nullptr) {
    for (const Syntax& item : clause->children) {
      with.push_back(earlier);
      add_value_subqueries(item, clause, with, found);
      with.pop_back();
      earlier += fmt::format("{} {}", earlier.empty() ? "WITH" : ",", item.text);
    }
    with.push_back(earlier);
  }
  for (const Syntax& child : node.children) {
    if (!child.is(Kind::kClause, "with")) add_value_subqueries(child, &node, with, found);
  }
  if (!node.is_subquery() || parent == nullptr ||
      contains(std::array{Kind::kTable, Kind::kCommonTable, Kind::kQuery}, parent->kind))
    return;
  std::string sql(node.children[0].text);
  for (const auto& outer : std::views::reverse(with)) {
    if (!outer.empty()) sql = fmt::format("{} SELECT * FROM ({})", outer, sql);
  }
  found.push_back(std::move(sql));
}

}  // namespace

std::optional<PlannedReads> plan_reads(Engine& engine, const Query& query,
                                       const CallContext& context) {
  const auto plan =
      try_plan(engine, "EXPLAIN json = 1, header = 1, indexes = 1, actions = 1 ", query, context);
  if (!plan) return std::nullopt;
  PlannedReads found;
  add_reads(*plan, {}, found);
  return found;
}

std::optional<std::vector<std::string>> value_subqueries(std::string_view select) {
  std::vector<std::string> found;
  try {
    add_value_subqueries(sql::clickhouse::parse_select(select), nullptr, {}, found);
  } catch (const Error&) {
    return std::nullopt;
  }
  return found;
}

}  // namespace assay::engine::clickhouse
