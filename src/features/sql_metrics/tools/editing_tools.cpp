#include "base/time.h"
#include "features/sql_metrics/tools/patch_arguments.h"
#include "features/sql_metrics/tools/tools.h"

namespace assay::sql_metrics {
namespace {

struct EditArguments : Patch {
  std::string name;
};

json::Object edit(MetricsContext& feature, snapshots::Kind kind, const EditArguments& given,
                  Call& call) {
  Draft draft = feature.editor.draft(kind, given.name);
  if (draft.definition.sql.empty() && !given.sql &&
      (kind == snapshots::Kind::kCube || !feature.metrics.model_metric(given.name, call.context))) {
    const Error missing = feature.definitions.missing(kind, given.name);
    throw Error(missing.code(), missing.what(), "Give sql to define it. " + missing.hint())
        .about(name_of(kind));
  }
  apply(given, draft);
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  return describe(draft, feature.editor.publish(draft, session));
}

struct CategoryArguments {
  std::string kind;
  std::string name;
  std::string category;
  std::string subcategory;
};

json::Object set_category(MetricsContext& feature, const CategoryArguments& given, Call& call) {
  const snapshots::Kind kind = snapshots::kind_named(given.kind);
  const std::string name = kind == snapshots::Kind::kMetric
                               ? feature.metrics.name_of(given.name, call.context)
                               : feature.definitions.get(kind, given.name).name;
  const snapshots::Category category{std::string(trim(given.category)),
                                     std::string(trim(given.subcategory))};
  check_category(category);
  feature.definitions.categorise(kind, name, category);
  json::Object reply = {{"kind", name_of(kind)}, {"name", name}};
  snapshots::add_category(reply, category);
  return reply;
}

}  // namespace

void apply(const Patch& patch, Draft& draft) {
  if (draft.kind == snapshots::Kind::kCube &&
      (patch.params || patch.check_sql || patch.value_column)) {
    throw Error(ErrorCode::kInvalidArgument, "A cube has no params, check_sql or value_column.",
                "Those are for a metric.");
  }
  patch.apply_to(draft.definition);
  patch.apply_to(draft.category);
}

json::Object describe(const Draft& draft, const Editor::Published& published) {
  json::Object reply = {{name_of(draft.kind), draft.name},
                        {"version", published.version},
                        {"is_new_version", published.is_new_version}};
  if (published.snapshot) {
    reply.insert({{"table", "cubes." + draft.name},
                  {"refreshed_at", format_instant(published.snapshot->taken_at)},
                  {"rows", published.snapshot->row_count}});
  } else {
    reply.insert({{"sample", published.trial.sample.named_rows()},
                  {"result_id", published.trial.sample.receipt().id}});
    add_verdict(reply, published.trial.verdict);
  }
  reply["warnings"] = json::strings(published.trial.warnings);
  return reply;
}

void add_editing_tools(mcp::Registry& registry, MetricsContext& feature) {
  registry.add(mcp::make_tool<EditArguments>(
      {.name = "edit_metric",
       .title = "Define or change a metric",
       .toolset = "metrics",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Put a new version of a SQL metric in service, or its first. What is left "
                      "out stays. It is run first, and refused if it or its check is broken.",
       .example = R"({"name": "late_long_flights", "sql": "SELECT count() AS value FROM )"
                  R"(cubes.long_flights WHERE delay > {minutes}", "params": {"minutes": 15}, )"
                  R"("check_sql": "SELECT value < 5000 AS ok FROM metric"})"},
      with_patch<EditArguments>({toolkit::name_argument<EditArguments>("The metric.")},
                                snapshots::Kind::kMetric),
      std::bind_front(edit, std::ref(feature), snapshots::Kind::kMetric)));
  registry.add(mcp::make_tool<EditArguments>(
      {.name = "edit_cube",
       .title = "Define or change a cube",
       .toolset = "cubes",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Put a new version of a cube in service, or its first, with a new snapshot. "
                      "What is left out stays. If the copy fails, nothing changes.",
       .example = R"({"name": "long_flights", "sql": "SELECT * FROM flights WHERE distance > )"
                  R"(3000"})"},
      with_patch<EditArguments>({toolkit::name_argument<EditArguments>("The cube.")},
                                snapshots::Kind::kCube),
      std::bind_front(edit, std::ref(feature), snapshots::Kind::kCube)));
  using A = Argument<CategoryArguments>;
  registry.add(mcp::make_tool<CategoryArguments>(
      {.name = "set_category",
       .title = "File a metric or a cube",
       .toolset = "metrics",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description =
           "Set the category and subcategory of a metric or a cube. It makes no new version.",
       .example = R"({"kind": "metric", "name": "late_long_flights", "category": )"
                  R"("Punctuality"})"},
      {A("kind", &CategoryArguments::kind, "metric or cube.").required(),
       toolkit::name_argument<CategoryArguments>("Its name."),
       A("category", &CategoryArguments::category, "Leave out for none."),
       A("subcategory", &CategoryArguments::subcategory, "Leave out for none.")},
      std::bind_front(set_category, std::ref(feature))));
}

}  // namespace assay::sql_metrics
