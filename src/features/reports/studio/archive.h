#pragma once

#include "features/reports/tools/context.h"

namespace assay::apps {

// The reports that a caller can browse: their own, and those shared with their database role.
class Archive {
 public:
  struct Item {
    reports::SavedReport report;  // Without its data.
    std::string owner;
    bool is_shared = false;
  };

  Archive(store::Store& store, reports::ReportContext& reports)
      : store_(store), reports_(reports) {}

  // Newest first.
  std::vector<Item> list(const Caller& caller) const;
  // Throws NOT_FOUND, or NOT_ALLOWED once its tables have become private.
  reports::SavedReport open(const std::string& reference, const mcp::Call& call) const;

  // These are for its owner.
  void rename(const std::string& reference, const std::string& title, const Caller& owner);
  void share(const std::string& reference, bool shares, const Caller& owner);
  void remove(const std::string& id, const Caller& owner);

 private:
  store::Store& store_;
  reports::ReportContext& reports_;
};

}  // namespace assay::apps
