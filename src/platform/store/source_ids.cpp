#include "platform/store/source_ids.h"

#include <fmt/core.h>

#include "base/json_record.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::store {
namespace {

using Locations = std::vector<std::string>;

// Another process's adoption takes this long to reach this one.
constexpr double kCachedSeconds = 1;
// The number of a source with no data. What is made from nothing cannot be mixed up.
constexpr std::string_view kNowhere = ":0";

// Starts a stored location that is percent-encoded, since JSON holds only UTF-8.
constexpr std::string_view kEncodedMark = "%";

bool has_place(const Locations& all, const fs::path& place) {
  return contains(all, place.string()) ||
         (place.is_absolute() && std::ranges::any_of(all, [&](const std::string& each) {
            std::error_code ignored;
            return fs::equivalent(each, place, ignored);
          }));
}

// A folder serves a file in it under the same table name as the file alone has.
bool includes(const Locations& all, const Locations& some) {
  return std::ranges::all_of(some, [&](const fs::path& each) {
    std::error_code ignored;
    return has_place(all, each) ||
           (has_place(all, each.parent_path()) && fs::is_regular_file(each, ignored));
  });
}

// Whether they are one source, before and after it was given a further data folder.
bool is_same(const SourceIds::Source& one, const SourceIds::Source& other) {
  return one.name == other.name &&
         (includes(one.locations, other.locations) || includes(other.locations, one.locations));
}

std::string encode_locations(Locations locations) {
  for (std::string& each : locations) {
    if (!is_utf8(each)) each = std::string(kEncodedMark) + percent_encode(each);
  }
  return json::write(json::strings(locations));
}

Locations decode(const std::string& encoded) {
  Locations locations = json::Record(json::Object{{"all", json::parse(encoded)}}).texts("all");
  for (std::string& each : locations) {
    if (std::string_view rest = each; consume(rest, kEncodedMark))
      each = percent_decode(rest).value_or(each);
  }
  return locations;
}

}  // namespace

std::string SourceIds::Source::describe() const {
  return fmt::format("{} at {}", id, join(locations, ", "));
}

std::string SourceIds::first_id(std::string_view name) {
  // A chain or a sandbox, whose names have a colon, is no configured source.
  return name.empty() || contains(name, ':') ? "" : to_lower(name) + ":1";
}

std::string SourceIds::joined(std::string ids, std::string_view more) {
  for (const std::string& id : split(more, ' ')) {
    if (!id.empty() && !contains(split(ids, ' '), id)) ids += (ids.empty() ? "" : " ") + id;
  }
  return ids;
}

std::string SourceIds::name_in(std::string_view ids) {
  return std::string(ids.substr(0, ids.find(':')));
}

const SourceIds::Source* SourceIds::own_named(std::string_view name) const {
  const auto found = std::ranges::find_if(own_, [&](const Source& each) {
    return name.empty() || equals_ignoring_case(name, each.name);
  });
  return found == own_.end() ? nullptr : &*found;
}

// Whoever loses a race for the number finds the winner's record, and tries again if it differs.
void SourceIds::add(const Source& source) {
  const auto number = std::ranges::count(known_, source.name, &Source::name) + 1;
  store_.run_durably(
      "INSERT INTO known_sources (id, name, locations) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
      {fmt::format("{}:{}", source.name, number), source.name, encode_locations(source.locations)});
}

void SourceIds::load() {
  std::vector<Source> known;
  for (const Record& record :
       store_.run("SELECT id, name, locations FROM known_sources ORDER BY LENGTH(id), id", {})) {
    known.push_back({record.text(1), decode(record.text(2)), record.text(0)});
  }
  known_ = std::move(known);
  // The first source of a name takes the records of earlier formats, which have only that name.
  for (const Source& source : own_) {
    if (source.locations.empty() || std::ranges::count(known_, source.name, &Source::name) > 0)
      continue;
    // A migration cannot do this for a source that only the settings name.
    store_.run(
        "UPDATE observations SET source_ids = $1 WHERE source_ids = '' AND "
        "REPLACE(body, $2, '') <> body AND body NOT LIKE '%\"scratch.%'",
        {first_id(source.name), fmt::format(R"("source":"{}","tables":)", source.name)});
    add(source);
    load();
  }
  since_loading_.emplace();
}

void SourceIds::load_if_old() {
  if (!since_loading_ || since_loading_->seconds() > kCachedSeconds) load();
}

std::string SourceIds::id_of(std::string_view name) {
  const Source* source = own_named(name);
  if (source == nullptr) return {};
  if (source->locations.empty()) return source->name + std::string(kNowhere);
  const std::scoped_lock lock(mutex_);
  for (load_if_old();; load()) {
    for (const Source& known : known_) {
      if (known.name == source->name && known.locations == source->locations) return known.id;
    }
    add(*source);
  }
}

std::string SourceIds::lasting_id(std::string_view name) {
  const std::string id = id_of(name);
  const std::scoped_lock lock(mutex_);
  load_if_old();
  const auto first = std::ranges::find_if(
      known_, [&](const Source& known) { return known.name == name_in(id) && is_own(known); });
  return first == known_.end() ? id : first->id;
}

bool SourceIds::is_own(const Source& known) const {
  const Source* source = own_named(known.name);
  if (source == nullptr || source->name != known.name) return false;
  // Beside a server, a source with no data is only where copies are kept.
  if (source->locations.empty()) return is_bare();
  // With a folder fewer, a table's name could mean another file.
  return includes(source->locations, known.locations);
}

bool SourceIds::is_own(std::string_view id) const {
  if (id.empty() || id.ends_with(kNowhere)) return true;
  const auto known = std::ranges::find(known_, id, &Source::id);
  return is_own(known == known_.end() ? Source{name_in(id)} : *known);
}

bool SourceIds::are_own(std::string_view ids) {
  const std::vector<std::string> each = split(ids, ' ');
  const auto are_all_own = [&] {
    return std::ranges::all_of(each, [&](std::string_view id) { return is_own(id); });
  };
  const std::scoped_lock lock(mutex_);
  load_if_old();
  const auto is_known = [&](const std::string& id) {
    return id.empty() || id.ends_with(kNowhere) || std::ranges::count(known_, id, &Source::id) > 0;
  };
  if (std::ranges::all_of(each, is_known) && are_all_own()) return true;
  // Another process may just have added it, or adopted it.
  load();
  return are_all_own();
}

std::string SourceIds::own_rows() {
  const std::scoped_lock lock(mutex_);
  load();
  std::string condition = "1 = 1";
  for (const Source& known : known_) {
    if (!is_own(known))
      condition += fmt::format(" AND ' ' || source_ids || ' ' NOT LIKE '% {} %'",
                               replace_all(known.id, "'", "''"));
  }
  return condition;
}

Error SourceIds::foreign(std::string_view what) {
  return {ErrorCode::kNotAllowed,
          fmt::format("{} was made from another source than this server's.", what),
          "Use the set-up that made it. If its source has moved, an admin can run assay adopt."};
}

void SourceIds::check(std::string_view ids, std::string_view what) {
  if (!are_own(ids)) throw foreign(what);
}

std::vector<SourceIds::Source> SourceIds::others() {
  const std::scoped_lock lock(mutex_);
  load();
  std::vector<Source> found;
  for (const Source& known : known_) {
    if (!is_own(known) && std::ranges::none_of(found, std::bind_front(is_same, known)))
      found.push_back(known);
  }
  return found;
}

bool SourceIds::can_adopt(const Source& other) const {
  const Source* source = own_named(other.name);
  return source != nullptr && !source->locations.empty();
}

SourceIds::Source SourceIds::adopt(const Source& moved) {
  const Source* source = own_named(moved.name);
  if (!can_adopt(moved)) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("These settings have no source {} to take its place.", moved.name),
                "Run this with the settings that name its new location.");
  }
  const std::scoped_lock lock(mutex_);
  load();
  std::string ids;
  for (const Source& known : known_) {
    if (is_same(known, moved) && !is_own(known)) ids = joined(ids, known.id);
  }
  // One statement, so that no part of the work is left behind.
  store_.run_durably(
      "UPDATE known_sources SET locations = $1 WHERE REPLACE($2, ' ' || id || ' ', '') <> $2",
      {encode_locations(source->locations), " " + ids + " "});
  load();
  return *source;
}

}  // namespace assay::store
