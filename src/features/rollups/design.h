#pragma once

#include "features/rollups/declaration.h"
#include "features/rollups/group_by.h"
#include "features/semantic/layer/runner.h"

namespace assay::rollups {

// One table of a rollup, and the SQL that fills it. Its columns are its keys, and then its totals.
// A rollup has several where its measures are totals of different rows.
struct Design {
  // Rows whose time is in `within`. With `without`, not those whose time is in that too.
  struct Range {
    Span within;
    std::optional<Span> without;
  };

  static std::string column_name(std::size_t position);

  std::string sql(const Range& range) const;
  // SQL that gives 1 if the joins neither repeat nor drop a row in `range`. Empty if that cannot
  // be asked.
  std::string join_test(const Range& range) const;

  std::string name;  // Of its rollup.
  Zone zone;
  std::string source;
  const sql::Dialect* dialect = nullptr;
  Plan plan;
  GroupBy shape;
  std::string digest;  // Differs whenever its rows could.
};

// A declaration, with what is built for it.
struct Rollup {
  std::string name;
  semantic::Place place;
  Declaration declaration;
  std::vector<std::vector<Design>> zones;  // Its tables for each time zone.
  std::vector<std::string> remarks;        // On measures that it cannot answer.
  std::optional<Error> fault;              // Why it cannot be built.
};

// One for each pre-aggregation of `model`. Asks no database.
std::vector<Rollup> design_rollups(const semantic::Runner& runner, const semantic::Model& model,
                                   std::span<const Zone> zones);

// A key that is the start of a period.
struct Period {
  static std::optional<Period> of(const Expr& key);
  // The test that a planner writes for `span` on the clocks of `zone`.
  Expr within(const Span& span, const Zone& zone) const;
  // The time as its table has it.
  const Expr& raw() const { return time.kind == Expr::Kind::kInZone ? time.parts[0] : time; }

  Expr time;
  Grain grain = Grain::kDay;
};

}  // namespace assay::rollups
