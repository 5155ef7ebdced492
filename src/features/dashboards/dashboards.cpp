#include "features/dashboards/dashboards.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/nearest.h"
#include "base/routing.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::dashboards {
namespace {

bool has_every_right(const Caller& caller) {
  return caller.role == Role::kAdmin && caller.database_role.empty();
}

// A version of store format 6 names only its owner and its own author.
decltype(Dashboard::writers) writers_in(const json::Record& facts) {
  decltype(Dashboard::writers) writers;
  for (const char* key : {"owner", "author"}) writers.try_emplace(facts.text(key));
  for (const std::string& id : facts.texts("authors")) writers.try_emplace(id);
  return writers;
}

// Only the owner's rights are stored with a version.
Caller as_published(const Dashboard& dashboard, const std::string& writer) {
  if (writer != dashboard.owner) return {.id = writer};
  return {.id = writer,
          .role = dashboard.is_owner_admin ? Role::kAdmin : Role::kAnalyst,
          .database_role = dashboard.database_role};
}

Dashboard read(const store::Record& record) {
  const auto facts = json::Record::parse(record.text(2));
  return {record.text(0),
          record.integer(1),
          facts.text("name"),
          facts.text("team"),
          facts.text("description"),
          facts.text("kind"),
          facts.text("app_kind"),
          facts.text("notes"),
          facts.text("owner"),
          facts.text("database_role"),
          facts.text("author"),
          facts.integer("created_at"),
          facts.object("manifest"),
          facts.truth("shared"),
          facts.truth("owner_is_admin"),
          writers_in(facts),
          facts.text("view")};
}

bool is_visible(const Dashboard& dashboard, const Caller& caller) {
  return dashboard.is_shared || dashboard.database_role == caller.database_role ||
         has_every_right(caller);
}

void check_own(const Dashboard& dashboard, const Caller& caller) {
  if (dashboard.owner != caller.id && caller.role != Role::kAdmin)
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("Only {} or an admin may change {}.", dashboard.owner, dashboard.slug),
                "Publish a copy under another name.");
}

std::string slug_of(std::string_view name) {
  constexpr std::size_t kBytes = 60;
  std::string slug;
  for (const char c : to_lower(name)) {
    const bool is_plain = is_letter(c) || is_digit(c);
    if (slug.size() < kBytes && (is_plain || (!slug.empty() && !slug.ends_with('-'))))
      slug += is_plain ? c : '-';
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug.empty() ? "dashboard" : slug;
}

}  // namespace

json::Object Dashboard::facts() const {
  json::Array authors;
  for (const auto& writer : writers) authors.emplace_back(writer.first);
  return {{"name", name},
          {"team", team},
          {"description", description},
          {"kind", kind},
          {"app_kind", app_kind},
          {"notes", notes},
          {"owner", owner},
          {"database_role", database_role},
          {"author", author},
          {"created_at", created_at},
          {"manifest", manifest},
          {"shared", is_shared},
          {"owner_is_admin", is_owner_admin},
          {"view", view},
          {"authors", std::move(authors)}};
}

Caller Dashboard::runs_as(Caller viewer) const {
  // A page that is not published has no owner: it is the caller's own.
  if (viewer.role != Role::kAdmin || owner.empty() || owner == viewer.id) return viewer;
  if (!is_owner_admin) viewer.role = Role::kAnalyst;
  if (viewer.database_role.empty()) viewer.database_role = database_role;
  return viewer;
}

// Tables, scratch tables and cubes all follow the database role. An admin without one can take any.
bool Dashboards::is_open_to_writers(const Dashboard& dashboard, const Caller& viewer) const {
  const Caller reader = dashboard.runs_as(viewer);
  return std::ranges::all_of(dashboard.writers, [&](const auto& writer) {
    const auto& [id, rights] = writer;
    if (id == reader.id) return true;
    return rights && is_one_of(view_of_(*rights), {"", view_of_(reader)}) &&
           (has_every_right(*rights) ||
            (rights->database_role == reader.database_role && rights->role >= reader.role));
  });
}

bool Dashboard::has_lost_writer() const {
  return std::ranges::any_of(writers, [](const auto& writer) { return !writer.second; });
}

std::string Dashboards::audience_of(const Caller& caller) const {
  const std::string view = view_of_(caller);
  return view.empty() ? caller.database_role : caller.database_role + "\n" + view;
}

bool Dashboards::insert(Dashboard& dashboard, const Caller& author) {
  dashboard.writers[author.id] = author;
  dashboard.author = author.id;
  dashboard.view = view_of_(author);
  dashboard.created_at = unix_milliseconds();
  return !store_
              .run_durably(
                  "INSERT INTO dashboards (slug, version, facts, files, html) VALUES ($1, $2, $3, "
                  "$4, $5) ON CONFLICT DO NOTHING RETURNING version",
                  {dashboard.slug, dashboard.version, json::write(dashboard.facts()),
                   json::write(dashboard.files), dashboard.html})
              .empty();
}

void Dashboards::create(Dashboard& dashboard, const Caller& author) {
  const std::string base = slug_of(dashboard.name);
  dashboard.owner = author.id;
  dashboard.database_role = author.database_role;
  dashboard.is_owner_admin = author.role == Role::kAdmin;
  dashboard.version = 1;
  dashboard.slug = base;
  for (int number = 2; !insert(dashboard, author); ++number)
    dashboard.slug = fmt::format("{}-{}", base, number);
}

void Dashboards::update(Dashboard& dashboard, const Caller& author) {
  check_own(dashboard, author);
  if (author.role != Role::kAdmin) dashboard.is_owner_admin = false;
  ++dashboard.version;
  if (!insert(dashboard, author))
    throw Error(ErrorCode::kInvalidArgument,
                "Another version was published at the same time, so this one was not.",
                "Read that one, and update again.");
}

void Dashboards::remove(const std::string& slug, const Caller& caller) {
  const Dashboard dashboard = head(slug, 0, caller);
  check_own(dashboard, caller);
  for (const char* table : {"dashboard_events", "dashboard_notes", "dashboards"})
    store_.run_durably(fmt::format("DELETE FROM {} WHERE slug = $1", table), {dashboard.slug});
}

Dashboard Dashboards::head(const std::string& slug, std::int64_t version,
                           const Caller& caller) const {
  const std::string wanted = to_lower(trim(slug));
  // Ending the sharing closes the earlier versions too.
  if (version != 0) head(slug, 0, caller);
  const auto found = store_.run(
      "SELECT slug, version, facts FROM dashboards WHERE slug = $1 AND version <= $2 ORDER BY "
      "version DESC LIMIT 1",
      {wanted, version == 0 ? INT64_MAX : version});
  if (found.empty() || !is_visible(read(found.front()), caller)) {
    std::vector<std::string> slugs;
    for (const Dashboard& each : list(caller)) slugs.push_back(each.slug);
    throw Error(ErrorCode::kNotFound, fmt::format("There is no dashboard {}.", abbreviate(slug)),
                nearest_hint(wanted, slugs));
  }
  Dashboard dashboard = read(found.front());
  if (version > dashboard.version)
    throw Error(ErrorCode::kNotFound, fmt::format("{} has no version {}.", wanted, version),
                fmt::format("The latest is {}.", dashboard.version));
  for (auto& [id, rights] : dashboard.writers) {
    rights = authors_.now(as_published(dashboard, id));
    // An account does not tell how the hook routes its holder.
    if (rights && is_routing_key(dashboard.database_role))
      rights->database_role = dashboard.database_role;
  }
  for (const auto& [id, rights] : dashboard.writers) {
    if (!rights || rights->role != Role::kAdmin) dashboard.is_owner_admin = false;
  }
  return dashboard;
}

Dashboard Dashboards::get(const std::string& slug, std::int64_t version,
                          const Caller& caller) const {
  Dashboard dashboard = head(slug, version, caller);
  if (dashboard.kind == "materialized" && !dashboard.is_shared) {
    const std::string view = view_of_(caller);
    const bool sees_all =
        view.empty() && (caller.role == Role::kAdmin || caller.id == dashboard.author);
    if (view != dashboard.view && !sees_all) {
      throw Error(
          ErrorCode::kNotAllowed,
          fmt::format("{} holds data that was read under other rules than yours.", dashboard.slug),
          "Ask for a live page, whose queries give what you may see.");
    }
  }
  for (const store::Record& record :
       store_.run("SELECT files, html FROM dashboards WHERE slug = $1 AND version = $2",
                  {dashboard.slug, dashboard.version})) {
    dashboard.files = json::parse(record.text(0)).as_object();
    dashboard.html = record.text(1);
  }
  return dashboard;
}

std::vector<Dashboard> Dashboards::list(const Caller& caller) const {
  std::vector<Dashboard> all;
  for (const store::Record& record :
       store_.run("SELECT slug, version, facts FROM dashboards WHERE (slug, version) IN (SELECT "
                  "slug, max(version) FROM dashboards GROUP BY slug) ORDER BY slug",
                  {})) {
    if (Dashboard dashboard = read(record); is_visible(dashboard, caller))
      all.push_back(std::move(dashboard));
  }
  std::ranges::stable_sort(all, std::greater(), &Dashboard::created_at);
  return all;
}

std::string Dashboards::note(const Dashboard& dashboard, const std::string& kind) const {
  const auto found =
      store_.run("SELECT body FROM dashboard_notes WHERE slug = $1 AND version = $2 AND kind = $3",
                 {dashboard.slug, dashboard.version, kind});
  return found.empty() ? "" : found.front().text(0);
}

void Dashboards::keep_note(const Dashboard& dashboard, const std::string& kind,
                           const std::string& body) {
  store_.run(
      "INSERT INTO dashboard_notes (slug, version, kind, body) VALUES ($1, $2, $3, $4) ON CONFLICT "
      "(slug, version, kind) DO UPDATE SET body = $4",
      {dashboard.slug, dashboard.version, kind, body});
}

void Dashboards::log(const std::string& slug, const json::Object& event, const Caller& viewer) {
  const auto now = std::chrono::duration_cast<std::chrono::microseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  store_.run(
      "INSERT INTO dashboard_events (slug, at, database_role, event) VALUES ($1, $2, $3, $4)",
      {slug, now.count(), audience_of(viewer), json::write(event)});
  store_.run(
      "DELETE FROM dashboard_events WHERE slug = $1 AND at <= (SELECT at FROM dashboard_events "
      "WHERE slug = $1 ORDER BY at DESC LIMIT 1 OFFSET $2)",
      {slug, kKeptEvents});
}

std::vector<json::Record> Dashboards::events(const std::string& slug, std::int64_t limit,
                                             const Caller& reader, bool wants_all) const {
  const bool sees_all = wants_all && reader.role == Role::kAdmin && view_of_(reader).empty();
  std::vector<json::Record> found;
  for (const store::Record& record :
       store_.run("SELECT event FROM dashboard_events WHERE slug = $1 AND (database_role = $2 OR "
                  "$3 = 1) ORDER BY at DESC LIMIT $4",
                  {slug, audience_of(reader), std::int64_t{sees_all}, limit}))
    found.push_back(json::Record::parse(record.text(0)));
  return found;
}

}  // namespace assay::dashboards
