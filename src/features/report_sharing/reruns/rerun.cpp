#include "features/report_sharing/reruns/rerun.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/time.h"
#include "features/report_sharing/reruns/texts.h"
#include "features/reports/tools/publishing.h"
#include "query/warehouse/result_table.h"

namespace assay::report_sharing {
namespace {

using NewIds = std::map<std::string, std::string, std::less<>>;

std::string with_new_ids(std::string_view text, const NewIds& ids) {
  std::string replaced;
  while (!text.empty()) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word_char));
    const auto found = ids.find(word);
    replaced += word.empty() ? text.substr(0, 1) : found == ids.end() ? word : found->second;
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return replaced;
}

// In every text and every key of `value`.
json::Value with_new_ids_within(const json::Value& value, const NewIds& ids) {
  if (value.is_string()) return json::Value(with_new_ids(json::text_of(value), ids));
  if (value.is_array()) {
    json::Array items;
    for (const json::Value& item : value.get_array())
      items.push_back(with_new_ids_within(item, ids));
    return items;
  }
  if (!value.is_object()) return value;
  json::Object members;
  for (const auto& [key, member] : value.get_object())
    members[with_new_ids(key, ids)] = with_new_ids_within(member, ids);
  return members;
}

std::vector<std::string> param_names(Requery& query) {
  std::vector<std::string> names;
  query.each_param([&](std::string_view name, const json::Value& /*value*/) {
    if (!contains(names, name)) names.emplace_back(name);
  });
  return names;
}

void check_taken(std::string_view name, std::span<const std::string> names, std::string_view who) {
  if (contains(names, name)) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} takes the param {}.", who, abbreviate(name)),
              names.empty() ? "A query takes one through a placeholder such as {month:Date}, and a "
                              "metric's through start_time and end_time."
                            : nearest_hint(abbreviate(name), names));
}

// The claims that verify_numbers passed for the last version, where their results are unchanged.
json::Array lasting_claims(const json::Object& page, const Successions& results,
                           std::vector<std::string>& result_ids) {
  json::Array claims;
  for (const json::Value& figure : page.at("figures").as_array()) {
    const json::Value& claim = json::member(figure, "claim");
    if (claim.is_null()) continue;
    bool is_unchanged = !claim.at("result_ids").as_array().empty();
    for (const json::Value& id : claim.at("result_ids").as_array()) {
      const auto& [name, result] = *results.find(std::string(json::text_of(id)));
      if (result.before->receipt().sha256 == result.after->receipt().sha256) continue;
      is_unchanged = false;
      // The figure is now checked against the new rows, as any other is.
      if (!contains(result_ids, name)) result_ids.push_back(name);
    }
    if (!is_unchanged) continue;
    claims.push_back(json::Object{{"label", claim.at("label")},
                                  {"working", claim.at("formula")},
                                  {"check_value", claim.at("computed")},
                                  {"result_ids", claim.at("result_ids")}});
  }
  return claims;
}

}  // namespace

Rerun::Rerun(reports::ReportContext& feature, reports::SavedReport report,
             const json::Object& params, mcp::Call& call, const std::string& title)
    : feature_(feature),
      call_(call),
      report_(std::move(report)),
      recipe_(feature.reports.recipe_of(report_.id)),
      before_(feature.warehouse, call.caller, call.context) {
  for (const auto& result : report_.data.at("results").as_object()) {
    const std::string id(result.key());
    queries_.try_emplace(id, feature.warehouse, before_.get(id).receipt(), call.caller);
  }
  check_names(params);
  set_params(params);
  check_text(title);
}

void Rerun::check_names(const json::Object& params) {
  std::vector<std::string> names;
  for (auto& [id, query] : queries_) {
    for (std::string& name : param_names(query)) {
      if (!contains(names, name)) names.push_back(std::move(name));
    }
  }
  for (const auto& [name, value] : params) {
    const auto query = queries_.find(std::string(name));
    if (query == queries_.end()) {
      check_taken(name, names, "No query of that report");
      continue;
    }
    if (!value.is_object())
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("Under {}, params takes an object of that result's params.", query->first));
    named_results_.insert(query->first);
    for (const auto& own : value.get_object())
      check_taken(own.key(), param_names(query->second), "No query of " + query->first);
  }
}

void Rerun::set_params(const json::Object& params) {
  constexpr const char* kOneByOne =
      R"(Give each result its own values, as in {"r_1": {"month": "2025-04-01"}, "r_2": {...}}.)";
  // For each name, the first result that took the shared value, and what it had before.
  std::map<std::string, std::pair<std::string, json::Value>> shared;
  for (auto& [id, query] : queries_) {
    if ((params.contains("start_time") || params.contains("end_time")) && !params.contains(id) &&
        query.has_fixed_period()) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("start_time and end_time cannot change the period of {}.", id),
                  fmt::format(R"(To leave it as it was asked, add "{}": {{}} to params.)", id));
    }
    std::map<std::string, json::Value> own;
    query.each_param([&](std::string_view key, json::Value& value) {
      const std::string name(key);
      const json::Object* scoped = json::member(params, id).if_object();
      const bool is_scoped = scoped != nullptr && scoped->contains(name);
      const json::Value* given = is_scoped ? &scoped->at(name) : params.if_contains(name);
      if (given == nullptr) return;
      // One value for this month and the last would make them the same month.
      if (own.try_emplace(name, value).first->second != value)
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("{} has two values for {}, so one cannot replace both.", id, name),
                    "Give the two placeholders different names, and write the report again.");
      if (!is_scoped) {
        const auto& [first, was] = shared.try_emplace(name, id, value).first->second;
        if (was != value)
          throw Error(ErrorCode::kInvalidArgument,
                      fmt::format("{} and {} have different values for {}, so one cannot replace "
                                  "both.",
                                  first, id, name),
                      kOneByOne);
      }
      if (value != *given) note_change({id, name, value, *given});
      value = *given;
    });
  }
}

void Rerun::note_change(ParamChange change) {
  json::Value& written_for = recipe_.written_for[change.result_id];
  if (!written_for.is_object()) written_for.emplace_object();
  written_for.get_object().emplace(change.name, change.was);
  changes_.push_back(std::move(change));
}

void Rerun::check_text(const std::string& title) {
  // A new title is written for the new values.
  if (!title.empty()) recipe_.draft.title.clear();
  std::vector<std::string> texts = texts_of(recipe_.draft);
  for (const auto& chart : report_.data.at("queries").as_object())
    texts.emplace_back(json::text_of(chart.value().at("title")));
  check_typed_values(texts, changes_);
  if (!title.empty()) recipe_.draft.title = title;
}

std::map<std::string, std::string> Rerun::left_behind(const ParamChange& change,
                                                      const Successions& results) {
  std::map<std::string, std::string> literals;
  for (auto& [id, query] : queries_) {
    if (recipe_.written_for.contains(id) || contains(param_names(query), change.name)) continue;
    std::string literal = fixed_literal(*results.at(id).after, change);
    if (!literal.empty()) literals[id] = std::move(literal);
  }
  return literals;
}

void Rerun::check_calcs(const Successions& results) {
  if (changes_.empty()) return;
  std::vector<std::set<std::string>> calcs;  // The results that each reads.
  for (const json::Value& figure : report_.data.at("figures").as_array()) {
    const json::Array* operands = json::member(figure, "operands").if_array();
    if (operands == nullptr || figure.at("kind") != "cited") continue;
    std::set<std::string>& ids = calcs.emplace_back();
    for (const json::Value& operand : *operands)
      ids.emplace(json::text_of(operand.at("result_id")));
  }
  for (const ParamChange& change : changes_) {
    for (const auto& fixed : left_behind(change, results)) {
      const auto reads_both = [&](const std::set<std::string>& ids) {
        return ids.contains(change.result_id) && ids.contains(fixed.first);
      };
      if (named_results_.contains(fixed.first) || std::ranges::none_of(calcs, reads_both)) continue;
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("A calc reads {}, which takes the new {}, and {}, which still has {} in its "
                      "SQL.",
                      change.result_id, change.name, fixed.first, abbreviate(fixed.second)),
          fmt::format(R"(Give that query a placeholder too, and write the report again. If it is )"
                      R"(meant to stay, add "{}": {{}} to params.)",
                      fixed.first));
    }
  }
}

// The text may speak of the period or the region that it was written for without naming it.
std::vector<std::string> Rerun::notes_on_params(const Successions& results) {
  std::vector<std::string> notes;
  for (auto& [id, query] : queries_) {
    const json::Object* written_for = json::member(recipe_.written_for, id).if_object();
    if (written_for == nullptr) continue;
    query.each_param([&](std::string_view name, const json::Value& value) {
      const json::Value* was = written_for->if_contains(name);
      if (was == nullptr || *was == value || is_secret_name(name)) return;
      std::string others;
      for (const auto& [other, literal] :
           left_behind({id, std::string(name), *was, value}, results))
        others += fmt::format(", but not those of {}, which has {} in its SQL",
                              results.at(other).after->receipt().id, abbreviate(literal));
      std::string note = fmt::format("The figures are for {} = {}{}. The text was written for {}.",
                                     name, abbreviate(warehouse::label_of(value)), others,
                                     abbreviate(warehouse::label_of(*was)));
      if (!contains(notes, note)) notes.push_back(std::move(note));
    });
  }
  return notes;
}

Rerun::Made Rerun::run(const mcp::Registry& registry) && {
  const Caller& caller = call_.caller;
  Requery::Session session{feature_.warehouse, registry, call_, unix_milliseconds()};
  reports::Tables after(feature_.warehouse, caller, call_.context);
  Successions results;
  NewIds ids;
  Made made;
  std::int64_t oldest_copy = INT64_MAX;
  for (auto& [id, query] : queries_) {
    try {
      ids[id] = query.run(session);
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("The query of {} failed. {}", id, error.what()),
                  error.hint());
    }
    results[id] = {&before_.get(id), &after.get(ids[id])};
    for (const ParamChange& change : changes_) {
      if (change.result_id == id)
        results[id].new_params.push_back(reports::text_of_cell(change.is));
    }
    const warehouse::Receipt& now = results[id].after->receipt();
    for (const warehouse::Origin& origin : now.origins) {
      if (origin.copied_at != 0 && origin.copied_at < session.began_at)
        oldest_copy = std::min(oldest_copy, origin.copied_at);
    }
    made.results.push_back(json::Object{{"result_id", now.id},
                                        {"previous_result_id", id},
                                        {"changed", now.sha256 != before_.get(id).receipt().sha256},
                                        {"params", json::strings(param_names(query))}});
  }
  check_calcs(results);
  std::vector<std::string> notes = notes_on_params(results);
  std::ranges::move(check_row_labels(recipe_.draft, before_, results), std::back_inserter(notes));
  if (oldest_copy != INT64_MAX)
    notes.push_back(fmt::format("Some figures come from a copy of the data, which was made at {}.",
                                format_instant(oldest_copy / 1000 * 1000)));
  const json::Array claims = lasting_claims(report_.data, results, recipe_.draft.result_ids);

  // The last version keeps its charts. This one's are taken back unless it is saved.
  std::vector<reports::Chart> charts;
  try {
    for (const auto& placed : report_.data.at("queries").as_object()) {
      const std::string id(placed.key());
      const json::Value old = json::parse(feature_.charts.load(id, caller).encode());
      reports::Chart chart = reports::Chart::decode(json::write(with_new_ids_within(old, ids)));
      feature_.charts.save(chart, caller);
      ids[id] = charts.emplace_back(std::move(chart)).id;
    }
    recipe_.first_id = report_.first_id;
    made.report = reports::publish_version(
        feature_, reports::Recipe::decode(with_new_ids_within(recipe_.encode(), ids)),
        with_new_ids_within(claims, ids).as_array(), notes, call_);
  } catch (const Error& error) {
    for (const reports::Chart& chart : charts) feature_.charts.remove(chart, caller);
    throw Error(error.code(), std::string("No new version was made. ") + error.what(),
                error.hint());
  }
  return made;
}

}  // namespace assay::report_sharing
