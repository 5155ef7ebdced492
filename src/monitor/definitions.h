#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/caller.h"
#include "base/error.h"
#include "base/json_record.h"
#include "store/source_ids.h"

namespace assay::monitor {

enum class Kind : std::uint8_t { kMetric, kCube, kAlert };

const char* name_of(Kind kind);
// "metric" or "cube", in any letter case. Throws INVALID_ARGUMENT.
Kind kind_named(std::string_view name);

// In lower case. Throws INVALID_ARGUMENT for one that a metric or cube cannot have.
std::string checked_name(Kind kind, std::string_view name);

struct Category {
  std::string category;
  std::string subcategory;
};

// One version of a metric, a cube or an alert rule.
struct Version {
  std::string name;
  std::int64_t number = 0;
  std::int64_t created_at = 0;
  std::string author;
  json::Record body{nullptr};
  Category category;  // As it is now: it has no versions.
};

// What the body of a metric or a cube says.
struct Definition {
  static Definition read(const json::Record& body);
  json::Object write() const;

  std::string sql;
  std::string source;
  std::string database;
  std::string description;
  std::string grain;
  std::int64_t every_minutes = 0;  // Between a cube's refreshes, or a metric's observations.
  // Only a metric has these.
  json::Object params;  // The defaults.
  std::string check_sql;
  std::string value_column;             // Empty when there is only one.
  bool names_value_column = false;      // Otherwise it was found by running the SQL.
  std::vector<std::string> dimensions;  // When it has some, it is sliced by no others.
};

// Every version of every definition. None is ever changed or removed. Thread-safe.
class Definitions {
 public:
  explicit Definitions(store::Store& store) : store_(store) {}
  Definitions(store::Store& store, store::SourceIds& /*source_ids*/) : store_(store) {}

  // The newest one, or the newest made by `time`. A name may be in any letter case.
  std::optional<Version> find(Kind kind, std::string_view name,
                              std::optional<std::int64_t> time = {}) const;
  // The same, but it throws NOT_FOUND.
  Version get(Kind kind, std::string_view name, std::optional<std::int64_t> time = {}) const;
  // `others` are further names that could have been meant.
  Error missing(Kind kind, std::string_view name, std::vector<std::string> others = {}) const;

  // The newest of each, by name.
  std::vector<Version> all(Kind kind) const;
  // Newest first.
  std::vector<Version> history(Kind kind, const std::string& name) const;
  // It differs after any change.
  std::int64_t count(Kind kind) const;

  // Adds the version after `previous`, which is 0 for a first. False when another came between.
  bool append(Kind kind, const std::string& name, std::int64_t previous, const json::Object& body,
              const std::string& author);

  std::map<std::string, Category> categories(Kind kind) const;
  void categorise(Kind kind, const std::string& name, const Category& category);

 private:
  store::Store& store_;
};

}  // namespace assay::monitor
