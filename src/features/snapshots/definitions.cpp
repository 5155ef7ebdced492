#include "features/snapshots/definitions.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "features/snapshots/timeline.h"
#include "query/sql/names.h"

namespace assay::snapshots {
namespace {

using store::SourceIds;

constexpr char kKeyMark = '@';

std::string source_named(Kind kind, const json::Record& body) {
  return kind == Kind::kAlert ? json::Record(body["condition_spec"]).text("source")
                              : body.text("source");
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

void check_text(const char* argument, std::string_view text, std::size_t max_bytes) {
  if (text.size() > max_bytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("{} is longer than {} bytes.", argument, max_bytes), "Shorten it.");
  if (contains(text, '\0'))
    throw Error(ErrorCode::kInvalidArgument, fmt::format("{} holds a NUL character.", argument));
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
          {"using", inputs},
          {"params", params},
          {"check_sql", check_sql},
          {"value_column", value_column},
          {"names_value_column", names_value_column},
          {"dimensions", json::strings(dimensions)}};
}

bool Definition::differs_only_in_dimensions(const Definition& other) const {
  Definition same = other;
  same.dimensions = dimensions;
  return dimensions != other.dimensions && write() == same.write();
}

Definition Definition::read(const json::Record& body) {
  return {body.text("sql"),
          body.text("source"),
          body.text("database"),
          body.text("description"),
          body.text("grain"),
          body.integer("every_minutes"),
          body.object("using"),
          body.object("params"),
          body.text("check_sql"),
          body.text("value_column"),
          body.truth("names_value_column"),
          body.texts("dimensions")};
}

std::vector<Definitions::Entry> Definitions::select(Kind kind, std::string_view condition,
                                                    const std::string& key) const {
  std::vector<Entry> entries;
  for (const store::Record& record : store_.run(
           "SELECT name, version, created_at, author, body, COALESCE(category, ''), "
           "COALESCE(subcategory, ''), source_ids FROM definitions AS own LEFT JOIN categories "
           "USING (kind, name) WHERE kind = $1 AND " +
               std::string(condition),
           {name_of(kind), key})) {
    json::Value body = json::parse(record.text(4));
    const std::string named = source_named(kind, json::Record(body));
    const std::string ids =
        record.text(7).empty()
            ? SourceIds::first_id(named.empty() ? source_ids_.default_name() : named)
            : record.text(7);
    // It keeps the source that was the default where it was made. A rule follows its file.
    if (kind != Kind::kAlert && named.empty() &&
        SourceIds::name_in(ids) != source_ids_.default_name())
      body.as_object()["source"] = SourceIds::name_in(ids);
    const std::string& own_key = record.text(0);
    entries.push_back({own_key,
                       {name_in(own_key),
                        record.integer(1),
                        record.integer(2),
                        record.text(3),
                        json::Record(std::move(body)),
                        {record.text(5), record.text(6)},
                        ids}});
  }
  return entries;
}

std::vector<Definitions::Entry> Definitions::newest(Kind kind, const std::string& name) const {
  store_declarations();
  // "A" is the character after the mark.
  return select(kind,
                fmt::format("{} AND version = (SELECT MAX(version) FROM definitions WHERE kind = "
                            "$1 AND name = own.name) ORDER BY LENGTH(name), name",
                            name.empty() ? "name > $2"
                                         : "name >= $2 AND name < $2 || 'A' AND (name = $2 OR "
                                           "name > $2 || '@')"),
                name);
}

std::map<std::string, Definitions::Entry> Definitions::own_of(Kind kind,
                                                              std::vector<Entry> entries) const {
  const auto is_of_default = [&](const Entry& entry) {
    return SourceIds::name_in(entry.version.source_ids) == source_ids_.default_name();
  };
  // Of two with one name, the default source's is meant, and then the older.
  std::ranges::stable_partition(entries, is_of_default);
  std::map<std::string, Entry> own;
  for (const Entry& entry : entries) {
    const bool fits = is_of_default(entry) || !source_named(kind, entry.version.body).empty();
    if (fits && source_ids_.are_own(entry.version.source_ids))
      own.emplace(entry.version.name, entry);
  }
  return own;
}

std::string Definitions::name_in(const std::string& key) {
  return key.substr(0, key.find(kKeyMark));
}

std::string Definitions::key_of(Kind kind, const std::string& name) const {
  const std::vector<Entry> entries = newest(kind, name);
  const std::map<std::string, Entry> own = own_of(kind, entries);
  if (own.contains(name)) return own.at(name).key;
  return entries.empty() ? name : fmt::format("{}{}{}", name, kKeyMark, entries.size() + 1);
}

std::map<std::string, std::string> Definitions::names_by_key(Kind kind) const {
  std::map<std::string, std::string> names;
  for (const auto& [name, entry] : in_service(kind)) names[entry.key] = name;
  return names;
}

std::optional<Version> Definitions::find(Kind kind, std::string_view name,
                                         std::optional<std::int64_t> time) const {
  const std::string lower = to_lower(trim(name));
  if (lower.empty() || contains(lower, '\0')) return std::nullopt;
  std::map<std::string, Entry> own =
      time ? own_of(kind, newest(kind, lower)) : in_service(kind, lower);
  if (!own.contains(lower)) return std::nullopt;
  if (!time) return std::move(own.at(lower).version);
  std::vector<Entry> versions = select(kind, "name = $2 ORDER BY version", own.at(lower).key);
  std::vector<std::int64_t> times;
  times.reserve(versions.size());
  for (const Entry& each : versions) times.push_back(each.version.created_at);
  const auto at = newest_at(times, *time, unix_milliseconds(),
                            fmt::format("version of the {} {}", name_of(kind), lower));
  if (!at) return std::nullopt;
  return std::move(versions[*at].version);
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
  if (is_retired(kind, name)) {
    return Error(ErrorCode::kNotFound,
                 fmt::format("The {} {} is retired: a configuration file defined it, and this "
                             "server's does not.",
                             name_of(kind), to_lower(trim(name))),
                 "Its history is kept, and comes back with it if it is defined again.")
        .about(name_of(kind));
  }
  if (const std::string lower = to_lower(trim(name));
      sql::is_plain_name(lower) && !newest(kind, lower).empty()) {
    const Error foreign = SourceIds::foreign(fmt::format("The {} {}", name_of(kind), lower));
    return Error(ErrorCode::kNotFound, foreign.what(), foreign.hint()).about(name_of(kind));
  }
  for (Version& version : all(kind)) others.push_back(std::move(version.name));
  return Error(ErrorCode::kNotFound,
               fmt::format("There is no {} {}.", name_of(kind), abbreviate(name)),
               others.empty() ? fmt::format("None is defined yet. See propose_{}.", name_of(kind))
                              : nearest_hint(abbreviate(name, 200), others))
      .about(name_of(kind));
}

std::vector<Version> Definitions::all(Kind kind) const {
  std::vector<Version> versions;
  for (auto& [name, entry] : in_service(kind)) versions.push_back(std::move(entry.version));
  return versions;
}

std::vector<Version> Definitions::history(Kind kind, const std::string& name) const {
  std::vector<Version> versions;
  for (Entry& entry : select(kind, "name = $2 ORDER BY version DESC", key_of(kind, name)))
    versions.push_back(std::move(entry.version));
  return versions;
}

std::int64_t Definitions::oldest_in_service(const Version& newest) const {
  std::int64_t oldest = newest.number;
  if (oldest == 1) return oldest;
  Definition later = Definition::read(newest.body);
  for (const Version& version : history(Kind::kCube, newest.name)) {
    if (version.number >= oldest) continue;
    Definition earlier = Definition::read(version.body);
    if (!earlier.differs_only_in_dimensions(later)) break;
    oldest = version.number;
    later = std::move(earlier);
  }
  return oldest;
}

std::int64_t Definitions::count(Kind kind) const {
  store_declarations();
  return store_.run("SELECT COUNT(*) FROM definitions WHERE kind = $1", {name_of(kind)})
      .at(0)
      .integer(0);
}

bool Definitions::append(Kind kind, const std::string& name, std::int64_t previous,
                         const json::Object& body, const std::string& author,
                         const std::string& source_ids) {
  return insert(kind, name,
                {.number = previous + 1,
                 .author = author,
                 .body = json::Record(body),
                 .source_ids = source_ids});
}

bool Definitions::insert(Kind kind, const std::string& name, const Version& version) const {
  const std::map<std::string, Entry> own = own_of(kind, newest(kind, name));
  const std::int64_t time = time_after(own.empty() ? 0 : own.at(name).version.created_at);
  return !store_
              .run_durably(
                  "INSERT INTO definitions (kind, name, version, created_at, author, body, "
                  "source_ids) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING "
                  "RETURNING version",
                  {name_of(kind), key_of(kind, name), version.number, time, version.author,
                   json::write(version.body.value()), version.source_ids})
              .empty();
}

std::map<std::string, Category> Definitions::categories(Kind kind) const {
  const std::map<std::string, std::string> names = names_by_key(kind);
  std::map<std::string, Category> all;
  for (const store::Record& record : store_.run(
           "SELECT name, category, subcategory FROM categories WHERE kind = $1", {name_of(kind)})) {
    const std::string& key = record.text(0);
    const std::string name = name_in(key);
    // A metric of a model file is not among the definitions.
    if (names.contains(key) || key_of(kind, name) == key)
      all[name] = {record.text(1), record.text(2)};
  }
  for (const Declaration& declaration : declarations_) {
    if (declaration.kind == kind) all[declaration.name] = declaration.category;
  }
  return all;
}

void Definitions::categorise(Kind kind, const std::string& name, const Category& category) {
  check_editable(kind, name);
  store_.run_durably(
      "INSERT INTO categories (kind, name, category, subcategory) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (kind, name) DO UPDATE SET category = $3, subcategory = $4",
      {name_of(kind), key_of(kind, name), category.category, category.subcategory});
}

}  // namespace assay::snapshots
