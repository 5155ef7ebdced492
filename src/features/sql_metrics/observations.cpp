#include "features/sql_metrics/observations.h"

#include <fmt/core.h>

#include "base/calendar/instant.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "features/snapshots/timeline.h"
#include "features/sql_metrics/schedule.h"
#include "query/warehouse/kept_policy.h"

namespace assay::sql_metrics {
namespace {

// Data under a definition that was not theirs says nothing of how a KPI stands.
constexpr std::string_view kOutsideSeries = "-";

// Equal for observations that a policy cannot tell apart.
std::string reading_of(const warehouse::Origins& origins) {
  json::Array parts;
  for (const warehouse::Origin& origin : warehouse::without_maker(origins))
    parts.push_back(json::Object{{"sql", origin.sql}, {"policy", origin.policy}});
  return sha256(json::write(parts));
}

}  // namespace

std::string Observations::source_ids_of(const warehouse::Receipt& receipt) const {
  std::string ids;
  for (std::string_view table : receipt.tables) {
    if (consume(table, "cubes."))
      ids = store::SourceIds::joined(ids, definitions_.find(snapshots::Kind::kCube, table)
                                              .value_or(snapshots::Version())
                                              .source_ids);
  }
  return ids.empty() ? definitions_.source_ids().id_of(receipt.source) : ids;
}

Observation Observations::observe(const Question& question, std::string_view trigger,
                                  warehouse::QuerySession& session) {
  const std::int64_t now = unix_milliseconds();
  const std::optional<std::int64_t> as_of = read_instant("as_of", question.as_of);
  if (snapshots::is_ahead(as_of.value_or(now), now))
    throw Error(ErrorCode::kInvalidArgument, "An observation's as_of cannot be in the future.",
                "Leave it out for now.");
  const std::unique_ptr<Evaluation> evaluation = metrics_.open(question, session, now);
  if (const auto failed = failed_input(evaluation->facts().name, session.caller().database_role,
                                       definitions_, cubes_, session.warehouse());
      failed && !as_of) {
    throw Error(ErrorCode::kUnavailable, "The metric was not observed. " + *failed,
                "describe_cube says why. Refresh the cube, and observe again.");
  }
  const json::Value value = evaluation->value();
  const warehouse::Receipt& receipt = evaluation->total().receipt();
  const Evaluation::Facts& facts = evaluation->facts();
  const Verdict verdict = evaluation->check().value_or(Verdict());
  warehouse::Origins origins = receipt.origins;
  warehouse::add_origins(origins, session.warehouse().receipts().origins(verdict.result_id));
  warehouse::check_common_view(session.warehouse(), origins, "An observation", session.context());
  for (const std::string& id : {receipt.id, verdict.result_id})
    session.warehouse().receipts().share(id, session.caller());

  // Users' stores hold this shape: add to it, and never rename.
  const json::Object body = {
      {"version", facts.version ? json::Value(*facts.version) : json::Value()},
      {"value", value},
      {"params", facts.params_changed},
      {"ok", verdict.ok ? json::Value(*verdict.ok) : json::Value()},
      {"status", json::string_or_null(verdict.status)},
      {"verdict", verdict.row},
      {"error", json::string_or_null(verdict.error)},
      {"trigger", trigger},
      {"observed_at", now},
      {"observed_by", session.caller().id},
      {"snapshot_time", facts.snapshot_time},
      {"result_id", receipt.id},
      {"check_result_id", json::string_or_null(verdict.result_id)},
      {"source", receipt.source},
      {"tables", json::strings(receipt.tables)},
      {"reading", reading_of(origins)},
      {"warnings", json::strings(receipt.warnings)}};
  const std::string variant = !facts.is_latest && !facts.was_in_force ? std::string(kOutsideSeries)
                              : facts.params_changed.empty()          ? ""
                                                             : json::write(facts.params_changed);
  const std::int64_t data_time = std::min(as_of.value_or(now), now);
  const auto made = store_.run_durably(
      "INSERT INTO observations (id, metric, database_role, variant, data_time, body, source_ids) "
      "VALUES ((SELECT COALESCE(MAX(id), 0) + 1 FROM observations), $1, $2, $3, $4, $5, $6) "
      "RETURNING "
      "id",
      {key_of(facts.name), session.caller().database_role, variant, data_time, json::write(body),
       source_ids_of(receipt)});
  return {made.at(0).integer(0), facts.name, data_time, json::Record(body)};
}

std::vector<Observation> Observations::visible(std::string_view condition,
                                               store::Parameters parameters,
                                               const CallContext& context) const {
  std::vector<Observation> found;
  std::map<std::string, bool> may_read;
  for (const store::Record& record : store_.run(
           fmt::format("SELECT id, metric, data_time, body FROM observations WHERE metric = $1 AND "
                       "database_role = $2 AND {} {}",
                       definitions_.source_ids().own_rows(), condition),
           parameters)) {
    Observation observation{record.integer(0), snapshots::Definitions::name_in(record.text(1)),
                            record.integer(2), json::Record::parse(record.text(3))};
    const json::Record& facts = observation.facts;
    const auto [known, is_new] = may_read.try_emplace(
        json::write(json::Array{facts["tables"], facts["version"], facts["reading"]}));
    if (is_new) {
      known->second = cubes_.may_read(facts.text("result_id"), facts.texts("tables"), context) &&
                      cubes_.may_read(facts.text("check_result_id"), {}, context);
    }
    if (known->second) found.push_back(std::move(observation));
  }
  return found;
}

std::vector<Observation> Observations::history(const std::string& metric, std::int64_t limit,
                                               const CallContext& context) const {
  // One from a clock that was ahead goes just before those that were made after it.
  return visible(
      "ORDER BY CASE WHEN data_time <= $4 THEN data_time ELSE COALESCE((SELECT MIN(data_time) FROM "
      "observations AS later WHERE later.metric = $1 AND later.id > observations.id AND "
      "later.data_time <= $4), data_time) END DESC, id DESC LIMIT $3",
      {key_of(metric), context.database_role(), limit, unix_milliseconds() + snapshots::kClockSkew},
      context);
}

std::vector<Observations::Series> Observations::series(const CallContext& context) const {
  std::vector<Series> all;
  for (const store::Record& record : store_.run("SELECT DISTINCT metric, variant FROM observations "
                                                "WHERE database_role = $1 AND variant <> $2",
                                                {context.database_role(), kOutsideSeries})) {
    std::string metric = snapshots::Definitions::name_in(record.text(0));
    if (key_of(metric) == record.text(0) &&
        !definitions_.is_retired(snapshots::Kind::kMetric, metric))
      all.push_back({std::move(metric), record.text(1)});
  }
  std::ranges::sort(all, {},
                    [](const Series& each) { return std::tie(each.metric, each.variant); });
  return all;
}

std::optional<Observation> Observations::first(std::string_view condition, const Series& series,
                                               std::int64_t time,
                                               const CallContext& context) const {
  std::vector<Observation> found =
      visible(fmt::format("AND variant = $3 AND {} LIMIT 1", condition),
              {key_of(series.metric), context.database_role(), series.variant, time}, context);
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

std::optional<Observation> Observations::last(const Series& series, std::int64_t time,
                                              const CallContext& context) const {
  return first("data_time <= $4 ORDER BY data_time DESC, id DESC", series, time, context);
}

std::optional<Observation> Observations::latest(const Series& series,
                                                const CallContext& context) const {
  const std::int64_t now = unix_milliseconds();
  std::optional<Observation> past = last(series, now, context);
  std::optional<Observation> ahead = first("data_time > $4 ORDER BY id DESC", series, now, context);
  return ahead && (!past || ahead->id > past->id) ? ahead : past;
}

std::vector<std::string> Observations::withheld(std::span<const Series> all,
                                                const warehouse::Warehouse& warehouse,
                                                const CallContext& context) const {
  constexpr std::size_t kMaxBytes = 300;
  std::vector<std::string> names;
  std::string reason;
  for (const Series& series : all) {
    const auto newest = store_.run(
        fmt::format("SELECT body FROM observations WHERE metric = $1 AND database_role = $2 AND "
                    "variant = $3 AND {} ORDER BY data_time DESC, id DESC LIMIT 1",
                    definitions_.source_ids().own_rows()),
        {key_of(series.metric), context.database_role(), series.variant});
    if (newest.empty() || contains(names, series.metric)) continue;
    const auto facts = json::Record::parse(newest.front().text(0));
    warehouse::Origins origins;
    for (const char* key : {"result_id", "check_result_id"})
      warehouse::add_origins(origins, warehouse.receipts().origins(facts.text(key)));
    const auto objection =
        warehouse::policy_objection(warehouse, warehouse::without_maker(origins), context);
    if (!objection) continue;
    if (names.empty()) reason = *objection;
    names.push_back(series.metric);
  }
  if (names.empty()) return {};
  return {fmt::format("The recorded values of {} are withheld under the policy. {}",
                      abbreviate(join(names, ", "), kMaxBytes), abbreviate(reason, kMaxBytes))};
}

}  // namespace assay::sql_metrics
