#include "features/catalog/finder/health.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/catalog/lineage.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/kept_policy.h"

namespace assay::catalog {
namespace {

using dbt::Outcome;
using dbt::Outcomes;

constexpr double kElementarySeconds = 3;
constexpr std::size_t kNamed = 10;

bool has_failed(const Outcome& outcome) {
  return is_one_of(outcome.status, {"error", "fail", "runtime error"});
}

// Both write UTC, but Elementary with a space.
std::string second_of(const Outcome& outcome) {
  return replace_all(outcome.at.substr(0, 19), " ", "T");
}

class Elementary {
 public:
  Elementary(const warehouse::Source& source, std::string database, CallContext context)
      : source_(source), database_(std::move(database)), context_(std::move(context)) {}

  // The latest for each id, among the rows whose `key` is one of `wanted`. Its versions differ in
  // their columns, so all but the key, the status and the time may be missing.
  Outcomes latest(const char* name, const char* key, std::span<const std::string> wanted,
                  const char* id, const char* time) const {
    const sql::TableName table{database_, name};
    if (wanted.empty() || !source_.may_read(table, context_) ||
        !source_.engine->has_table(table, context_) ||
        warehouse::hides_any_of(source_, table, context_))
      return {};
    const auto columns = source_.engine->describe(table, context_).columns;
    const auto if_there = [&](const char* column, const char* otherwise) {
      return std::ranges::count(columns, column, &engine::ColumnDescription::name) > 0 ? column
                                                                                       : otherwise;
    };
    const engine::Dialect& dialect = source_.engine->dialect();
    // Past the guard, which keeps callers' SQL out of these tables while any model is private.
    engine::BoundSql bound = dialect.bind(
        fmt::format("SELECT {0}, status, {1}, {2}, {3} FROM {4} WHERE {5} IN {{ids:Array(String)}} "
                    "AND {1} IS NOT NULL ORDER BY {1} DESC LIMIT 2000",
                    if_there(id, key), time, if_there("max_loaded_at", "NULL"),
                    if_there("failures", "NULL"), dialect.quote_table(table), key),
        {{"ids", json::strings(wanted)}});
    const auto rows = source_.engine->fetch({.sql = std::move(bound.sql),
                                             .parameters = std::move(bound.parameters),
                                             .tables = {table},
                                             .is_select = true},
                                            context_);
    Outcomes outcomes;
    for (const auto& row : rows) {
      const Outcome outcome{to_lower(row.at(1)), row.at(2), row.at(3) == "null" ? "" : row.at(3),
                            parse_number<std::int64_t>(row.at(4))};
      // One run of an anomaly test has a row for each measure.
      Outcome& kept = outcomes.try_emplace(row.at(0), outcome).first->second;
      if (kept.at == outcome.at && !has_failed(kept) && outcome.status != "pass") kept = outcome;
    }
    return outcomes;
  }

 private:
  const warehouse::Source& source_;
  std::string database_;
  CallContext context_;
};

struct Evidence {
  Outcomes runs;
  Outcomes tests;
  Outcomes freshness;
  std::vector<std::string> origins;
};

Evidence from_files(const Entry& entry, std::span<const std::string> checked, dbt::Target& target,
                    const CallContext& context) {
  Evidence evidence;
  for (const auto& file : target.outcomes(context)) {
    const auto take = [&](const std::string& id, Outcomes& into) {
      if (const auto found = file->find(id); found != file->end()) into.insert(*found);
    };
    for (const Test& test : entry.tests) take(test.id, evidence.tests);
    const auto own = file->find(entry.id);
    const bool is_run = own != file->end() && entry.kind != Entry::Kind::kSource &&
                        own->second.max_loaded_at.empty();
    if (is_run) evidence.runs.insert(*own);
    for (const std::string& id : checked) take(id, evidence.freshness);
    if (!is_run) take(entry.id, evidence.freshness);
  }
  if (!evidence.runs.empty() || !evidence.tests.empty() || !evidence.freshness.empty())
    evidence.origins.emplace_back("dbt");
  return evidence;
}

void fill_in(Evidence& evidence, const Entry& entry, std::span<const std::string> checked,
             const Elementary& elementary) {
  const auto fill = [&](Outcomes& known, const auto&... arguments) {
    for (auto& [id, outcome] : elementary.latest(arguments...)) {
      const auto [kept, is_new] = known.try_emplace(id, outcome);
      if (!is_new && second_of(kept->second) >= second_of(outcome)) continue;
      kept->second = std::move(outcome);
      if (!contains(evidence.origins, "elementary")) evidence.origins.emplace_back("elementary");
    }
  };
  const std::span own(&entry.id, 1);
  if (entry.kind != Entry::Kind::kSource)
    fill(evidence.runs, "dbt_run_results", "unique_id", own, "unique_id", "generated_at");
  fill(evidence.tests, "elementary_test_results", "model_unique_id", own, "test_unique_id",
       "detected_at");
  fill(evidence.freshness, "dbt_source_freshness_results", "unique_id", checked, "unique_id",
       "snapshotted_at");
  // Elementary's history also has tests that were since removed, or that are private.
  const auto is_gone = [&](const auto& result) {
    return result.first != entry.id &&
           std::ranges::count(entry.tests, result.first, &Test::id) == 0;
  };
  if (!entry.tests.empty()) std::erase_if(evidence.tests, is_gone);
}

json::Object tests_of(const Entry& entry, const Outcomes& results,
                      const warehouse::PrivateTables& hidden) {
  std::map<std::string, std::size_t> counts;
  json::Array failing;
  for (const auto& [id, outcome] : results) {
    ++counts[has_failed(outcome) ? "fail" : outcome.status];
    if ((!has_failed(outcome) && outcome.status != "warn") || failing.size() == kNamed) continue;
    const auto test = std::ranges::find(entry.tests, id, &Test::id);
    const bool is_known = test != entry.tests.end();
    failing.push_back(json::Object{
        {"test", is_known ? test->name : hidden.scrub(id)},
        {"column", json::string_or_null(is_known ? test->column : "")},
        {"status", outcome.status},
        {"failures", outcome.failures ? json::Value(*outcome.failures) : json::Value()},
        {"at", outcome.at}});
  }
  const std::size_t ran = counts["pass"] + counts["warn"] + counts["fail"];
  return {{"passed", counts["pass"]},
          {"warned", counts["warn"]},
          {"failed", counts["fail"]},
          {"not_run", entry.tests.size() - std::min(entry.tests.size(), ran)},
          {"failing", std::move(failing)}};
}

// By the rules alone, since the model may not be built.
bool is_governed(const warehouse::Source& source, const Entry& entry, const CallContext& context) {
  return source.policy &&
         !source.policy->access(context)->view(source.name, entry.table).hides_nothing();
}

json::Object freshness_of(const Outcome& outcome) {
  return {{"status", outcome.status},
          {"max_loaded_at", json::string_or_null(outcome.max_loaded_at)},
          {"checked_at", outcome.at}};
}

const char* verdict_on(const Evidence& evidence, const Entry& entry) {
  bool warns = false;
  for (const Outcomes* group : {&evidence.runs, &evidence.tests, &evidence.freshness}) {
    for (const auto& [id, outcome] : *group) {
      if (has_failed(outcome) && (group != &evidence.freshness || id == entry.id)) return "failing";
      warns = warns || !is_one_of(outcome.status, {"success", "pass", "no-op", "reused"});
    }
  }
  if (warns) return "warning";
  return evidence.runs.empty() && evidence.tests.empty() && !evidence.freshness.contains(entry.id)
             ? "unknown"
             : "ok";
}

}  // namespace

json::Object health_of(const Found& found, Finder& finder, std::vector<std::string>& warnings,
                       const CallContext& context) {
  const Entry& entry = *found.entry;
  dbt::Target& target = *finder.inputs().dbt;
  std::vector<const Entry*> sources;
  std::vector<std::string> checked;
  if (entry.kind == Entry::Kind::kSource) checked.push_back(entry.id);
  for (const Relative& relative : relatives_of(*found.catalog, entry, Direction::kUpstream)) {
    if (relative.entry->kind == Entry::Kind::kSource)
      checked.push_back(sources.emplace_back(relative.entry)->id);
  }

  Evidence evidence = from_files(entry, checked, target, context);
  const auto project = target.project(context);
  const std::string& database = project->elementary_database;
  try {
    if (!database.empty()) {
      fill_in(evidence, entry, checked,
              {finder.warehouse().source(entry.source, context), database,
               context.with_timeout(kElementarySeconds)});
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    warnings.push_back(std::string("Elementary's tables could not be read. ") + error.what());
  }

  // A count of failing rows, and the newest row's time, are of rows that a rule may hide.
  if (is_governed(finder.warehouse().source(entry.source), entry, context)) {
    for (auto& [id, outcome] : evidence.tests) outcome.failures.reset();
    for (auto& [id, outcome] : evidence.freshness) outcome.max_loaded_at.clear();
  }

  json::Object health = {{"status", verdict_on(evidence, entry)},
                         {"last_run", nullptr},
                         {"tests", tests_of(entry, evidence.tests, *project->private_tables)},
                         {"freshness", nullptr},
                         {"stale_sources", json::Array()},
                         {"origins", json::strings(evidence.origins)}};
  for (const auto& [id, run] : evidence.runs)
    health["last_run"] = json::Object{{"status", run.status}, {"at", run.at}};
  if (evidence.freshness.contains(entry.id))
    health["freshness"] = freshness_of(evidence.freshness[entry.id]);
  json::Array& stale = health["stale_sources"].as_array();
  for (const Entry* source : sources) {
    const auto result = evidence.freshness.find(source->id);
    if (result == evidence.freshness.end() || result->second.status == "pass" ||
        stale.size() == kNamed)
      continue;
    stale.emplace_back(freshness_of(result->second)).as_object()["name"] = source->name;
  }
  return health;
}

}  // namespace assay::catalog
