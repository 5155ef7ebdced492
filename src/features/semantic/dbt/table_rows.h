#pragma once

#include "features/semantic/dbt/context.h"
#include "features/semantic/plan/joined_tables.h"

namespace assay::semantic::dbt {

// The rows of one table with a column for each item that is needed. Say what is needed, then
// read(), then join().
class TableRows {
 public:
  // `time` dates the rows, and is metric_time. It may be null.
  TableRows(Context& context, const Table& table, const Dimension* time,
            JoinClause::Kind join_kind = JoinClause::Kind::kLeft);
  // Every time item is the spine's own.
  static TableRows of_spine(Context& context, const Spine& spine);

  void need(const Item& item);
  void need(const Conditions& conditions);
  // A column from the table's own SQL.
  void give(const std::string& name, const Fragment& sql, std::optional<Grain> grain = {});

  // The rows whose time is in `span`, with the table's own columns. For a caller to add.
  Select select(const Span& span) const;
  Relation read(const Span& span) const;
  // Adds the other tables' columns to rows that have those.
  Relation join(const Relation& rows);

 private:
  // A joined table that has partitions which the rows cannot be matched on.
  struct Partitioned {
    const Table* table = nullptr;
    Names keys;        // The columns that it is matched on.
    Names partitions;  // The columns of the other partitions.
    Items items;       // Those that name one of these.
  };

  void read_item(const Item& item);
  Expr value_of(const Item& item);
  std::size_t walk(const Route& route);
  Relation latest_partitions(const Partitioned& joined, const Relation& rows) const;
  void match_partitions(std::size_t node, const Table& table, const std::string& key,
                        const std::vector<std::pair<std::size_t, const Table*>>& earlier);
  void match_validity(std::size_t node, const Table& table);
  Expr metric_value(const Item& item);

  Context& context_;
  const Table& table_;
  const Dimension* time_;
  JoinClause::Kind join_kind_;
  bool is_spine_ = false;
  JoinedTables tables_;
  std::map<std::string, Expr> values_;  // By column.
  Items custom_grains_;
  Items groups_;  // The items that are needed for more than a filter.
  Conditions filters_;
  std::map<std::size_t, Partitioned> partitioned_;  // By node.
};

// An item's value for a date or time.
Expr time_value(Expr time, const Item& item);

// A row for each period of `items` that is in `span` and passes `filters`, from the model's spine.
Relation list_periods(Context& context, const Items& items, const Conditions& filters,
                      const Span& span);

// For each period of `spine`'s own grain, `kSourceTime`, the same place in the `shift`'s later
// custom period: `items` there. With `by_whole_periods`, its custom grain is that period even where
// the period is too short to have such a place.
inline constexpr const char* kSourceTime = "_source_time";
inline constexpr const char* kSourcePeriod = "_source_period";
Relation shifted_periods(Context& context, const Shift& shift, const Items& items,
                         bool by_whole_periods);

}  // namespace assay::semantic::dbt
