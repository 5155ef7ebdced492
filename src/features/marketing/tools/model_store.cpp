#include "features/marketing/tools/model_store.h"

#include <cmath>
#include <set>

#include "base/hash.h"
#include "base/time.h"
#include "query/warehouse/computed.h"
#include "query/warehouse/private_tables.h"
#include "query/warehouse/result_id.h"

namespace assay::marketing {
namespace {

const char* type_of(const json::Array& rows, std::string_view key) {
  const auto is_text = [&](const json::Value& row) { return row.at(key).is_string(); };
  return key == "week"                        ? "Date"
         : std::ranges::any_of(rows, is_text) ? "String"
                                              : "Nullable(Float64)";
}

std::string as_cell(std::string_view text) {
  std::string cell;
  for (const char c : text) {
    if (contains(std::string_view("\\|*_`[]<{"), c)) cell += '\\';
    cell += c == '\n' ? ' ' : c;
  }
  return cell;
}

}  // namespace

json::Record ModelStore::open(const std::string& id, std::string_view prefix,
                              const mcp::Call& call) const {
  const auto found = id.starts_with(prefix) ? models_.find(id, call.caller) : std::nullopt;
  if (!found) {
    std::vector<std::string> ids;
    for (const store::VersionedJsonStore::Entry& each : models_.latest(call.caller, 10)) {
      if (each.id.starts_with(prefix)) ids.push_back(each.id);
    }
    const bool is_model = prefix == kModelPrefix;
    throw Error(
        ErrorCode::kNotFound,
        fmt::format("There is no {} {}.", is_model ? "model" : "attribution", abbreviate(id)),
        ids.empty() ? fmt::format("{} makes one.", is_model ? "fit_mmm" : "attribute_conversions")
                    : "Your latest: " + join(ids, ", ") + ".");
  }
  const warehouse::Receipt origin = read_origin(found->body);
  reports_.warehouse.check_still_readable(origins_of(origin), id, call.context);
  return found->body;
}

void ModelStore::record_review(const std::string& id, const std::string& against, bool has_passed,
                               const Caller& caller) {
  models_.change(id, caller, [&](const json::Record& stored) {
    json::Object analysis = stored.value().as_object();
    json::Object reviews = stored.object("reviews");
    reviews[against] = has_passed;
    analysis["reviews"] = std::move(reviews);
    return analysis;
  });
}

bool ModelStore::has_passed(const json::Record& analysis, const std::string& against) {
  return json::member(analysis["reviews"], against) == true;
}

bool ModelStore::has_newest_passed(std::string_view prefix, std::int64_t time,
                                   const Caller& caller) const {
  constexpr std::int64_t kLookedAt = 50;
  std::vector<store::VersionedJsonStore::Entry> own = models_.latest(caller, kLookedAt);
  std::erase_if(own, [&](const auto& each) { return !each.id.starts_with(prefix); });
  const auto newest = std::ranges::max_element(
      own, {}, [](const auto& each) { return each.body.integer("created_at"); });
  return newest != own.end() && newest->updated_at >= time &&
         std::ranges::any_of(newest->body.object("reviews"), [](const auto& review) {
           return review.value() == json::Value(true);
         });
}

std::vector<std::string> ModelStore::admit_report(const reports::Tables& tables,
                                                  const Caller& caller) const {
  std::map<std::string, json::Record> models;
  std::map<std::string, json::Record> attributions;
  for (const auto& [result_id, table] : tables.all()) {
    for (const std::string& id : split(warehouse::computation_of(table.receipt().sql), '+')) {
      if (const auto found = id.empty() ? std::nullopt : models_.find(id, caller))
        (id.starts_with(kModelPrefix) ? models : attributions).emplace(id, found->body);
    }
  }
  std::set<std::string> limitations;
  for (const auto& [id, model] : models) {
    if (!has_passed(model))
      throw Error(
          ErrorCode::kGateUnmet,
          fmt::format("The report cites the model {}, whose causal review has not passed.", id),
          "Call review_causal_dag with that model_id, and do what it says.");
    for (const auto& [other, attribution] : attributions) {
      if (!has_passed(attribution, id))
        throw Error(ErrorCode::kGateUnmet,
                    fmt::format("The report cites both {} and {}, which have not been reconciled.",
                                id, other),
                    "Call reconcile_measurement with both, and do what it says.");
    }
  }
  for (const auto* cited : {&models, &attributions}) {
    for (const auto& [id, analysis] : *cited)
      std::ranges::move(analysis.texts("limitations"),
                        std::inserter(limitations, limitations.end()));
  }
  return {limitations.begin(), limitations.end()};
}

std::string CallOutputs::table(const char* name, const json::Array& rows) {
  warehouse::Result result{{.id = warehouse::new_result_id(),
                            .created_at = unix_milliseconds(),
                            .sql = warehouse::computed_sql(analysis_, tool_, origin_.sql),
                            .params = origin_.params,
                            .source = origin_.source,
                            .database = origin_.database,
                            .tables = origin_.tables,
                            .row_count = rows.size(),
                            .origins = origin_.origins}};
  for (const auto& cell : rows.at(0).as_object())
    result.receipt.columns.push_back({cell.key(), type_of(rows, cell.key())});
  for (const json::Value& row : rows) {
    json::Array cells;
    for (const auto& cell : row.as_object()) cells.push_back(cell.value());
    result.rows += json::write(cells) + '\n';
  }
  result.receipt.sha256 = sha256(warehouse::rows_as_array(result.rows));
  reports_.warehouse.receipts().save(result, call_.caller);
  reports_.warehouse.receipts().cite(result.receipt.id, call_.caller);
  results_[name] = result.receipt.id;
  return result.receipt.id;
}

void CallOutputs::chart(const char* name, reports::Chart chart) {
  reports::Tables tables(reports_.warehouse, call_.caller, call_.context);
  draw(chart, tables.get(chart.result_id));
  chart.created_at = unix_milliseconds();
  reports_.charts.save(chart, call_.caller);
  charts_[name] = chart.id;
}

void CallOutputs::add_to(json::Object& reply) const {
  reply["result_id"] = results_.begin()->value();
  reply["result_ids"] = results_;
  reply["chart_ids"] = charts_;
}

// Users' stores hold this shape: add to it, and never rename.
json::Object write_origin(const warehouse::Receipt& origin) {
  return {{"sql", origin.sql},
          {"params", origin.params},
          {"source", origin.source},
          {"database", origin.database},
          {"tables", json::strings(origin.tables)},
          {"origins", warehouse::encode_origins(origin.origins)}};
}

warehouse::Receipt read_origin(const json::Record& analysis) {
  const json::Record origin(analysis["origin"]);
  return {.sql = origin.text("sql"),
          .params = origin.object("params"),
          .source = origin.text("source"),
          .database = origin.text("database"),
          .tables = origin.texts("tables"),
          .origins = warehouse::decode_origins(origin["origins"])};
}

json::Value figure(double number) {
  if (!std::isfinite(number)) return nullptr;
  return parse_number<double>(fmt::format("{:.12g}", number)).value_or(number);
}

double number_at(const json::Value& object, std::string_view key) {
  const json::Value& value = json::member(object, key);
  return value.is_string()   ? parse_number<double>(json::text_of(value)).value_or(NAN)
         : value.is_number() ? value.to_number<double>()
                             : NAN;
}

json::Object verdict_of(std::span<const Check> checks) {
  json::Array entries;
  json::Array fixes;
  std::string table = "| Check | Outcome | Details |\n|---|---|---|\n";
  for (const Check& check : checks) {
    const char* status = check.has_passed ? "pass" : "fail";
    const std::string details = abbreviate(check.details, 2000);
    entries.push_back(json::Object{{"name", check.name}, {"status", status}, {"details", details}});
    table += fmt::format("| {} | {} | {} |\n", replace_all(check.name, "_", " "), status,
                         as_cell(details));
    if (!check.has_passed) fixes.emplace_back(abbreviate(check.fix, 2000));
  }
  return {{"verdict", fixes.empty() ? "PASS" : "BLOCK"},
          {"checks", std::move(entries)},
          {"fixes", fixes},
          {"review_markdown", table}};
}

}  // namespace assay::marketing
