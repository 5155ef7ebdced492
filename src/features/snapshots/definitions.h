#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/caller.h"
#include "base/error.h"
#include "base/json_record.h"
#include "platform/store/source_ids.h"
#include "query/warehouse/warehouse.h"

namespace assay::snapshots {

enum class Kind : std::uint8_t { kMetric, kCube, kAlert };

const char* name_of(Kind kind);
// Reads "metric" or "cube", in any letter case. Throws INVALID_ARGUMENT.
Kind kind_named(std::string_view name);

// `name` in lower case. Throws INVALID_ARGUMENT for a name that a metric or cube cannot have.
std::string checked_name(Kind kind, std::string_view name);

// Throws TOO_LARGE for a longer text, and INVALID_ARGUMENT for one that holds a NUL.
void check_text(const char* argument, std::string_view text, std::size_t max_bytes);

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
  Category category;       // The current one: a category has no versions.
  std::string source_ids;  // Its own source's id, then those of all that it reads through others.
};

// What the body of a metric or a cube says.
struct Definition {
  static Definition read(const json::Record& body);
  json::Object write() const;
  // Whether the two differ in their dimensions and nothing else, which a cube's rows outlast.
  bool differs_only_in_dimensions(const Definition& other) const;
  // The statement as it is written. A metric's may still hold placeholders.
  warehouse::QueryRequest request() const { return {sql, source, database, {}, inputs}; }

  std::string sql;
  std::string source;
  std::string database;
  std::string description;
  std::string grain;
  std::int64_t every_minutes = 0;  // Between a cube's refreshes, or a metric's observations.
  json::Object inputs;             // The argument `using`.
  // Only a metric has the next four.
  json::Object params;  // The defaults.
  std::string check_sql;
  std::string value_column;         // Empty when the SQL gives only one column.
  bool names_value_column = false;  // Otherwise it was found by running the SQL.
  // If a metric has any, it is sliced by no others. A viewer groups a cube by these alone.
  std::vector<std::string> dimensions;
};

// A metric or a cube as the configuration file states it.
struct Declaration {
  Kind kind = Kind::kMetric;
  std::string name;
  std::string place;  // The file and the line.
  Definition definition;
  Category category;
};

// Whether the configuration file made the version, and so nobody ran it before it was stored.
bool is_from_file(const Version& version);

// Every version of every definition that was made for this process's sources. None is ever changed
// or removed. Thread-safe.
//
// Set-ups that share a store may each define a name. So the store knows a definition by a key: its
// name for the first, and then such as "orders@2". Snapshots, observations, schedules and alerts'
// states are kept under that key too, which keeps all of them apart.
//
// A version that a configuration file made is in service only in the processes whose file declares
// it. In the others it is retired. So no process undoes what another's file says.
class Definitions {
 public:
  Definitions(store::Store& store, store::SourceIds& source_ids)
      : store_(store), source_ids_(source_ids) {}

  store::SourceIds& source_ids() const { return source_ids_; }

  // Puts `declarations` in service. At the first use, each that differs from its newest version
  // becomes the next, in this order. Call it before any other thread uses this object.
  using SourceIdsOf = std::function<std::string(const Definition&)>;
  void declare(std::vector<Declaration> declarations, SourceIdsOf source_ids_of);
  const std::vector<Declaration>& declarations() const { return declarations_; }
  // Null unless this process's file declares it.
  const Declaration* declared(Kind kind, std::string_view name) const;
  // Throws NOT_ALLOWED for one that is declared.
  void check_editable(Kind kind, std::string_view name) const;
  bool is_retired(Kind kind, std::string_view name) const;
  // The number of the newest version, even of one that is retired. 0 when there is none.
  std::int64_t last_number(Kind kind, const std::string& name) const;

  // For a name that is not defined here, the key that it would get.
  std::string key_of(Kind kind, const std::string& name) const;
  static std::string name_in(const std::string& key);
  // The name of each of this process's keys.
  std::map<std::string, std::string> names_by_key(Kind kind) const;

  // The version in service, or the newest made by `time`. A name may be in any letter case.
  std::optional<Version> find(Kind kind, std::string_view name,
                              std::optional<std::int64_t> time = {}) const;
  // As find(), but it throws NOT_FOUND.
  Version get(Kind kind, std::string_view name, std::optional<std::int64_t> time = {}) const;
  // The NOT_FOUND for `name`. `others` are further names that could have been meant.
  Error missing(Kind kind, std::string_view name, std::vector<std::string> others = {}) const;

  // The newest version of each definition, sorted by name.
  std::vector<Version> all(Kind kind) const;
  // A definition's versions, newest first.
  std::vector<Version> history(Kind kind, const std::string& name) const;
  // The oldest version whose snapshots still serve the cube's version `newest`.
  std::int64_t oldest_in_service(const Version& newest) const;
  // A count that differs after any change to a definition of that kind.
  std::int64_t count(Kind kind) const;

  // Adds the version after `previous`, which is 0 for a first. False when another came between.
  bool append(Kind kind, const std::string& name, std::int64_t previous, const json::Object& body,
              const std::string& author, const std::string& source_ids);

  std::map<std::string, Category> categories(Kind kind) const;
  void categorise(Kind kind, const std::string& name, const Category& category);

 private:
  struct Entry {
    std::string key;
    Version version;
  };

  std::vector<Entry> select(Kind kind, std::string_view condition, const std::string& key) const;
  // The newest version under each key, of one name or of all.
  std::vector<Entry> newest(Kind kind, const std::string& name = {}) const;
  // The entries that are this process's, by name.
  std::map<std::string, Entry> own_of(Kind kind, std::vector<Entry> entries) const;
  // As own_of(), but with the declared version in place of the newest, and without the retired.
  std::map<std::string, Entry> in_service(Kind kind, const std::string& name = {}) const;
  bool insert(Kind kind, const std::string& name, const Version& version) const;
  void store_declarations() const;
  std::int64_t store_declaration(const Declaration& declaration) const;

  store::Store& store_;
  store::SourceIds& source_ids_;
  std::vector<Declaration> declarations_;
  std::map<std::pair<Kind, std::string>, const Declaration*> by_name_;
  SourceIdsOf source_ids_of_;
  // Storing a declaration reads the definitions, which would store the declarations.
  mutable std::recursive_mutex storing_mutex_;
  mutable bool is_storing_ = false;
  mutable std::atomic<bool> are_stored_ = true;
  mutable std::map<const Declaration*, std::int64_t> declared_numbers_;
};

}  // namespace assay::snapshots
