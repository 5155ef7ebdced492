#pragma once

#include "features/reports/tools/context.h"

namespace assay::reports {

// The reports that a caller can browse: their own, and those shared with their database role.
class Archive {
 public:
  struct Item {
    SavedReport report;  // Its `data` is left empty.
    std::string owner;
    bool is_shared = false;
  };

  Archive(store::Store& store, ReportContext& context) : store_(store), context_(context) {}

  // Lists the reports, the newest first.
  std::vector<Item> list(const mcp::Call& call) const;
  // Throws NOT_FOUND, or NOT_ALLOWED once the report's tables have become private.
  SavedReport open(const std::string& reference, const mcp::Call& call) const;

  // Each of rename(), share() and remove() throws NOT_FOUND unless the report is `owner`'s.
  void rename(const std::string& reference, const std::string& title, const Caller& owner);
  void share(const std::string& reference, bool shares, const Caller& owner);
  void remove(const std::string& id, const Caller& owner);

 private:
  store::Store& store_;
  ReportContext& context_;
};

}  // namespace assay::reports
