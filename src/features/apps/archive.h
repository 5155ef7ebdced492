#pragma once

#include "features/reports/tools/context.h"

namespace assay::pages {

// The reports that a caller can browse: their own, and those shared with their database role.
class Archive {
 public:
  struct Item {
    report::SavedReport report;  // Without its data.
    std::string owner;
    bool is_shared = false;
  };

  Archive(store::Store& store, report::Studio& studio) : store_(store), studio_(studio) {}

  // Newest first.
  std::vector<Item> list(const Caller& caller) const;
  // Throws NOT_FOUND, or NOT_ALLOWED once its tables have become private.
  report::SavedReport open(const std::string& reference, const mcp::Call& call) const;

  // These are for its owner.
  void rename(const std::string& reference, const std::string& title, const Caller& owner);
  void share(const std::string& reference, bool shares, const Caller& owner);
  void remove(const std::string& id, const Caller& owner);

 private:
  store::Store& store_;
  report::Studio& studio_;
};

}  // namespace assay::pages
