#include "features/reports/page/report_store.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::reports {
namespace {

constexpr std::string_view kPrefix = "rep_";
constexpr std::size_t kMaxPageBytes = std::size_t{32} << 20U;

// The columns that summary_of() reads. A report of store format 6 is not in report_versions.
constexpr std::string_view kSummary =
    "SELECT id, title, mode, created_at, COALESCE(first_id, id), COALESCE(version, 1)";
constexpr std::string_view kWithVersions = " FROM reports LEFT JOIN report_versions USING (id) ";

SavedReport summary_of(const store::Record& record) {
  return {.id = record.text(0),
          .title = record.text(1),
          .mode = record.text(2),
          .created_at = record.integer(3),
          .first_id = record.text(4),
          .version = record.integer(5)};
}

}  // namespace

ReportStore::ReportStore(store::Store& store, ReportFiles::Options files)
    : store_(store), files_(store, std::move(files), [this](const std::string& id) {
        std::optional<SavedReport> report = find(id);
        return report ? std::optional(std::move(report->data)) : std::nullopt;
      }) {}

SavedReport ReportStore::save(json::Object data, json::Object outcome, const Recipe& recipe,
                              const Caller& owner) {
  SavedReport report{random_id(kPrefix),
                     std::string(json::text_of(data.at("title"))),
                     std::string(json::text_of(data.at("presentation_mode"))),
                     unix_milliseconds(),
                     std::move(outcome),
                     std::move(data)};
  report.data["id"] = report.id;
  const std::string page = json::write(report.data);
  if (page.size() > kMaxPageBytes)
    throw Error(ErrorCode::kTooLarge,
                "The report's data is larger than " + readable_size(kMaxPageBytes) + ".",
                "Chart fewer rows.");
  report.first_id = recipe.first_id.empty() ? report.id : recipe.first_id;
  // This comes first, so that no report lacks it. The durable write after it covers both.
  report.version = store_
                       .run(
                           "INSERT INTO report_versions (id, first_id, version, recipe) SELECT "
                           "$1, $2, COALESCE(MAX(version), 0) + 1, $3 FROM report_versions "
                           "WHERE first_id = $2 RETURNING version",
                           {report.id, report.first_id, json::write(recipe.encode())})
                       .at(0)
                       .integer(0);
  store_.run_durably(
      "INSERT INTO reports (id, owner, created_at, title, mode, outcome, page) VALUES ($1, $2, $3, "
      "$4, $5, $6, $7)",
      {report.id, owner.id, report.created_at, report.title, report.mode,
       json::write(report.outcome), page});
  return report;
}

SavedReport ReportStore::load(std::string_view reference, const Caller& caller) {
  std::string_view start = trim(reference);
  consume(start, kPrefix);
  const std::string wanted = std::string(kPrefix) + to_lower(start);
  const auto found = store_.run(
      "SELECT id FROM reports WHERE owner = $1 AND substr(id, 1, "
      "length($2)) = $2 ORDER BY created_at DESC, id LIMIT 2",
      {caller.id, wanted});
  if (found.size() == 1 || (start.empty() && !found.empty())) {
    if (auto report = find(found.front().text(0))) return std::move(*report);
  }
  std::vector<std::string> choices;
  // Without their titles, which may hold figures that the caller may no longer read.
  for (const SavedReport& report : latest(caller, 10)) choices.push_back(report.id);
  throw Error(found.empty() ? ErrorCode::kNotFound : ErrorCode::kInvalidArgument,
              (found.empty() ? "There is no report " : "Several reports start with ") +
                  abbreviate(reference) + ".",
              choices.empty()
                  ? "You have none yet. generate_report makes one."
                  : "Your latest are " + join(choices, ", ") + ". list_reports has their titles.");
}

std::optional<SavedReport> ReportStore::find(const std::string& id) {
  const auto found =
      store_.run(fmt::format("{}, outcome, page{}WHERE id = $1", kSummary, kWithVersions), {id});
  if (found.empty()) return std::nullopt;
  SavedReport report = summary_of(found.front());
  report.outcome = json::parse(found.front().text(6)).as_object();
  report.data = json::parse(found.front().text(7)).as_object();
  return report;
}

std::string ReportStore::owner_of(const std::string& id) {
  const auto found = store_.run("SELECT owner FROM reports WHERE id = $1", {id});
  return found.empty() ? "" : found.front().text(0);
}

std::vector<SavedReport> ReportStore::latest(const Caller& caller, std::int64_t limit) {
  std::vector<SavedReport> reports;
  for (const store::Record& record :
       store_.run(fmt::format("{}{}WHERE owner = $1 ORDER BY created_at DESC, id LIMIT $2",
                              kSummary, kWithVersions),
                  {caller.id, limit}))
    reports.push_back(summary_of(record));
  return reports;
}

std::optional<Recipe> ReportStore::find_recipe(const std::string& id) {
  const auto found = store_.run("SELECT recipe FROM report_versions WHERE id = $1", {id});
  if (found.empty()) return std::nullopt;
  return Recipe::decode(json::parse(found.front().text(0)));
}

Recipe ReportStore::recipe_of(const std::string& id) {
  if (std::optional<Recipe> recipe = find_recipe(id)) return std::move(*recipe);
  throw Error(ErrorCode::kNotFound,
              id + " was made by an earlier version of assay, which did not keep its Markdown.",
              "Write it once more with generate_report.");
}

void ReportStore::retitle(const SavedReport& report) {
  if (std::optional<Recipe> recipe = find_recipe(report.id)) {
    recipe->draft.title = report.title;
    store_.run("UPDATE report_versions SET recipe = $2 WHERE id = $1",
               {report.id, json::write(recipe->encode())});
  }
  store_.run_durably("UPDATE reports SET title = $2, page = $3 WHERE id = $1",
                     {report.id, report.title, json::write(report.data)});
  files_.remove(report.id);
}

// The record goes last, so after a crash midway the report can be deleted again.
void ReportStore::remove(const std::string& id, const Caller& owner) {
  for (const Listener& listener : listeners_) listener(id, owner);
  store_.run("DELETE FROM report_versions WHERE id = $1", {id});
  store_.run_durably("DELETE FROM reports WHERE id = $1", {id});
  files_.remove(id);
}

}  // namespace assay::reports
