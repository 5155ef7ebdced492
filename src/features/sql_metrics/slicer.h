#pragma once

#include "features/snapshots/pivot/dimension.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/query_session.h"

namespace assay::sql_metrics {

// Computes a one-row statement for each value of some dimensions. A plain aggregate gets a GROUP
// BY. Any other is run on each segment's rows alone, so each FROM in it must have the dimension.
// Either way, a subquery in a condition still sees every row.
class Slicer {
 public:
  static constexpr std::size_t kMaxSegments = 200;

  // `runner` is the dialect that will run it.
  Slicer(warehouse::QueryRequest whole, const engine::Dialect& runner,
         warehouse::QuerySession& session);
  Slicer(const Slicer&) = delete;
  Slicer& operator=(const Slicer&) = delete;

  const std::vector<snapshots::Dimension>& dimensions() const { return dimensions_; }
  // The tables that a dimension is read from, and the columns of such a table.
  const std::vector<const sql::TableUse*>& tables_of(const std::string& dimension) const {
    return owners_.at(dimension);
  }
  const std::vector<std::string>& columns_of(const sql::TableUse& table) const {
    return column_names_.at(table.text);
  }

  // The dimensions, and then `columns`, which are the statement's own. Sorted by the dimensions.
  warehouse::ResultTable slice(std::span<const snapshots::Grouping> by,
                               std::span<const std::string> columns, std::size_t max_rows);

 private:
  bool is_plain_aggregate() const;
  bool can_be_split() const;
  bool redefines(const std::string& column) const;
  void find_dimensions();
  warehouse::QueryRequest request_for(std::string sql, json::Object params = {}) const;
  std::string grouped(std::span<const snapshots::Grouping> by) const;
  const std::vector<const sql::TableUse*>& owners_of(std::span<const snapshots::Grouping> by) const;
  std::string all_rows(std::span<const snapshots::Grouping> by) const;
  std::string restricted(std::span<const snapshots::Grouping> by,
                         const std::string& condition) const;
  warehouse::ResultTable by_segment(std::span<const snapshots::Grouping> by,
                                    std::span<const std::string> columns, std::size_t max_rows);

  warehouse::QueryRequest whole_;
  const engine::Dialect& dialect_;
  warehouse::QuerySession& session_;
  sql::SqlText text_;
  std::vector<sql::TableUse> tables_;
  bool takes_group_by_ = false;
  std::map<std::string, std::vector<const sql::TableUse*>>
      owners_;  // By dimension: a table of each FROM.
  std::vector<snapshots::Dimension> dimensions_;
  std::map<std::string_view, std::vector<std::string>> column_names_;
};

}  // namespace assay::sql_metrics
