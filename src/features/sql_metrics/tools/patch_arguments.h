#pragma once

#include "features/sql_metrics/tools/common.h"

namespace assay::sql_metrics {

// The arguments that change a definition, for a struct that derives from Patch. With no kind, those
// of both.
template <class Arguments>
std::vector<Argument<Arguments>> with_patch(std::vector<Argument<Arguments>> arguments,
                                            std::optional<snapshots::Kind> kind) {
  const auto add = [&]<class Member>(const char* name, Member Patch::* member, const char* help) {
    arguments.emplace_back(name, static_cast<Member Arguments::*>(member), help);
  };
  const auto add_minutes = [&](const char* name, const char* help) {
    constexpr std::int64_t kYearOfMinutes = 527'040;
    add(name, &Patch::every_minutes, help);
    arguments.back() = std::move(arguments.back()).between(0, kYearOfMinutes);
  };
  add("sql", &Patch::sql,
      kind == snapshots::Kind::kCube
          ? "The SELECT whose rows it holds."
          : "A SELECT. A metric's gives one row, and may hold {param} and {metric:other}.");
  add("grain", &Patch::grain, "What one row stands for.");
  add("description", &Patch::description, "What it means, for those who search.");
  add("category", &Patch::category, "Its category.");
  add("subcategory", &Patch::subcategory, "Its subcategory.");
  add("source", &Patch::source, "Data source. Leave out for the default one.");
  add("database", &Patch::database, "Database of unqualified table names.");
  add("using", &Patch::inputs,
      "Tables for its SQL on source local, by name: each {source, sql}. They are fetched anew each "
      "time.");
  if (kind != snapshots::Kind::kMetric)
    add_minutes("refresh_minutes", "Minutes between refreshes. 0 is on demand only.");
  if (kind == snapshots::Kind::kCube) {
    add("dimensions", &Patch::dimensions,
        "The only columns that a viewer may group it by. Changing just these takes no snapshot.");
    return arguments;
  }
  add("params", &Patch::params, "A default for each {param}, by name.");
  add("check_sql", &Patch::check_sql,
      "Its KPI check, such as SELECT value >= 100 AS ok FROM metric. Empty removes it.");
  add("value_column", &Patch::value_column,
      "The headline among several columns, unless it is named value.");
  add("dimensions", &Patch::dimensions, "The only columns that it may be sliced by.");
  add_minutes("observe_minutes", "Minutes between recorded values. 0 is on demand only.");
  return arguments;
}

// Throws INVALID_ARGUMENT for a part that a cube does not have.
void apply(const Patch& patch, Draft& draft);

json::Object describe(const Draft& draft, const Editor::Published& published);

}  // namespace assay::sql_metrics
