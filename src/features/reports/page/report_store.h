#pragma once

#include "features/reports/page/recipe.h"
#include "features/reports/page/report_files.h"

namespace assay::reports {

struct SavedReport {
  std::string id;
  std::string title;
  std::string mode;
  std::int64_t created_at = 0;
  json::Object outcome;  // What the author was told: unverified, figures and the like.
  json::Object data;     // The page's data. Empty in a list of reports.
  std::string first_id;  // Of its first version, which may be this one.
  std::int64_t version = 1;
};

// Each caller's reports. They do not expire, and a file that is gone is written again. Thread-safe.
class ReportStore {
 public:
  ReportStore(store::Store& store, ReportFiles::Options files);
  ReportStore(const ReportStore&) = delete;
  ReportStore& operator=(const ReportStore&) = delete;

  const Assets& assets() const { return files_.assets(); }

  SavedReport save(json::Object data, json::Object outcome, const Recipe& recipe,
                   const Caller& owner);
  // The report whose id starts with `reference`, or the newest if `reference` is empty. Throws
  // NOT_FOUND with the choices.
  SavedReport load(std::string_view reference, const Caller& caller);
  // The report of that id, whoever owns it.
  std::optional<SavedReport> find(const std::string& id);
  // The id of the report's owner. Empty when there is no such report.
  std::string owner_of(const std::string& id);
  // The caller's reports, newest first.
  std::vector<SavedReport> latest(const Caller& caller, std::int64_t limit);
  // What the report was made from. Throws NOT_FOUND for one of store format 6, which kept none.
  Recipe recipe_of(const std::string& id);

  // Stores the title and the page data that `report` now has.
  void retitle(const SavedReport& report);
  void remove(const std::string& id, const Caller& owner);
  // A listener removes what was made from a report, before the report goes. Add listeners before
  // the first call.
  using Listener = std::function<void(const std::string& id, const Caller& owner)>;
  void before_removal(Listener listener) { listeners_.push_back(std::move(listener)); }

  // The report's whole HTML file, as ReportFiles::whole() gives it.
  fs::path file(const SavedReport& report, bool lasts = false) {
    return files_.whole(report.id, report.data, lasts);
  }

 private:
  std::optional<Recipe> find_recipe(const std::string& id);

  store::Store& store_;
  ReportFiles files_;
  std::vector<Listener> listeners_;
};

}  // namespace assay::reports
