#pragma once

#include "base/caller.h"
#include "base/json_record.h"
#include "platform/store/store.h"

namespace assay::dashboards {

// One version of a published page.
struct Dashboard {
  // Users' stores hold this shape: add to it, and never rename.
  json::Object facts() const;
  // Whom its queries run as when `viewer` opens it. Its owner wrote them, so an admin keeps only
  // the rights that the owner has.
  Caller runs_as(Caller viewer) const;

  std::string slug;
  std::int64_t version = 0;
  std::string name;
  std::string team;
  std::string description;
  std::string kind = "live";  // Or materialized, when its data are in the page.
  std::string app_kind = "dashboard";
  std::string notes;
  std::string owner;
  std::string database_role;  // Of its owner.
  std::string author;
  std::int64_t created_at = 0;
  json::Object manifest;
  bool is_shared = false;  // With every database role.
  bool is_owner_admin = false;
  // These two are empty in a list.
  json::Object files;
  std::string html;
};

// Each is for its owner's database role. Others see a version only when both it and the latest are
// shared. A version never changes. Thread-safe.
class Dashboards {
 public:
  static constexpr std::int64_t kKeptEvents = 1000;

  explicit Dashboards(store::Store& store) : store_(store) {}

  // These two fill in its slug, version and author. The second throws NOT_ALLOWED but for its
  // owner or an admin.
  void create(Dashboard& dashboard, const Caller& author);
  void update(Dashboard& dashboard, const Caller& author);
  void remove(const std::string& slug, const Caller& caller);

  // Version 0 is the latest. Throws NOT_FOUND with the nearest slugs.
  Dashboard get(const std::string& slug, std::int64_t version, const Caller& caller) const;
  // The same without its page.
  Dashboard head(const std::string& slug, std::int64_t version, const Caller& caller) const;
  // Each one's latest version, the newest first.
  std::vector<Dashboard> list(const Caller& caller) const;

  // What was worked out about a version. Empty when nothing was.
  std::string note(const Dashboard& dashboard, const std::string& kind) const;
  void keep_note(const Dashboard& dashboard, const std::string& kind, const std::string& body);

  void log(const std::string& slug, const json::Object& event, const Caller& viewer);
  // Newest first. A page can put what it read into its next query, so only an admin sees those of
  // other database roles.
  std::vector<json::Record> events(const std::string& slug, std::int64_t limit,
                                   const Caller& reader) const;

 private:
  bool insert(Dashboard& dashboard, const Caller& author);

  store::Store& store_;
};

}  // namespace assay::dashboards
