#include "features/sql_metrics/sql_evaluation.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::sql_metrics {

SqlEvaluation::SqlEvaluation(const snapshots::Definitions& definitions,
                             const snapshots::Resolver& resolver, snapshots::Version version,
                             Conditions conditions, warehouse::QuerySession& session)
    : definitions_(definitions),
      resolver_(resolver),
      version_(std::move(version)),
      definition_(snapshots::Definition::read(version_.body)),
      conditions_(std::move(conditions)),
      session_(session),
      expander_(definitions, resolver, session.warehouse(), version_, conditions_,
                session.context()) {
  Expansion expansion = expander_.value();
  request_ = std::move(expansion.value);
  request_.meanings[definition_.value_column.empty() ? "value" : definition_.value_column].title =
      replace_all(version_.name, "_", " ");
  const snapshots::Version latest =
      conditions_.def_as_of ? definitions.get(snapshots::Kind::kMetric, version_.name) : version_;
  latest_dimensions_ = latest.body.texts("dimensions");
  facts_ = {.name = version_.name,
            .version = version_.number,
            .is_latest = latest.number == version_.number,
            .params = std::move(expansion.params),
            .references = std::move(expansion.references),
            .value_column = definition_.value_column};
  if (conditions_.as_of) {
    const std::optional<snapshots::Version> then =
        definitions.find(snapshots::Kind::kMetric, version_.name, conditions_.as_of);
    facts_.was_in_force = then && then->number == version_.number;
  }
  std::map<std::string, json::Value> changed;
  for (const auto& given : conditions_.params) {
    const json::Value* fallback = definition_.params.if_contains(given.key());
    if (fallback == nullptr || warehouse::label_of(*fallback) != warehouse::label_of(given.value()))
      changed.emplace(given.key(), given.value());
  }
  for (auto& [name, value] : changed) facts_.params_changed[name] = std::move(value);
}

warehouse::ResultTable SqlEvaluation::compute() {
  const warehouse::Admitted query = session_.admit(request_);
  note_snapshots(query);
  return session_.run(query, 2);
}

void SqlEvaluation::dry_run() {
  session_.warehouse().dry_run(session_.warehouse().admit(request_, session_.context()));
}

std::vector<std::string> SqlEvaluation::tables() {
  return session_.admit(request_).tables();
}

Slicer& SqlEvaluation::slicer() {
  if (slicer_) return *slicer_;
  return slicer_.emplace(request_, dialect_for(resolver_, session_.warehouse(), request_),
                         session_);
}

std::optional<Error> SqlEvaluation::viewers_refusal(const std::string& column) {
  for (const sql::TableUse* table : slicer().tables_of(column)) {
    const auto cube = definitions_.find(snapshots::Kind::kCube, resolver_.cube_in(table->name));
    if (!cube) {
      return Error(ErrorCode::kNotFound,
                   fmt::format("The metric {} has no dimension {} for a viewer.", facts_.name,
                               column),
                   "An admin can list it in the dimensions of edit_metric.")
          .about("dimension");
    }
    const std::vector<std::string> listed = cube->body.texts("dimensions");
    if (!snapshots::is_listed(column, listed, slicer().columns_of(*table)))
      return snapshots::unlisted_dimension(column, cube->name, listed);
  }
  return std::nullopt;
}

std::vector<snapshots::Dimension> SqlEvaluation::dimensions() {
  // Grouping by a column shows its values, so a viewer gets those that an admin has listed, for the
  // metric or else for its cubes. An earlier version gives them none that has been taken away.
  const bool is_viewer = session_.caller().role < Role::kAnalyst;
  const std::vector<std::string>& named = is_viewer ? latest_dimensions_ : definition_.dimensions;
  std::vector<snapshots::Dimension> chosen = slicer().dimensions();
  if (named.empty() && !is_viewer) return chosen;
  std::erase_if(chosen, [&](const snapshots::Dimension& each) {
    return named.empty() ? viewers_refusal(each.name).has_value()
                         : !warehouse::position_of(named, each.name);
  });
  for (snapshots::Dimension& dimension : chosen) {
    if (!dimension.is_groupable()) dimension.kind = "dimension";
  }
  return chosen;
}

warehouse::ResultTable SqlEvaluation::slice(std::span<const std::string> by, std::size_t max_rows) {
  const std::vector<std::string> columns = total().names();
  const std::string owner = "The metric " + facts_.name;
  if (session_.caller().role < Role::kAnalyst && latest_dimensions_.empty()) {
    for (const auto& grouping : snapshots::groupings_of(by, slicer().dimensions(), owner)) {
      if (const auto refusal = viewers_refusal(grouping.column())) throw Error(*refusal);
    }
  }
  return slicer().slice(snapshots::groupings_of(by, dimensions(), owner), columns, max_rows);
}

Verdict SqlEvaluation::run_check() {
  const warehouse::ResultTable rows =
      session_.run(expander_.check(total().names(), value_position()), 2);
  const auto column = rows.find_column("ok");
  const json::Value ok = column ? rows.cell(0, *column) : json::Value();
  const char* fault = !column           ? "has no column ok"
                      : rows.size() > 1 ? "gives more than one row"
                      : !ok.is_null() && !warehouse::truth_in(ok)
                          ? "gives an ok that is not true or false"
                          : nullptr;
  if (fault != nullptr) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("It {}.", fault),
                "Write it like SELECT value >= 100 AS ok FROM metric.");
  }
  // No row, or NULL, is not a pass.
  Verdict verdict{.ok = warehouse::truth_in(ok).value_or(false), .result_id = rows.receipt().id};
  json::Object row = rows.named(0);
  row[rows.names()[*column]] = *verdict.ok;
  verdict.status = json::text_of(json::member(row, "status"));
  if (verdict.status.empty()) verdict.status = *verdict.ok ? "pass" : "fail";
  row["status"] = verdict.status;
  verdict.row = std::move(row);
  return verdict;
}

std::optional<Verdict> SqlEvaluation::check() {
  if (definition_.check_sql.empty()) return std::nullopt;
  try {
    return run_check();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return Verdict{.status = "error", .error = "The check could not be run. " + error.with_hint()};
  }
}

}  // namespace assay::sql_metrics
