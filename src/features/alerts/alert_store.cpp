#include "features/alerts/alert_store.h"

#include "base/time.h"

namespace assay::alerts {
namespace {

constexpr std::int64_t kKeptSweeps = 5000;
constexpr std::int64_t kEventMilliseconds = 90 * kSecondsPerDay * 1000;

}  // namespace

std::optional<std::int64_t> Switches::value(const std::string& rule,
                                            const std::string& name) const {
  const auto found = values.find({rule, name});
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

bool Switches::is_enabled(const Rule& rule) const {
  return value(rule.name, "enabled").value_or(rule.is_enabled ? 1 : 0) != 0;
}

Tier Switches::tier_of(const Rule& rule) const {
  const auto set = value(rule.name, "tier");
  return set ? kTiers.at(*set) : rule.tier;
}

std::int64_t Switches::muted_until(const Rule& rule) const {
  const std::int64_t until = value(rule.name, "muted_until").value_or(0);
  return until > unix_milliseconds() ? until : 0;
}

bool Switches::is_active(const Rule& rule) const {
  return are_all_enabled() && is_enabled(rule) && muted_until(rule) == 0;
}

std::string AlertStore::key_of(const std::string& rule) const {
  if (!rule.empty()) return definitions_.key_of(snapshots::Kind::kAlert, rule);
  // The switch for all alerts goes with the default source.
  store::SourceIds& ids = definitions_.source_ids();
  const std::string id = ids.lasting_id({});
  return ids.is_bare() || id == store::SourceIds::first_id(ids.default_name()) ? "" : "@" + id;
}

Switches AlertStore::switches() const {
  std::map<std::string, std::string> names = definitions_.names_by_key(snapshots::Kind::kAlert);
  names[key_of("")] = "";
  Switches all;
  for (const store::Record& record :
       store_.run("SELECT rule, name, value FROM alert_switches", {})) {
    if (names.contains(record.text(0)))
      all.values[{names.at(record.text(0)), record.text(1)}] = record.integer(2);
  }
  return all;
}

void AlertStore::set(const std::string& rule, const char* name, std::int64_t value) {
  store_.run_durably(
      "INSERT INTO alert_switches (rule, name, value) VALUES ($1, $2, $3) "
      "ON CONFLICT (rule, name) DO UPDATE SET value = $3",
      {key_of(rule), name, value});
}

AlertStore::Stored AlertStore::state(const std::string& rule) const {
  const auto found =
      store_.run("SELECT revision, state FROM alert_states WHERE rule = $1", {key_of(rule)});
  if (found.empty()) return {};
  return {found.front().integer(0), AlertState::decode(found.front().text(1))};
}

std::map<std::string, AlertStore::Stored> AlertStore::states() const {
  const std::map<std::string, std::string> names =
      definitions_.names_by_key(snapshots::Kind::kAlert);
  std::map<std::string, Stored> all;
  for (const store::Record& record :
       store_.run("SELECT rule, revision, state FROM alert_states", {})) {
    if (names.contains(record.text(0)))
      all[names.at(record.text(0))] = {record.integer(1), AlertState::decode(record.text(2))};
  }
  return all;
}

std::vector<std::string> AlertStore::rules_with_pending() const {
  std::vector<std::string> rules;
  for (const store::Record& record :
       store_.run("SELECT rule FROM alert_states WHERE pending > 0", {})) {
    std::string rule = snapshots::Definitions::name_in(record.text(0));
    if (key_of(rule) == record.text(0)) rules.push_back(std::move(rule));
  }
  return rules;
}

bool AlertStore::replace(const std::string& rule, std::int64_t revision, const AlertState& state,
                         bool is_durable) {
  constexpr std::string_view kSql =
      "INSERT INTO alert_states (rule, revision, pending, state) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (rule) DO UPDATE SET revision = $2, pending = $3, state = $4 "
      "WHERE alert_states.revision + 1 = $2 RETURNING revision";
  const auto run = is_durable ? &store::Store::run_durably : &store::Store::run;
  return !(store_.*run)(kSql,
                        {key_of(rule), revision + 1, std::ssize(state.pending), state.encode()})
              .empty();
}

// Users' stores hold this shape: add to it, and never rename.
json::Object event_of(const std::string& rule, const Notice& notice, const char* status,
                      const std::string& output, std::int64_t time) {
  return {{"rule_name", rule},
          {"entity_key", notice.entity},
          {"transition", notice.transition},
          {"status", status},
          {"score", notice.score},
          {"action_output", json::string_or_null(output)},
          {"error",
           json::string_or_null(notice.last_error.empty() ? notice.detail : notice.last_error)},
          {"attempts", notice.attempts},
          {"idempotency_key", notice.key},
          {"result_id", json::string_or_null(notice.result_id)},
          {"queued_at", format_instant(notice.at)},
          {"ts", format_instant(time)}};
}

void AlertStore::add_event(const std::string& rule, const Notice& notice, const char* status,
                           const std::string& output) {
  const std::int64_t now = unix_milliseconds();
  store_.run(
      "INSERT INTO alert_events (id, rule, at, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO "
      "NOTHING",
      {notice.key, key_of(rule), now, json::write(event_of(rule, notice, status, output, now))});
}

bool AlertStore::has_event(const std::string& key) const {
  return !store_.run("SELECT at FROM alert_events WHERE id = $1", {key}).empty();
}

std::vector<json::Object> AlertStore::events(const std::string& rule, std::int64_t limit) const {
  std::string keys = " ";
  for (const auto& [key, name] : definitions_.names_by_key(snapshots::Kind::kAlert)) {
    if (rule.empty() || rule == name) keys += key + " ";
  }
  std::vector<json::Object> found;
  for (const store::Record& record :
       store_.run("SELECT body FROM alert_events WHERE REPLACE($1, ' ' || rule || ' ', '') <> $1 "
                  "ORDER BY at DESC, id LIMIT $2",
                  {keys, limit}))
    found.push_back(json::parse(record.text(0)).as_object());
  return found;
}

std::int64_t AlertStore::add_sweep(const json::Object& sweep, const std::string& source_ids) {
  const std::int64_t id = store_
                              .run(
                                  "INSERT INTO alert_sweeps (id, body, source_ids) VALUES ((SELECT "
                                  "COALESCE(MAX(id), 0) + 1 FROM "
                                  "alert_sweeps), $1, $2) RETURNING id",
                                  {json::write(sweep), source_ids})
                              .at(0)
                              .integer(0);
  constexpr std::int64_t kSweepsBetweenExpiries = 100;
  if (id % kSweepsBetweenExpiries == 0) {
    store_.run("DELETE FROM alert_sweeps WHERE id <= $1", {id - kKeptSweeps});
    store_.run("DELETE FROM alert_events WHERE at < $1",
               {unix_milliseconds() - kEventMilliseconds});
  }
  return id;
}

std::vector<json::Object> AlertStore::sweeps(std::int64_t limit) const {
  std::vector<json::Object> found;
  for (const store::Record& record :
       store_.run("SELECT id, body FROM alert_sweeps WHERE " +
                      definitions_.source_ids().own_rows() + " ORDER BY id DESC LIMIT $1",
                  {limit}))
    found.emplace_back(json::parse(record.text(1)).as_object())["sweep_id"] = record.integer(0);
  return found;
}

}  // namespace assay::alerts
