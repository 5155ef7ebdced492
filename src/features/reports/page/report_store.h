#pragma once

#include "features/reports/page/page.h"

namespace assay::reports {

struct SavedReport {
  std::string id;
  std::string title;
  std::string mode;
  std::int64_t created_at = 0;
  json::Object outcome;  // What the author was told: unverified, figures and the like.
  json::Object data;     // The page's data. Empty in a list of reports.
};

// Each caller's reports. They do not expire, and a file that is gone is written again. Thread-safe.
class ReportStore {
 public:
  ReportStore(store::Store& store, Assets assets) : store_(store), assets_(assets) {}

  const Assets& assets() const { return assets_; }

  SavedReport save(json::Object data, json::Object outcome, const Caller& owner);
  // The report whose id starts with `reference`, or the newest if `reference` is empty. Throws
  // NOT_FOUND with the choices.
  SavedReport load(std::string_view reference, const Caller& caller);
  // The report of that id, whoever owns it.
  std::optional<SavedReport> find(const std::string& id);
  // The id of the report's owner. Empty when there is no such report.
  std::string owner_of(const std::string& id);
  // The caller's reports, newest first.
  std::vector<SavedReport> latest(const Caller& caller, std::int64_t limit);

  // The report's HTML file, which is written if it is missing.
  fs::path file(const SavedReport& report);
  // Where the report's HTML file is, or would be.
  fs::path path_of(const std::string& id) const {
    return store_.blob_file("reports/" + id + ".html");
  }

 private:
  store::Store& store_;
  Assets assets_;
};

}  // namespace assay::reports
