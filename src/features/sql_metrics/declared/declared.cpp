#include "features/sql_metrics/declared/declared.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "features/sql_metrics/dependents.h"
#include "query/warehouse/inputs.h"
#include "toolkit/scheduler.h"

namespace assay::sql_metrics {
namespace {

using snapshots::Declaration;
using snapshots::Kind;

// What is stored belongs to its sources, so each must be known.
void settle_sources(Declaration& declaration, const warehouse::Warehouse& warehouse) {
  snapshots::Definition& definition = declaration.definition;
  std::vector<std::string> known;
  for (const warehouse::Source& source : warehouse.sources()) known.push_back(source.name);
  try {
    definition.source = warehouse::source_for(warehouse, definition.request());
    std::vector<warehouse::QueryRequest> statements = warehouse::statements_in(definition.inputs);
    statements.push_back(definition.request());
    for (const warehouse::QueryRequest& statement : statements) {
      if (statement.source.empty() || contains(known, statement.source)) continue;
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("There is no source {}.", abbreviate(statement.source)),
                  nearest_hint(statement.source, known));
    }
  } catch (const Error& error) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{}: {}s.{} is wrong.", declaration.place, name_of(declaration.kind),
                            declaration.name),
                error.with_hint());
  }
}

// A definition also belongs to the sources of those that it reads, so they are stored before it.
std::vector<Declaration> inputs_first(std::vector<Declaration> declarations,
                                      const warehouse::Warehouse& warehouse) {
  std::map<Name, Declaration> waiting;
  for (Declaration& each : declarations) waiting[{each.kind, each.name}] = std::move(each);
  std::vector<Declaration> sorted;
  const std::function<void(const Name&)> add = [&](const Name& name) {
    auto taken = waiting.extract(name);
    if (taken.empty()) return;
    for (const Name& input : read_by(taken.mapped().definition, warehouse)) add(input);
    sorted.push_back(std::move(taken.mapped()));
  };
  while (!waiting.empty()) add(waiting.begin()->first);
  return sorted;
}

}  // namespace

Declared::Declared(MetricsContext& feature, std::vector<Declaration> declarations)
    : feature_(feature) {
  for (Declaration& declaration : declarations) settle_sources(declaration, feature.warehouse);
  feature.definitions.declare(inputs_first(std::move(declarations), feature.warehouse),
                              [&feature](const snapshots::Definition& definition) {
                                return source_ids_of(definition, feature.definitions,
                                                     feature.warehouse);
                              });
  feature.cubes.catch_up_with(std::bind_front(&Declared::copy, this));
}

std::string Declared::describe(const Declaration& declaration) {
  return fmt::format("The {} {} ({})", name_of(declaration.kind), declaration.name,
                     declaration.place);
}

// Each copy in a circle would wait for the next one's lock.
void Declared::check_no_circle(const Declaration& cube) const {
  if (!with_inputs(read_by(cube.definition, feature_.warehouse), feature_.definitions,
                   feature_.warehouse)
           .contains({Kind::kCube, cube.name}))
    return;
  throw Error(ErrorCode::kInvalidArgument, "Circular reference between cubes.",
              "A cube may read others, but not itself.");
}

// The copy is the one that the schedule would make, whoever's call needs it first.
snapshots::Snapshot Declared::copy(const Declaration& cube, const CallContext& context) {
  const Caller scheduler{.id = std::string(toolkit::kScheduler),
                         .role = Role::kAdmin,
                         .database_role = context.database_role()};
  const Caller* reader = context.caller();
  try {
    check_no_circle(cube);
    // Without a caller, nobody could cancel it.
    return feature_.cubes.refresh_if_behind(
        cube.name,
        (reader == nullptr ? feature_.warehouse.timed(context) : context).on_behalf_of(scheduler));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    const std::string failure = describe(cube) + " has no snapshot of its definition yet.";
    if (error.code() == ErrorCode::kTimeout)
      throw Error(
          error.code(), failure + " Its copy takes longer than a query may.",
          "A running server soon makes it in the background, and refresh_cube does at once.");
    // The engine's words may hold values that this reader may not see.
    if (reader != nullptr && reader->role < Role::kAdmin)
      throw Error(error.code(), failure, "An admin sees why in system_status.");
    throw Error(error.code(), fmt::format("{} {}", failure, error.what()));
  }
}

void Declared::check(const Declaration& declaration, const CallContext& context) {
  json::Object trail;
  warehouse::QuerySession session(feature_.warehouse, context, trail);
  const bool has_run = [&] {
    const std::scoped_lock lock(mutex_);
    return have_run_.contains(&declaration);
  }();
  if (declaration.kind == Kind::kCube) {
    check_no_circle(declaration);
    feature_.warehouse.dry_run(
        feature_.cubes.admit(declaration.name, declaration.definition, context));
    const std::string failure =
        feature_.cubes.last_refresh(declaration.name, context.database_role()).error;
    if (!failure.empty())
      throw Error(ErrorCode::kQueryFailed, "Its last refresh failed. " + failure);
  } else {
    feature_.metrics.open_draft(feature_.definitions.get(Kind::kMetric, declaration.name), session)
        ->dry_run();
  }
  if (has_run) return;
  feature_.editor.try_out(declaration, session);
  const std::scoped_lock lock(mutex_);
  have_run_.insert(&declaration);
}

}  // namespace assay::sql_metrics
