#include "features/reports/page/report_store.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::reports {
namespace {

constexpr std::string_view kPrefix = "rep_";
constexpr std::size_t kMaxPageBytes = std::size_t{32} << 20U;

SavedReport summary_of(const store::Record& record) {
  return {record.text(0), record.text(1), record.text(2), record.integer(3)};
}

}  // namespace

SavedReport ReportStore::save(json::Object data, json::Object outcome, const Caller& owner) {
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
  for (const SavedReport& report : latest(caller, 10))
    choices.push_back(report.id + " (" + abbreviate(report.title) + ")");
  throw Error(found.empty() ? ErrorCode::kNotFound : ErrorCode::kInvalidArgument,
              (found.empty() ? "There is no report " : "Several reports start with ") +
                  abbreviate(reference) + ".",
              choices.empty() ? "You have none yet. generate_report makes one."
                              : "Your latest are " + join(choices, ", ") + ".");
}

std::optional<SavedReport> ReportStore::find(const std::string& id) {
  const auto found = store_.run(
      "SELECT id, title, mode, created_at, outcome, page FROM reports WHERE id = $1", {id});
  if (found.empty()) return std::nullopt;
  SavedReport report = summary_of(found.front());
  report.outcome = json::parse(found.front().text(4)).as_object();
  report.data = json::parse(found.front().text(5)).as_object();
  return report;
}

std::string ReportStore::owner_of(const std::string& id) {
  const auto found = store_.run("SELECT owner FROM reports WHERE id = $1", {id});
  return found.empty() ? "" : found.front().text(0);
}

std::vector<SavedReport> ReportStore::latest(const Caller& caller, std::int64_t limit) {
  std::vector<SavedReport> reports;
  for (const store::Record& record :
       store_.run("SELECT id, title, mode, created_at FROM reports WHERE owner = $1 ORDER BY "
                  "created_at DESC, id LIMIT $2",
                  {caller.id, limit}))
    reports.push_back(summary_of(record));
  return reports;
}

fs::path ReportStore::file(const SavedReport& report) {
  fs::path path = path_of(report.id);
  const std::string key = "reports/" + report.id + ".html";
  // A power cut can leave it empty.
  if (std::error_code error; !store_.fetch_blob(key) || fs::file_size(path, error) == 0) {
    store_.put_blob(key, page_file(report.data, assets_));
    store_.fetch_blob(key);
  }
  return path;
}

}  // namespace assay::reports
