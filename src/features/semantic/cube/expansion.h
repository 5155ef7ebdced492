#pragma once

#include <functional>

#include "base/calendar/dates.h"
#include "features/semantic/cube/pushdown.h"
#include "features/semantic/plan/planner.h"

namespace assay::semantic::cube {

// Writes out the references in members' SQL, as a SELECT over the joined tables needs them.
class Expansion {
 public:
  // With `has_joins`, a bare column is taken to be its own cube's. `shifts` move time dimensions.
  Expansion(const Model& model, const Clock& clock, bool has_joins, std::vector<Shift> shifts = {},
            Pushdown pushdown = {})
      : model_(model),
        clock_(clock),
        has_joins_(has_joins),
        shifts_(std::move(shifts)),
        pushdown_(pushdown) {}

  // The same, for the rows of a rolling window.
  Expansion for_window() const;

  From source(std::size_t table) const;
  Expr condition(const Join& join) const;
  Expr dimension(std::size_t table, const Dimension& dimension) const;
  // A time dimension on the query's clock, at the start of its period if `grain` names one.
  Expr local_time(std::size_t table, const Dimension& dimension, const std::string& grain) const;

  Expr filters_of(const Metric& metric) const;
  // What an aggregate takes from each row. NULL where its filters fail.
  Expr row_value(const Metric& metric) const;
  // A metric as an aggregate over the joined rows.
  Expr total(const Metric& metric) const;
  // A formula, given the value of each metric that it refers to.
  Expr formula(const Fragment& sql, std::size_t table,
               const std::function<Expr(const Metric&)>& value_of) const;

  // The alias of the step that computes a sub-query dimension, and its column.
  std::string sub_query_alias(std::size_t table, const Dimension& dimension) const;
  static constexpr const char* kSubQueryValue = "_value";

 private:
  Expr row_sql(const Fragment& sql, std::optional<std::size_t> table) const;
  Expr of_found_rows(const Metric& metric, Expr value) const;
  Expr piece_sql(const Piece& piece, std::optional<std::size_t> owner) const;
  // The pieces one after another. `write` writes all but the filter groups.
  Expr write_pieces(std::span<const Piece> pieces, std::optional<std::size_t> owner,
                    const std::function<Expr(const Piece&)>& write) const;
  // `pieces` are those between a group's start and its end.
  Expr filter_group(std::span<const Piece> pieces, std::optional<std::size_t> owner) const;
  Expansion with_shifts(std::vector<Shift> shifts) const;
  bool moves(const Shift& shift, std::size_t table, const Dimension& dimension) const;
  // `value`, moved by the shifts that apply to that dimension.
  Expr shifted(Expr value, std::size_t table, const Dimension& dimension) const;
  Expr binned(Expr time, const Granularity& granularity) const;

  const Model& model_;
  const Clock& clock_;
  bool has_joins_;
  std::vector<Shift> shifts_;
  Pushdown pushdown_;
};

// Whether a metric only combines other metrics, and so is computed after them.
bool is_composite(const Metric& metric);

const Granularity* custom_grain(const Dimension& dimension, std::string_view name);
// The length of a grain. Nothing for one that is neither standard nor the dimension's own.
std::optional<Interval> grain_length(const Dimension& dimension, const std::string& grain);

}  // namespace assay::semantic::cube
