#include "features/reports/trace.h"

#include <chrono>
#include <ranges>

#include "base/text.h"
#include "base/time.h"

namespace assay::reports {
namespace {

constexpr std::int64_t kSecond = 1'000'000;
constexpr std::int64_t kExpiryInterval = 3600 * kSecond;
// How far back, among all of a caller's steps, an analysis is looked for.
constexpr std::int64_t kMaxScanned = 10 * Trace::kMaxSteps;

// People who share a credential each have a trace of their own, if they give their labels.
std::string owner_of(const Caller& caller) {
  return caller.label.empty() ? caller.id : caller.id + '\n' + caller.label;
}

Step step_of(const store::Record& record) {
  return {record.text(0), record.integer(1), record.text(2), record.integer(3),
          record.integer(4) != 0};
}

}  // namespace

void Trace::add(const Caller& caller, const Step& step) {
  const std::int64_t now = std::chrono::duration_cast<std::chrono::microseconds>(
                               std::chrono::system_clock::now().time_since_epoch())
                               .count();
  // The time also orders the steps, so two of one process never share it.
  std::int64_t last = last_time_;
  while (!last_time_.compare_exchange_weak(last, std::max(now, last + 1))) continue;
  store_.run(
      "INSERT INTO steps (owner, analysis, at, tool, microseconds, succeeded, facts) VALUES ($1, "
      "COALESCE(NULLIF($2, ''), (SELECT analysis FROM steps WHERE owner = $1 ORDER BY at DESC "
      "LIMIT 1), 'default'), "
      "$3, $4, $5, $6, $7)",
      {owner_of(caller), step.analysis, std::max(now, last + 1), step.tool, step.microseconds,
       std::int64_t{step.succeeded}, json::write(step.facts)});
  if (now - last_expiry_ < kExpiryInterval) return;
  last_expiry_ = now;
  // The index begins with the owner. Hopping from one to the next spares reading every step.
  store_.run(
      "DELETE FROM steps WHERE at < $1 AND owner IN (WITH RECURSIVE owners (name) AS (SELECT "
      "MIN(owner) FROM steps UNION ALL SELECT (SELECT MIN(owner) FROM steps WHERE owner > name) "
      "FROM owners WHERE name IS NOT NULL) SELECT name FROM owners)",
      {now - static_cast<std::int64_t>(kept_days_ * kSecondsPerDay * kSecond)});
}

std::string Trace::analysis(const Caller& caller, const std::string& given) {
  if (!given.empty()) return std::string(utf8_prefix(given, kMaxNameBytes));
  const auto latest = store_.run(
      "SELECT analysis FROM steps WHERE owner = $1 ORDER BY at DESC LIMIT 1", {owner_of(caller)});
  return latest.empty() ? "default" : latest.front().text(0);
}

std::vector<Step> Trace::steps(const Caller& caller, const std::string& analysis) {
  const auto records = store_.run(
      "SELECT * FROM (SELECT analysis, at, tool, microseconds, succeeded, facts FROM steps WHERE "
      "owner = $1 "
      "ORDER BY at DESC LIMIT $3) AS latest WHERE analysis = $2 ORDER BY at DESC LIMIT $4",
      {owner_of(caller), this->analysis(caller, analysis), kMaxScanned, kMaxSteps});
  std::vector<Step> all;
  for (const store::Record& record : std::views::reverse(records)) {
    Step& step = all.emplace_back(step_of(record));
    step.facts = json::parse(record.text(5)).as_object();
    if (activity_of_) step.activity = activity_of_(step.tool);
  }
  return all;
}

void Trace::keep_notes(const Caller& caller, bool keeps) {
  store_.run(keeps ? "DELETE FROM without_notes WHERE owner = $1"
                   : "INSERT INTO without_notes (owner) VALUES ($1) ON CONFLICT DO NOTHING",
             {owner_of(caller)});
}

bool Trace::keeps_notes(const Caller& caller) {
  return store_.run("SELECT 1 FROM without_notes WHERE owner = $1", {owner_of(caller)}).empty();
}

std::vector<Step> Trace::recent(const Caller& caller) {
  std::vector<Step> all;
  for (const store::Record& record :
       store_.run("SELECT analysis, at, tool, microseconds, succeeded FROM steps WHERE owner = $1 "
                  "ORDER BY at DESC LIMIT $2",
                  {owner_of(caller), kMaxScanned}))
    all.push_back(step_of(record));
  return all;
}

}  // namespace assay::reports
