#include "features/sql_metrics/editing/editor.h"

#include <fmt/core.h>
#include "base/wording.h"
#include "features/snapshots/cube_checks.h"
#include "features/sql_metrics/dependents.h"
#include "query/warehouse/inputs.h"

namespace assay::sql_metrics {
namespace {

constexpr std::size_t kSampleRows = 5;
constexpr std::size_t kMaxLabelBytes = 200;
constexpr std::size_t kMaxDependents = 50;

template <class Value>
void take(const std::optional<Value>& given, Value& target) {
  if (given) target = *given;
}

// A definition outlasts a stored result, and runs for other callers than the result's.
void settle_inputs(snapshots::Definition& definition, const warehouse::QuerySession& session) {
  warehouse::QueryRequest request = definition.request();
  warehouse::settle_inputs(session.warehouse(), request, session.context());
  definition.source = std::move(request.source);
  definition.inputs = std::move(request.inputs);
}

Error changed_meanwhile(const Draft& draft) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("The {} {} has changed since this draft of it was made.",
                      snapshots::name_of(draft.kind), draft.name),
          "Read it again, and draft the change anew."};
}

}  // namespace

void check_draft(const Draft& draft) {
  const snapshots::Definition& definition = draft.definition;
  if (trim(definition.sql).empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("There is no {} {} yet, so sql is needed.",
                            snapshots::name_of(draft.kind), draft.name),
                "Give its SELECT.");
  }
  snapshots::check_text("description", definition.description, wording::kMaxProseBytes);
  snapshots::check_text("grain", definition.grain, kMaxLabelBytes);
  snapshots::check_text("params", json::write(definition.params), wording::kMaxProseBytes);
  snapshots::check_text("dimensions", join(definition.dimensions, " "), wording::kMaxProseBytes);
  check_category(draft.category);
}

void check_category(const snapshots::Category& category) {
  snapshots::check_text("category", category.category, kMaxLabelBytes);
  snapshots::check_text("subcategory", category.subcategory, kMaxLabelBytes);
}

void Patch::apply_to(snapshots::Definition& definition) const {
  // One that nobody chose was found from the old SQL.
  if (sql && !definition.names_value_column) definition.value_column.clear();
  if (value_column) definition.names_value_column = !value_column->empty();
  take(sql, definition.sql);
  take(source, definition.source);
  take(database, definition.database);
  take(description, definition.description);
  take(grain, definition.grain);
  take(every_minutes, definition.every_minutes);
  take(inputs, definition.inputs);
  take(params, definition.params);
  if (check_sql) definition.check_sql = trim(*check_sql);
  take(value_column, definition.value_column);
  take(dimensions, definition.dimensions);
}

void Patch::apply_to(snapshots::Category& target) const {
  if (category) target.category = trim(*category);
  if (subcategory) target.subcategory = trim(*subcategory);
}

Draft Editor::draft(snapshots::Kind kind, std::string_view name) const {
  Draft draft{kind, snapshots::checked_name(kind, name)};
  draft.base_version = definitions_.last_number(kind, draft.name);
  if (const std::optional<snapshots::Version> latest = definitions_.find(kind, draft.name)) {
    draft.definition = snapshots::Definition::read(latest->body);
    draft.category = latest->category;
  }
  return draft;
}

Editor::Trial Editor::try_out_metric(Draft& draft, warehouse::QuerySession& session) const {
  snapshots::Definition& definition = draft.definition;
  const bool is_new_name = !definitions_.find(draft.kind, draft.name) ||
                           definitions_.declared(draft.kind, draft.name) != nullptr;
  if (is_new_name && metrics_.model_metric(draft.name, session.context())) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The metric {} is defined in a model file.", draft.name),
                "Change it there, or choose another name.");
  }
  const auto open = [&] {
    return metrics_.open_draft(
        {draft.name, draft.base_version + 1, 0, "", json::Record(definition.write())}, session);
  };
  const std::unique_ptr<SqlEvaluation> evaluation = open();
  Trial trial{evaluation->total()};
  const std::string& headline = trial.sample.names()[evaluation->value_position()];
  // The name that an engine makes up for an expression changes with its parameters.
  definition.value_column = trial.sample.names().size() == 1 ? "" : headline;
  trial.warnings = trial.sample.receipt().warnings;
  if (trial.sample.size() == 0)
    trial.warnings.emplace_back("It gives no row now, so its value is null.");

  // The check may read the metric's value, whose column is known only now.
  const std::unique_ptr<SqlEvaluation> checking = open();
  try {
    if (!definition.check_sql.empty()) trial.verdict = checking->run_check();
  } catch (const Error& error) {
    throw Error(error.code(), std::string("check_sql is broken. ") + error.what(), error.hint());
  }
  if (checking->has_shifts())
    trial.warnings.emplace_back(
        "This trial read today's snapshots for each shift. In service, a shift is refused until a "
        "snapshot is that old.");
  for (const auto& param : definition.params) {
    if (checking->used_params().contains(param.key())) continue;
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("Neither sql nor check_sql reads the parameter {}.", abbreviate(param.key())),
        fmt::format("Write {{{}}} outside any quotes, or give params without it.",
                    abbreviate(param.key())));
  }
  if (!definition.dimensions.empty()) {
    const std::vector<snapshots::Dimension> found = evaluation->dimensions();
    for (std::string& name : definition.dimensions)
      name = snapshots::Grouping(name, found, "The metric " + draft.name).column();
  }
  return trial;
}

Editor::Trial Editor::try_out(Draft& draft, warehouse::QuerySession& session) const {
  definitions_.check_editable(draft.kind, draft.name);
  return run_trial(draft, session);
}

void Editor::try_out(const snapshots::Declaration& declared,
                     warehouse::QuerySession& session) const {
  Draft draft{declared.kind, declared.name, 0, declared.definition, declared.category};
  run_trial(draft, session);
}

Editor::Trial Editor::run_trial(Draft& draft, warehouse::QuerySession& session) const {
  check_draft(draft);
  settle_inputs(draft.definition, session);
  if (draft.kind == snapshots::Kind::kMetric) return try_out_metric(draft, session);
  session.note(warehouse::QueryRequest{draft.definition.sql, draft.definition.source});
  Trial trial{
      session.run(cubes_.admit(draft.name, draft.definition, session.context()), kSampleRows)};
  snapshots::check_dimensions(draft.definition, trial.sample.names());
  return trial;
}

void Editor::warn_of_dependents(const Draft& draft, warehouse::QuerySession& session,
                                std::vector<std::string>& warnings) const {
  std::vector<Dependent> dependents =
      dependents_of(draft.kind, draft.name, definitions_, session.warehouse());
  dependents.resize(std::min(dependents.size(), kMaxDependents));
  for (const auto& [kind, version] : dependents) {
    try {
      if (kind == snapshots::Kind::kMetric) {
        metrics_.open_draft(version, session)->dry_run();
      } else {
        session.warehouse().dry_run(cubes_.admit(
            version.name, snapshots::Definition::read(version.body), session.context()));
      }
    } catch (const Error& error) {
      warnings.push_back(fmt::format("The {} {} does not run now. {}", snapshots::name_of(kind),
                                     version.name, error.what()));
    }
  }
}

void Editor::rebase(Draft& draft) const {
  const Draft live = this->draft(draft.kind, draft.name);
  if (live.base_version == draft.base_version) return;
  snapshots::Definition base;
  for (const snapshots::Version& version : definitions_.history(draft.kind, draft.name)) {
    if (version.number == draft.base_version) base = snapshots::Definition::read(version.body);
  }
  const json::Object before = base.write();
  const json::Object now = live.definition.write();
  json::Object merged = draft.definition.write();
  for (auto& field : merged) {
    if (field.value() == before.at(field.key())) field.value() = now.at(field.key());
  }
  draft.definition = snapshots::Definition::read(json::Record(std::move(merged)));
  if (!draft.definition.names_value_column) draft.definition.value_column.clear();
  draft.base_version = live.base_version;
}

std::string Editor::source_ids_of(const Draft& draft,
                                  const warehouse::QuerySession& session) const {
  return sql_metrics::source_ids_of(draft.definition, definitions_, session.warehouse());
}

Editor::Published Editor::publish(Draft draft, warehouse::QuerySession& session) {
  definitions_.check_editable(draft.kind, draft.name);
  check_draft(draft);
  settle_inputs(draft.definition, session);
  Published published;
  if (draft.kind == snapshots::Kind::kMetric) published.trial = try_out_metric(draft, session);
  const std::optional<snapshots::Version> latest = definitions_.find(draft.kind, draft.name);
  const json::Object body = draft.definition.write();
  published.is_new_version = !latest || snapshots::Definition::read(latest->body).write() != body;
  published.version =
      definitions_.last_number(draft.kind, draft.name) + (published.is_new_version ? 1 : 0);
  if (published.is_new_version && published.version != draft.base_version + 1)
    throw changed_meanwhile(draft);

  const std::string source_ids = source_ids_of(draft, session);
  if (draft.kind == snapshots::Kind::kCube) {
    // For the audit line, which names the tables that are copied.
    session.admit(draft.definition.request());
    snapshots::Cubes::Refreshed made =
        published.is_new_version ? cubes_.define(draft.name, draft.definition, draft.base_version,
                                                 source_ids, session.context())
                                 : cubes_.refresh(draft.name, session.context());
    published.snapshot = std::move(made.snapshot);
    published.trial.warnings = std::move(made.warnings);
  } else if (published.is_new_version &&
             !definitions_.append(draft.kind, draft.name, draft.base_version, body,
                                  session.caller().id, source_ids)) {
    throw changed_meanwhile(draft);
  }
  definitions_.categorise(draft.kind, draft.name, draft.category);
  if (latest && published.is_new_version)
    warn_of_dependents(draft, session, published.trial.warnings);
  return published;
}

}  // namespace assay::sql_metrics
