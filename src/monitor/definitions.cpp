#include "monitor/definitions.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "sql/names.h"

namespace assay::monitor {
namespace {

constexpr std::string_view kSelect =
    "SELECT name, version, created_at, author, body, COALESCE(category, ''), "
    "COALESCE(subcategory, '') FROM definitions AS own LEFT JOIN categories USING (kind, name) "
    "WHERE kind = $1 AND ";

std::vector<Version> versions_of(const std::vector<store::Record>& records) {
  std::vector<Version> versions;
  versions.reserve(records.size());
  for (const store::Record& record : records) {
    versions.push_back({record.text(0),
                        record.integer(1),
                        record.integer(2),
                        record.text(3),
                        json::Record::parse(record.text(4)),
                        {record.text(5), record.text(6)}});
  }
  return versions;
}

}  // namespace

const char* name_of(Kind kind) {
  return std::array{"metric", "cube", "alert"}.at(static_cast<std::size_t>(kind));
}

Kind kind_named(std::string_view name) {
  for (const Kind kind : {Kind::kMetric, Kind::kCube}) {
    if (equals_ignoring_case(trim(name), name_of(kind))) return kind;
  }
  throw Error(ErrorCode::kInvalidArgument, "kind must be metric or cube.").about("kind");
}

std::string checked_name(Kind kind, std::string_view name) {
  // A cube's name is part of its snapshots', of which PostgreSQL keeps 63 bytes.
  const std::size_t most = kind == Kind::kCube ? 40 : 128;
  std::string lower = to_lower(trim(name));
  if (kind == Kind::kCube && lower.starts_with("cubes.")) lower.erase(0, lower.find('.') + 1);
  if (lower.size() <= most && sql::is_plain_name(lower) && lower != "self") return lower;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("A {}'s name must be 1 to {} letters, digits or _, not start with a "
                          "digit, and not be self.",
                          name_of(kind), most),
              "Write it like net_revenue.");
}

// Users' stores hold this shape: add to it, and never rename.
json::Object Definition::write() const {
  return {{"sql", sql},
          {"source", source},
          {"database", database},
          {"description", description},
          {"grain", grain},
          {"every_minutes", every_minutes},
          {"params", params},
          {"check_sql", check_sql},
          {"value_column", value_column},
          {"names_value_column", names_value_column},
          {"dimensions", json::strings(dimensions)}};
}

Definition Definition::read(const json::Record& body) {
  return {body.text("sql"),          body.text("source"),
          body.text("database"),     body.text("description"),
          body.text("grain"),        body.integer("every_minutes"),
          body.object("params"),     body.text("check_sql"),
          body.text("value_column"), body.truth("names_value_column"),
          body.texts("dimensions")};
}

std::optional<Version> Definitions::find(Kind kind, std::string_view name,
                                         std::optional<std::int64_t> time) const {
  const std::string lower = to_lower(trim(name));
  if (contains(lower, '\0')) return std::nullopt;
  std::vector<Version> found = versions_of(store_.run(
      std::string(kSelect) + "name = $2 AND created_at <= $3 ORDER BY version DESC LIMIT 1",
      {name_of(kind), lower, time.value_or(INT64_MAX)}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Version Definitions::get(Kind kind, std::string_view name, std::optional<std::int64_t> time) const {
  if (auto version = find(kind, name, time)) return std::move(*version);
  const std::optional<Version> latest = find(kind, name);
  if (!latest) throw missing(kind, name);
  throw Error(ErrorCode::kNotFound,
              fmt::format("The {} {} was not yet defined at {}.", name_of(kind), latest->name,
                          format_instant(time.value_or(0))),
              fmt::format("Its first version is of {}.",
                          format_instant(history(kind, latest->name).back().created_at)))
      .about(name_of(kind));
}

Error Definitions::missing(Kind kind, std::string_view name,
                           std::vector<std::string> others) const {
  for (Version& version : all(kind)) others.push_back(std::move(version.name));
  return Error(ErrorCode::kNotFound,
               fmt::format("There is no {} {}.", name_of(kind), abbreviate(name)),
               others.empty() ? fmt::format("None is defined yet. See propose_{}.", name_of(kind))
                              : nearest_hint(abbreviate(name, 200), others))
      .about(name_of(kind));
}

std::vector<Version> Definitions::all(Kind kind) const {
  std::vector<Version> versions = versions_of(
      store_.run(std::string(kSelect) + "version = (SELECT MAX(version) FROM definitions "
                                        "WHERE kind = $1 AND name = own.name)",
                 {name_of(kind)}));
  // PostgreSQL would sort by its locale.
  std::ranges::sort(versions, {}, &Version::name);
  return versions;
}

std::vector<Version> Definitions::history(Kind kind, const std::string& name) const {
  return versions_of(
      store_.run(std::string(kSelect) + "name = $2 ORDER BY version DESC", {name_of(kind), name}));
}

std::int64_t Definitions::count(Kind kind) const {
  return store_.run("SELECT COUNT(*) FROM definitions WHERE kind = $1", {name_of(kind)})
      .at(0)
      .integer(0);
}

bool Definitions::append(Kind kind, const std::string& name, std::int64_t previous,
                         const json::Object& body, const std::string& author) {
  // Replicas' clocks differ, and versions must stay in the order of time.
  const std::optional<Version> latest = find(kind, name);
  const std::int64_t time = std::max(unix_milliseconds(), latest ? latest->created_at + 1 : 0);
  return !store_
              .run_durably(
                  "INSERT INTO definitions (kind, name, version, created_at, author, body) "
                  "VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING version",
                  {name_of(kind), name, previous + 1, time, author, json::write(body)})
              .empty();
}

std::map<std::string, Category> Definitions::categories(Kind kind) const {
  std::map<std::string, Category> all;
  for (const store::Record& record : store_.run(
           "SELECT name, category, subcategory FROM categories WHERE kind = $1", {name_of(kind)}))
    all[record.text(0)] = {record.text(1), record.text(2)};
  return all;
}

void Definitions::categorise(Kind kind, const std::string& name, const Category& category) {
  store_.run_durably(
      "INSERT INTO categories (kind, name, category, subcategory) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (kind, name) DO UPDATE SET category = $3, subcategory = $4",
      {name_of(kind), name, category.category, category.subcategory});
}

}  // namespace assay::monitor
