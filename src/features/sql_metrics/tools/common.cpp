#include "features/sql_metrics/tools/common.h"

#include "base/time.h"
#include "toolkit/paging.h"

namespace assay::sql_metrics {

json::Object with_list(json::Object reply, std::string_view name, const json::Array& items,
                       const warehouse::Warehouse& warehouse, std::span<const std::string> warnings,
                       const std::string* page_token) {
  return toolkit::with_page(std::move(reply),
                            {.list = name,
                             .total = items.size(),
                             .item = [&](std::size_t at) { return items[at]; },
                             .scope = page_token == nullptr ? "" : std::string(name),
                             .token = page_token == nullptr ? "" : *page_token,
                             .total_name = "count"},
                            warnings, warehouse.limits().reply_bytes);
}

void add_category(json::Object& entry, const snapshots::Category& category) {
  entry["category"] = json::string_or_null(category.category);
  entry["subcategory"] = json::string_or_null(category.subcategory);
}

bool is_in(const snapshots::Category& category, std::string_view wanted) {
  return trim(wanted).empty() || equals_ignoring_case(category.category, trim(wanted));
}

bool has_words(std::string_view text, std::string_view search) {
  const std::string lower = to_lower(text);
  return std::ranges::all_of(split(to_lower(search), ' '), [&](const std::string& word) {
    return lower.find(word) != std::string::npos;
  });
}

void add_verdict(json::Object& reply, const std::optional<Verdict>& verdict) {
  const Verdict given = verdict.value_or(Verdict());
  reply["status"] = json::string_or_null(given.status);
  reply["verdict"] =
      given.error.empty()
          ? given.row
          : json::Object{{"ok", nullptr}, {"status", given.status}, {"error", given.error}};
  reply["check_result_id"] = json::string_or_null(given.result_id);
}

json::Object observation_entry(const Observation& observation) {
  const json::Record& facts = observation.facts;
  return {{"observation_id", observation.id},
          {"metric_name", observation.metric},
          {"metric_version", facts["version"]},
          {"value", facts["value"]},
          {"params", facts["params"]},
          {"status", facts["status"]},
          {"verdict",
           facts["error"].is_null()
               ? facts["verdict"]
               : json::Object{{"ok", nullptr}, {"status", "error"}, {"error", facts["error"]}}},
          {"trigger", facts["trigger"]},
          {"data_as_of", format_instant(observation.data_time)},
          {"snapshot_at", instant_or_null(facts.integer("snapshot_time"))},
          {"observed_at", format_instant(facts.integer("observed_at"))},
          {"result_id", facts["result_id"]}};
}

json::Array version_entries(std::span<const snapshots::Version> history) {
  constexpr std::size_t kShown = 50;
  json::Array entries;
  for (const snapshots::Version& version : history.first(std::min(history.size(), kShown))) {
    entries.push_back(json::Object{{"version", version.number},
                                   {"created_at", format_instant(version.created_at)},
                                   {"author", version.author}});
  }
  return entries;
}

json::Array named_rows(const warehouse::ResultTable& rows) {
  json::Array named;
  for (std::size_t row = 0; row < rows.size(); ++row) named.push_back(rows.named(row));
  return named;
}

json::Array logical_tables(std::span<const std::string> tables) {
  json::Array names;
  for (const std::string& table : tables) {
    if (!warehouse::Scratch::is_snapshot(table.substr(table.find('.') + 1)))
      names.emplace_back(table);
  }
  return names;
}

json::Object redact_private_names(json::Object reply, const catalog::Finder& finder,
                                  const Call& call) {
  json::Value whole = std::move(reply);
  finder.private_tables(finder.warehouse().timed(call.context))->scrub_strings(whole);
  return std::move(whole.as_object());
}

void check_may_see_alerts(const Call& call) {
  if (call.caller.database_role.empty()) return;
  throw Error(ErrorCode::kNotAllowed,
              "Alerts read with the server's own database account, and you have a database role.",
              "Ask someone who signs in without one.");
}

}  // namespace assay::sql_metrics
