#include "features/alerts/state.h"

#include "base/hash.h"
#include "base/json_record.h"
#include "features/snapshots/timeline.h"

namespace assay::alerts {
namespace {

Notice notice_of(std::string entity, const char* transition, json::Value score, std::int64_t now) {
  return {random_id("alert_") + random_id(""), std::move(entity), transition, std::move(score),
          now};
}

}  // namespace

AlertState::Step AlertState::advance(const Rule& rule, const EntityResults& results,
                                     std::int64_t now) {
  if (subject != rule.subject()) entities.clear();
  subject = rule.subject();
  error.clear();
  errors = 0;
  Step step;
  std::int64_t recoveries = 0;
  const auto has_room = [&] {
    return step.enqueued < rule.fan_out_cap && pending.size() < kMaxPending;
  };
  const auto is_cooling = [&](const Entity& entity) {
    return entity.fired_at != 0 &&
           !snapshots::has_passed(rule.cooldown_seconds * 1000, entity.fired_at, now);
  };
  for (const auto& [key, result] : results) {
    if (result.is_failing) entities.try_emplace(key, Entity{.changed_at = now});
  }

  for (auto& [key, entity] : entities) {
    const auto found = results.find(key);
    const EntityResult result =
        found == results.end() ? EntityResult{false, nullptr} : found->second;
    entity.score = result.score;
    if (!result.is_failing) continue;
    if (*result.is_failing != entity.is_failing) {
      ++step.transitions;
      entity.changed_at = now;
      entity.is_failing = *result.is_failing;
    }
    entity.consecutive = entity.is_failing ? entity.consecutive + 1 : 0;
    if (!entity.is_failing) {
      if (std::exchange(entity.is_told, false) && rule.notifies_recovery &&
          pending.size() < kMaxPending) {
        pending.push_back(notice_of(key, "exit_fail", entity.score, now));
        ++recoveries;
      }
    } else if (!entity.is_told && entity.consecutive >= rule.consecutive) {
      if (is_cooling(entity) || !has_room()) {
        ++step.deferred;
        continue;
      }
      pending.push_back(notice_of(key, "enter_fail", entity.score, now));
      ++step.enqueued;
      entity.is_told = true;
      entity.fired_at = fired_at = now;
    }
  }
  std::erase_if(entities, [&](const auto& each) {
    return !results.contains(each.first) && !is_cooling(each.second);
  });
  step.enqueued += recoveries;
  return step;
}

AlertState::Step AlertState::fail(const Rule& rule, const std::string& cause, std::int64_t now) {
  error = cause;
  if (++errors != rule.consecutive || !rule.notifies_errors || pending.size() >= kMaxPending)
    return {};
  pending.push_back(notice_of("", "error", nullptr, now));
  pending.back().detail = cause;
  return {.enqueued = 1};
}

std::int64_t AlertState::breaching() const {
  return std::ranges::count_if(entities, [](const auto& each) { return each.second.is_failing; });
}

// Users' stores hold this shape: add to it, and never rename or reorder.
std::string AlertState::encode() const {
  json::Array known;
  for (const auto& [key, entity] : entities) {
    known.push_back(json::Array{key, entity.is_failing, entity.score, entity.consecutive,
                                entity.changed_at, entity.fired_at, entity.is_told});
  }
  json::Array notices;
  for (const Notice& notice : pending) {
    notices.push_back(json::Object{{"key", notice.key},
                                   {"entity", notice.entity},
                                   {"transition", notice.transition},
                                   {"score", notice.score},
                                   {"at", notice.at},
                                   {"result_id", notice.result_id},
                                   {"detail", notice.detail},
                                   {"attempts", notice.attempts},
                                   {"next_at", notice.next_at},
                                   {"last_error", notice.last_error},
                                   {"text", notice.text},
                                   {"first_tried_at", notice.first_tried_at},
                                   {"report", notice.report}});
  }
  return json::write(json::Object{{"entities", std::move(known)},
                                  {"pending", std::move(notices)},
                                  {"fired_at", fired_at},
                                  {"error", error},
                                  {"errors", errors},
                                  {"changes", changes},
                                  {"subject", subject},
                                  {"undelivered", undelivered},
                                  {"origins", origins}});
}

AlertState AlertState::decode(std::string_view encoded) {
  const auto stored = json::Record::parse(encoded);
  AlertState state{.fired_at = stored.integer("fired_at"),
                   .error = stored.text("error"),
                   .errors = stored.integer("errors"),
                   .changes = stored.integer("changes"),
                   .subject = stored.text("subject"),
                   .undelivered = stored.text("undelivered"),
                   .origins = stored["origins"]};
  for (const json::Value& each : stored.list("entities")) {
    state.entities.emplace(
        json::text_of(each.at(0)),
        Entity{each.at(1).as_bool(), each.at(2), each.at(3).as_int64(), each.at(4).as_int64(),
               each.at(5).as_int64(), each.at(6).as_bool()});
  }
  for (const json::Value& each : stored.list("pending")) {
    const json::Record notice(each);
    state.pending.push_back(
        {notice.text("key"), notice.text("entity"), notice.text("transition"), notice["score"],
         notice.integer("at"), notice.text("result_id"), notice.text("detail"),
         notice.integer("attempts"), notice.integer("next_at"), notice.text("last_error"),
         notice.text("text"), notice.integer("first_tried_at"), notice["report"]});
  }
  return state;
}

}  // namespace assay::alerts
