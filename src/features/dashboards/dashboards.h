#pragma once

#include <functional>
#include <map>

#include "base/caller.h"
#include "base/json_record.h"
#include "platform/store/store.h"
#include "server/auth/known_callers.h"

namespace assay::dashboards {

// One version of a published page.
struct Dashboard {
  // The dashboard's stored form. Users' stores hold this shape: add to it, and never rename.
  json::Object facts() const;
  // The caller as whom the page's queries run when `viewer` opens it. The page's owner wrote those
  // queries, so an admin keeps only the rights that the owner has.
  Caller runs_as(Caller viewer) const;
  // Whether the account of someone who wrote it has ended.
  bool has_lost_writer() const;

  std::string slug;
  std::int64_t version = 0;
  std::string name;
  std::string team;
  std::string description;
  std::string kind = "live";  // Or "materialized", when the page holds its data.
  std::string app_kind = "dashboard";
  std::string notes;
  std::string owner;
  std::string database_role;  // The owner's.
  std::string author;
  std::int64_t created_at = 0;
  json::Object manifest;
  bool is_shared = false;  // Whether every database role sees it.
  bool is_owner_admin = false;
  // Each caller who wrote this version or an earlier one, by id, with the rights that they have
  // now. There are none for an account that has ended, nor in the result of list().
  std::map<std::string, std::optional<Caller>> writers;
  std::string view;  // The key of what a policy let its author see. Empty if it hid nothing.
  // `files` and `html` are empty in the result of list().
  json::Object files;
  std::string html;
};

// The published dashboards. Each is for its owner's database role. Other roles see a version only
// when both that version and the latest are shared. A version never changes. Thread-safe.
class Dashboards {
 public:
  static constexpr std::int64_t kKeptEvents = 1000;

  // Gives policy::Access::key() for a caller.
  using ViewOf = std::function<std::string(const Caller&)>;

  Dashboards(store::Store& store, ViewOf view_of)
      : store_(store), authors_(store), view_of_(std::move(view_of)) {}

  // Equal for callers to whom the same query gives the same. What they leave is kept apart by it.
  std::string audience_of(const Caller& caller) const;
  // Whether everyone who wrote the page may read all that its queries give `viewer`.
  bool is_open_to_writers(const Dashboard& dashboard, const Caller& viewer) const;

  // Publishing fills in the slug, version and author of `dashboard`. Changing or removing one
  // throws NOT_ALLOWED unless the caller is its owner or an admin.
  void create(Dashboard& dashboard, const Caller& author);
  void update(Dashboard& dashboard, const Caller& author);
  void remove(const std::string& slug, const Caller& caller);

  // Version 0 is the latest. Throws NOT_FOUND with the nearest slugs, or NOT_ALLOWED for a page
  // that holds data which was read under other rules than the caller's.
  Dashboard get(const std::string& slug, std::int64_t version, const Caller& caller) const;
  // As get(), but without the page's HTML and files.
  Dashboard head(const std::string& slug, std::int64_t version, const Caller& caller) const;
  // The latest version of each dashboard, the newest first.
  std::vector<Dashboard> list(const Caller& caller) const;

  // A stored fact about one version, such as the result of a crawl. Empty when there is none.
  std::string note(const Dashboard& dashboard, const std::string& kind) const;
  void keep_note(const Dashboard& dashboard, const std::string& kind, const std::string& body);

  void log(const std::string& slug, const json::Object& event, const Caller& viewer);
  // A dashboard's logged queries, the newest first. A page can put what it read into its next
  // query, so only an admin from whom a policy hides nothing sees the queries of other audiences,
  // and only with `wants_all`.
  std::vector<json::Record> events(const std::string& slug, std::int64_t limit,
                                   const Caller& reader, bool wants_all = true) const;

 private:
  bool insert(Dashboard& dashboard, const Caller& author);

  store::Store& store_;
  auth::KnownCallers authors_;
  ViewOf view_of_;
};

}  // namespace assay::dashboards
