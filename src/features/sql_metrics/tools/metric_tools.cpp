#include <fmt/core.h>

#include "base/time.h"
#include "features/catalog/tools/replies.h"
#include "features/sql_metrics/dependents.h"
#include "features/sql_metrics/tools/common.h"
#include "features/sql_metrics/tools/tools.h"
#include "query/warehouse/grouping.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_metrics {
namespace {

struct ListArguments {
  std::string category;
  std::string search;
  std::string page_token;
};

json::Object summary_of(const snapshots::Version& version, std::size_t description_bytes) {
  const snapshots::Definition definition = snapshots::Definition::read(version.body);
  json::Object entry = {{"name", version.name},
                        {"kind", "sql"},
                        {"description", abbreviate(definition.description, description_bytes)},
                        {"params", definition.params},
                        {"grain", json::string_or_null(definition.grain)},
                        {"has_check", !definition.check_sql.empty()},
                        {"version", version.number}};
  snapshots::add_category(entry, version.category);
  return entry;
}

snapshots::Category category_of(const catalog::Entry& entry,
                                const std::map<std::string, snapshots::Category>& categories) {
  const auto found = categories.find(entry.name);
  return found == categories.end() ? snapshots::Category{std::string(catalog::module_of(entry))}
                                   : found->second;
}

json::Object summary_of(const catalog::Entry& metric, const snapshots::Category& category,
                        std::size_t description_bytes) {
  json::Object entry = {{"name", metric.name},
                        {"kind", "semantic"},
                        {"description", abbreviate(metric.description, description_bytes)},
                        {"params", json::Object()},
                        {"grain", nullptr},
                        {"has_check", false},
                        {"version", nullptr}};
  snapshots::add_category(entry, category);
  return entry;
}

json::Object list_metrics(MetricsContext& feature, const catalog::Finder& finder,
                          const ListArguments& given, Call& call) {
  constexpr std::size_t kDescriptionBytes = 300;
  json::Array entries;
  for (const snapshots::Version& version : feature.definitions.all(snapshots::Kind::kMetric)) {
    if (snapshots::is_in(version.category, given.category) &&
        toolkit::has_words(version.name + " " + version.body.text("description"), given.search))
      entries.push_back(
          snapshots::redact_private_names(summary_of(version, kDescriptionBytes), finder, call));
  }
  const auto categories = feature.definitions.categories(snapshots::Kind::kMetric);
  for (const auto& catalog : feature.metrics.model_catalogs(call.context)) {
    for (const catalog::Entry& metric : catalog->entries()) {
      const snapshots::Category category = category_of(metric, categories);
      if (snapshots::is_in(category, given.category) &&
          toolkit::has_words(join(std::array{metric.name, metric.label, metric.description}, " "),
                             given.search))
        entries.push_back(summary_of(metric, category, kDescriptionBytes));
    }
  }
  return toolkit::with_list({}, "metrics", entries, feature.warehouse, {}, &given.page_token);
}

struct GetArguments {
  std::string name;
  std::string def_as_of;
};

json::Object get_model_metric(MetricsContext& feature, const std::string& name, Call& call) {
  json::Object reply;
  for (const auto& catalog : feature.metrics.model_catalogs(call.context)) {
    for (const catalog::Entry* metric : catalog->named(name))
      reply = summary_of(
          *metric, category_of(*metric, feature.definitions.categories(snapshots::Kind::kMetric)),
          2000);
  }
  reply.insert({{"definition_sql", nullptr},
                {"check_sql", nullptr},
                {"versions", json::Array()},
                {"note", "It is defined in a model file. get_metric_details has its definition."}});
  return reply;
}

json::Object get_metric(MetricsContext& feature, const catalog::Finder& finder,
                        const GetArguments& given, Call& call) {
  const auto time = read_instant("def_as_of", given.def_as_of);
  const std::string name = time ? feature.metrics.past_name_of(given.name, call.context)
                                : feature.metrics.name_of(given.name, call.context);
  if (!time && !feature.definitions.find(snapshots::Kind::kMetric, name))
    return get_model_metric(feature, name, call);
  const snapshots::Version version = feature.definitions.get(snapshots::Kind::kMetric, name, time);
  const snapshots::Definition definition = snapshots::Definition::read(version.body);
  const std::size_t sql_bytes = feature.warehouse.limits().reply_bytes / 4;
  json::Object reply = summary_of(version, sql_bytes / 2);
  reply.insert(
      {{"definition_sql", abbreviate(definition.sql, sql_bytes)},
       {"check_sql", json::string_or_null(abbreviate(definition.check_sql, sql_bytes / 2))},
       {"truncated",
        definition.sql.size() > sql_bytes || definition.check_sql.size() > sql_bytes / 2},
       {"source", json::string_or_null(definition.source)},
       {"database", json::string_or_null(definition.database)},
       {"value_column", json::string_or_null(definition.value_column)},
       {"dimensions", json::strings(definition.dimensions)},
       {"observe_minutes", definition.every_minutes},
       {"created_at", format_instant(version.created_at)},
       {"versions",
        snapshots::version_entries(feature.definitions.history(snapshots::Kind::kMetric, name))}});
  toolkit::add_inputs(reply, definition.inputs, sql_bytes / 2);
  return snapshots::redact_private_names(std::move(reply), finder, call);
}

struct MetricArguments : Question {
  std::vector<std::string> group_by;
  std::int64_t limit = 100;
};

json::Object references_of(const Evaluation::Facts& facts) {
  json::Object references;
  for (const auto& [name, version] : facts.references) references[name] = version;
  return references;
}

json::Object metric(MetricsContext& feature, const MetricArguments& given, Call& call) {
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const auto evaluation = feature.metrics.open(given, session);
  evaluation->break_down_by(given.group_by);
  const json::Value whole = evaluation->value();
  const warehouse::ResultTable& total = evaluation->total();
  const warehouse::ResultTable slices =
      given.group_by.empty()
          ? warehouse::ResultTable()
          : evaluation->slice(
                given.group_by,
                std::min<std::size_t>(given.limit, feature.warehouse.limits().max_rows));
  const bool withholds_total = warehouse::withholds_groups(slices.receipt());
  const json::Value value = withholds_total ? json::Value() : whole;
  const Evaluation::Facts& facts = evaluation->facts();
  const std::size_t reply_bytes = feature.warehouse.limits().reply_bytes;
  json::Object reply = {
      {"name", facts.name},
      {"value", value},
      {"version", or_null(facts.version)},
      {"params", facts.params},
      {"data_as_of", json::string_or_null(given.as_of)},
      {"def_as_of", json::string_or_null(given.def_as_of)},
      {"snapshot_at", instant_or_null(facts.snapshot_time)},
      {"cube_versions", json::Object(facts.cube_versions.begin(), facts.cube_versions.end())},
      {"references", references_of(facts)}};
  const std::optional<Verdict> verdict = withholds_total ? std::nullopt : evaluation->check();
  add_verdict(reply, verdict);
  std::vector<std::string> warnings = total.receipt().warnings;
  if (withholds_total)
    warnings = {slices.receipt().warnings.front(), std::string(warehouse::kTotalsWithheld)};
  if (verdict && !verdict->error.empty()) warnings.push_back(verdict->error);
  if (total.size() == 0 && !warehouse::withholds_groups(total.receipt()))
    warnings.emplace_back("The metric gave no row, so its value is null.");

  if (given.group_by.empty()) {
    json::Object result = {{"value", value}, {"value_column", facts.value_column}};
    if (total.names().size() > 1) result["row"] = total.named(0);
    reply.insert({{"result", std::move(result)},
                  {"result_id", total.receipt().id},
                  {"sql", abbreviate(total.receipt().sql, reply_bytes / 8)},
                  {"truncated", total.receipt().truncated},
                  {"warnings", json::strings(warnings)}});
    return reply;
  }
  for (const std::string& warning : slices.receipt().warnings) {
    if (!contains(warnings, warning)) warnings.push_back(warning);
  }
  reply.insert(
      {{"group_by", json::strings(given.group_by)},
       {"value_column", facts.value_column},
       {"result_id", slices.receipt().id},
       {"total_result_id", json::string_or_null(withholds_total ? "" : total.receipt().id)},
       {"sql", abbreviate(slices.receipt().sql, reply_bytes / 8)}});
  reply = toolkit::with_list(std::move(reply), "result", slices.named_rows(), feature.warehouse,
                             warnings);
  if (slices.receipt().truncated) reply["truncated"] = true;
  return reply;
}

json::Object metric_dimensions(MetricsContext& feature, const toolkit::NameArguments& given,
                               Call& call) {
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const auto evaluation = feature.metrics.open({given.name}, session);
  json::Array entries;
  json::Array groupable;
  for (const snapshots::Dimension& dimension : evaluation->dimensions()) {
    entries.push_back(json::Object{{"column_name", dimension.name},
                                   {"data_type", json::string_or_null(dimension.type)},
                                   {"kind", dimension.kind},
                                   {"groupable", dimension.is_groupable()}});
    constexpr std::size_t kMostNamed = 200;
    if (dimension.is_groupable() && groupable.size() < kMostNamed)
      groupable.emplace_back(dimension.name);
  }
  return toolkit::with_list({{"metric", evaluation->facts().name},
                             {"groupable", std::move(groupable)},
                             {"note", "A time takes a grain too: ordered_at__month."}},
                            "dimensions", entries, feature.warehouse);
}

// Its own, and those that its cubes were copied from.
void add_origins(const MetricsContext& feature, const std::string& table,
                 const CallContext& context, std::set<std::string>& tables) {
  std::string_view cube = table;
  if (!tables.insert(table).second || !consume(cube, "cubes.")) return;
  const auto snapshot = feature.cubes.readable(std::string(cube), context);
  for (const std::string& origin : snapshot.value_or(snapshots::Snapshot()).source_tables)
    add_origins(feature, origin, context, tables);
}

json::Object metric_lineage(MetricsContext& feature, const toolkit::NameArguments& given,
                            Call& call) {
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const auto version = feature.definitions.find(snapshots::Kind::kMetric, given.name);
  // A shift may reach further back than any snapshot, and reads the same tables.
  const std::unique_ptr<Evaluation> evaluation = version
                                                     ? feature.metrics.open_draft(*version, session)
                                                     : feature.metrics.open({given.name}, session);
  std::set<std::string> direct;
  std::set<std::string> all;
  for (const std::string& table : evaluation->tables()) {
    const auto snapshot = feature.cubes.snapshots().in_table(table.substr(table.find('.') + 1));
    add_origins(feature, *direct.insert(snapshot ? "cubes." + snapshot->cube : table).first,
                call.context, all);
  }
  std::erase_if(all, [](const std::string& table) { return table.starts_with("cubes."); });
  const std::string& name = evaluation->facts().name;
  json::Array used_by;
  for (const Dependent& each :
       dependents_of(snapshots::Kind::kMetric, name, feature.definitions, feature.warehouse))
    used_by.emplace_back(each.version.name);
  return {{"metric", name},
          {"source_tables", json::strings(std::vector(direct.begin(), direct.end()))},
          {"base_tables", json::strings(std::vector(all.begin(), all.end()))},
          {"references", references_of(evaluation->facts())},
          {"used_by", std::move(used_by)}};
}

}  // namespace

void add_metric_tools(mcp::Registry& registry, MetricsContext& feature,
                      const catalog::Finder& finder) {
  using L = Argument<ListArguments>;
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "list_metrics",
       .title = "List governed metrics",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the governed metrics and KPIs: those defined in SQL, and those of the "
                      "semantic models.",
       .example = R"({"search": "delay"})"},
      {L("category", &ListArguments::category, "Only those of this category."),
       L("search", &ListArguments::search, "Only those whose name or description has these words."),
       toolkit::page_token_argument<ListArguments>()},
      std::bind_front(list_metrics, std::ref(feature), std::cref(finder))));
  registry.add(mcp::make_tool<GetArguments>(
      {.name = "get_metric",
       .title = "Read a metric and its versions",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "Get a metric's SQL, parameters and KPI check, and when each of its versions was made.",
       .example = R"({"name": "late_long_flights"})"},
      {toolkit::name_argument<GetArguments>("The metric."),
       {"def_as_of", &GetArguments::def_as_of,
        "Show the version in force at this ISO 8601 instant."}},
      std::bind_front(get_metric, std::ref(feature), std::cref(finder))));
  using M = Argument<MetricArguments>;
  auto arguments = question_arguments<MetricArguments>();
  arguments.emplace_back("group_by", &MetricArguments::group_by,
                         "Dimensions to slice it by, as metric_dimensions names them.");
  arguments.push_back(M("limit", &MetricArguments::limit, "Most slices.").between(1, std::nullopt));
  registry.add(mcp::make_tool<MetricArguments>(
      {.name = "metric",
       .title = "Compute a metric",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Compute one governed metric, now or as it was defined and as the data "
                      "stood. Gives its value, version, KPI verdict and result_id.",
       .example = R"({"name": "late_long_flights", "params": {"minutes": 60}})"},
      std::move(arguments), std::bind_front(metric, std::ref(feature))));
  registry.add(mcp::make_tool<toolkit::NameArguments>(
      {.name = "metric_dimensions",
       .title = "List a metric's dimensions",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the columns by which metric, pivot and compare can slice a metric.",
       .example = R"({"name": "late_long_flights"})"},
      {toolkit::name_argument<toolkit::NameArguments>("The metric.")},
      std::bind_front(metric_dimensions, std::ref(feature))));
  registry.add(mcp::make_tool<toolkit::NameArguments>(
      {.name = "metric_lineage",
       .title = "Trace a metric's inputs",
       .toolset = "metrics",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "Get the tables, cubes and metrics that a metric reads, and the metrics that read it.",
       .example = R"({"name": "late_long_flights"})"},
      {toolkit::name_argument<toolkit::NameArguments>("The metric.")},
      std::bind_front(metric_lineage, std::ref(feature))));
}

}  // namespace assay::sql_metrics
