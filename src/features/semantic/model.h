#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "features/semantic/filter.h"
#include "features/semantic/fragment.h"
#include "query/sql/builder/expr.h"
#include "query/sql/names.h"

// What the three kinds of model file are loaded into. Parts refer to each other by position.
namespace assay::semantic {

inline constexpr std::size_t kMaxReferenceDepth = 64;

struct Place {
  std::string file;
  std::size_t line = 0;

  std::string text() const { return file + ":" + std::to_string(line); }
  // UNAVAILABLE, for a mistake in a model's file.
  Error fault(const std::string& message, std::string hint = {}) const {
    return {ErrorCode::kUnavailable, text() + ": " + message, std::move(hint)};
  }
};

// What every named part has.
struct Definition {
  std::string name;
  std::string label;
  std::string description;
  std::string note;  // The author's advice to assistants.
  Place place;
  bool is_public = true;
  bool is_hidden_as_key = false;  // Hidden only because keys are by default.
  std::string unsupported;        // A feature of it that assay lacks. No query may use it.
  std::string unit;               // Of its values, as engine::Meaning has it.
  bool is_faulty = false;         // Then `unsupported` tells of a mistake, with its file and line.
};

// Says which fault or unsupported feature a definition has, and where.
std::string refusal_of(const Definition& definition);

// What a model's author wrote as a unit, as Definition::unit has it. Empty unless it is a
// currency, `percent` or `fraction`.
std::string unit_named(std::string_view written);

// The table that a name such as `shop`.`orders` stands for.
sql::TableName relation_named(std::string_view sql);

enum class ValueType : std::uint8_t { kUnknown, kString, kNumber, kBoolean, kTime };
std::string_view name_of(ValueType type);

// Periods of one length, of which one starts at `origin`, or `offset` after the year's start.
struct Granularity {
  std::string name;
  Interval length;
  Interval offset;
  std::string origin;
};

struct Dimension : Definition {
  enum class Role : std::uint8_t { kPlain, kKey, kSegment, kPartition, kValidFrom, kValidTo };

  ValueType type = ValueType::kUnknown;
  Role role = Role::kPlain;
  Fragment sql;
  Grain grain = Grain::kDay;  // The finest that its values have.
  std::vector<Granularity> granularities;
  bool is_sub_query = false;  // Its SQL is of metrics, computed for each row of its table.
  bool takes_filters = false;
};

struct Entity : Definition {
  enum class Role : std::uint8_t { kUnique, kForeign, kNatural };

  Role role = Role::kForeign;
  Fragment sql;
};

struct Join : Definition {
  std::size_t target = 0;
  bool repeats_own_rows = false;  // One to many.
  bool repeats_target_rows = false;
  Fragment condition;

  // A registry's relationship has these in place of a condition.
  std::vector<std::pair<Fragment, Fragment>> keys;
  bool is_inner = false;
  bool is_reversed = false;  // Each is listed with both its tables.
  int cost = 0;
};

// A cube, or a semantic model.
struct Table : Definition {
  const Dimension* dimension(std::string_view wanted) const;
  const Entity* entity(std::string_view wanted) const;
  std::vector<const Dimension*> with_role(Dimension::Role role) const;
  // The table that it names, or all of whose rows its SELECT reads. Otherwise it has no name.
  sql::TableName stored_table(bool with_its_columns) const;

  Fragment sql;  // A cube's: its name, or a SELECT.
  bool is_select = false;
  sql::TableName relation;  // When its name is known.
  std::string alias;
  std::string source;  // Empty for the model's own.
  std::string module;
  std::string default_time;
  std::string primary_entity;
  bool is_approved = true;
  std::vector<Dimension> dimensions;
  std::vector<Entity> entities;
  std::vector<Join> joins;
  std::map<std::string, std::vector<std::string>> hierarchies;  // The dimensions of each.
};

using sql::builder::Aggregation;

// Which other time a period takes its value from.
struct Shift {
  Interval back;
  std::optional<Grain> unit;  // Of `back`, or the period whose start it is.
  bool is_to_start = false;
  std::string custom_grain;
  std::int64_t custom_count = 0;
  std::string dimension;  // In Cube, the one time dimension that it moves.

  bool is_set() const { return unit || !custom_grain.empty(); }
  bool operator==(const Shift&) const = default;
};

// Which rows count for a period. A side that is missing is unbounded.
struct Window {
  std::optional<Interval> trailing = Interval();
  std::optional<Interval> leading = Interval();
  bool is_from_start = false;
  std::optional<Grain> to_date;
  Grain unit = Grain::kYear;  // The finest that its lengths were given in.
};

// A metric as part of another.
struct Input {
  std::string name;
  std::size_t metric = 0;
  std::string alias;
  std::vector<Fragment> filters;
  Shift shift;
};

// Keeps only the rows of the first or last time, as for a balance.
struct Snapshot {
  std::string time;
  bool takes_last = false;
  std::vector<std::string> entities;

  bool operator==(const Snapshot&) const = default;
};

struct Conversion {
  std::string entity;
  std::optional<Interval> window;
  bool is_rate = true;
  std::vector<std::pair<std::string, std::string>> equal_properties;
};

// How a multi-stage measure of Cube's changes the query's groups. Each list is of dimensions.
struct Stage {
  enum class Kind : std::uint8_t {
    kAggregate,  // `aggregation` of `sql`.
    kFormula,
    kRank,  // `sql` is the list of sort keys.
  };

  Kind kind = Kind::kAggregate;
  std::optional<Fragment> group_by;
  Fragment reduce_by;
  Fragment add_group_by;
};

struct Metric : Definition {
  enum class Kind : std::uint8_t {
    kAggregate,   // `aggregation` of `sql`.
    kFormula,     // `sql` over other metrics, or with aggregates of its own.
    kRatio,       // The first input divided by the second.
    kCumulative,  // One input over `window`.
    kConversion,  // From the first input's events to the second's.
    kStaged,      // Computed at other groups than the query's, as `stage` says.
  };
  enum class PeriodValue : std::uint8_t { kFirst, kLast, kAverage };

  Kind kind = Kind::kAggregate;
  ValueType type = ValueType::kNumber;
  std::size_t table = 0;
  Aggregation aggregation = Aggregation::kSum;
  std::string fraction;  // Of a percentile.
  Fragment sql;
  std::vector<Fragment> filters;
  std::vector<Filter> default_filters;
  std::vector<Input> inputs;
  std::vector<Shift> shifts;  // They move all that its formula refers to.

  std::string time;  // The dimension that dates its rows.
  std::optional<Grain> default_grain;
  std::optional<Window> window;
  PeriodValue period_value = PeriodValue::kFirst;
  std::optional<Snapshot> snapshot;
  Conversion conversion;
  Stage stage;
  bool fills_periods = false;
  std::string null_value;

  std::string tier;  // As a registry has it.
  bool is_approved = true;
  std::vector<std::string> synonyms;
  std::vector<std::string> aliases;
  std::vector<std::string> allowed_dimensions;
  std::vector<std::string> allowed_grains;
};
std::string_view name_of(Metric::Kind kind);

// What a caller can name. Its name is the one to write in a query.
struct Member : Definition {
  enum class Kind : std::uint8_t { kMetric, kDimension, kSegment };

  Kind kind = Kind::kMetric;
  ValueType type = ValueType::kUnknown;
  std::size_t table = 0;
  std::size_t index = 0;          // Among the model's metrics, or the table's dimensions.
  std::vector<std::size_t> path;  // The tables to join through, ending at `table`.
};

// The members of a table or of a view.
struct Topic : Definition {
  bool is_view = false;
  std::vector<Member> members;
};

// A table with a row for each period. Its first dimension is the time, and the others are custom
// grains.
using Spine = Table;

struct SavedQuery : Definition {
  std::vector<std::string> metrics;
  std::vector<std::string> dimensions;
  std::vector<std::string> where;
  std::vector<std::string> order_by;
  std::optional<std::int64_t> limit;
};

// A rollup as a model declares it. features/rollups judges it, so no fault in one stops its model.
struct PreAggregation {
  std::string table;  // The name of its cube or semantic model.
  Place place;
  json::Value keys;  // Cube's, in snake case.
};

struct CallerView;  // project/caller_view.h defines it.

// A mistake in a model's files, which disabled what it touches or left that out.
struct ModelFault {
  Error error;  // Its hint may name what is hidden, so it is for the operator.
  std::vector<std::string> left_out;  // How the names start that may be missing because of it.
};

// It never changes once loaded, so any number of threads may read it.
struct Model {
  enum class Format : std::uint8_t { kCube, kDbt, kRegistry };

  // Call the next functions in this order, once all else is set. They throw UNAVAILABLE, naming
  // file and line. Ties each input to its metric.
  void link_inputs();
  // Refuses a cycle of references, and a definition that is too deep or too large written out.
  // Given `on_fault`, it empties that definition's SQL instead, and goes on.
  void check_references(const std::function<void(Definition&, const Error&)>& on_fault = {});
  // Makes a topic of each table, for a format that has no views.
  void list_tables();
  void index_members();

  // The member with that exact name. Null when there is none.
  const Member* member(std::string_view name) const;
  const Topic& topic_of(const Member& member) const;
  const Metric* metric(std::string_view name) const;
  // The aggregates that `metric` is made of. Of a conversion, only the events it starts from.
  std::vector<const Metric*> aggregates_of(const Metric& metric) const;
  // The names of public members, for suggestions.
  std::vector<std::string> member_names(std::optional<Member::Kind> kind) const;

  Format format = Format::kCube;
  std::string origin;
  std::string hash;  // The hash of the model's files.
  std::vector<Table> tables;
  std::vector<Metric> metrics;
  std::vector<Topic> topics;
  std::vector<Spine> spines;
  std::vector<SavedQuery> saved_queries;
  std::vector<PreAggregation> pre_aggregations;
  std::map<std::string, json::Value> refresh_keys;  // Of the cubes that have one, by name.
  std::vector<std::string> remarks;                 // On what was left out.
  // Null unless it depends on the caller, for each of whom it is then loaded.
  std::shared_ptr<const CallerView> caller_view;

  std::vector<ModelFault> faults;  // By file and line.
  bool lacks_scripts = false;      // Their run was stopped, as a busy machine can cause.

  // The hashes of the dbt artifacts that a registry was made from.
  std::string manifest_hash;
  std::string catalog_hash;

  std::map<std::string, std::size_t, std::less<>> table_positions;  // Of cubes only.
  std::map<std::string, std::size_t, std::less<>> metric_positions;
  std::map<std::string, std::pair<std::size_t, std::size_t>, std::less<>> member_positions;
};
std::string_view name_of(Model::Format format);

}  // namespace assay::semantic
