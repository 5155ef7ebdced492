#include "features/semantic/module.h"

#include <fmt/core.h>

#include "base/content/text_folder.h"
#include "base/text.h"
#include "features/policy/module.h"
#include "features/policy/security_context.h"
#include "features/semantic/layer/stored_rows.h"
#include "features/semantic/project/project.h"
#include "features/semantic/tools/tools.h"
#include "platform/watched_files/location_setting.h"

namespace assay::semantic {
namespace {

constexpr const char* kHasFaults =
    " has faults, and what they touch is disabled. `assay doctor` lists each with its file and "
    "line.";

// A path in assay.yaml has been made absolute, so the end of one names it too.
fs::path path_called(const fs::path& named, std::span<const fs::path> paths) {
  std::vector<fs::path> fitting;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    if (fs::equivalent(path, named, ignored)) return path;
    if ((path / "").lexically_normal().string().ends_with(
            ("/" / named / "").lexically_normal().string()))
      fitting.push_back(path);
  }
  if (fitting.size() == 1) return fitting.front();
  throw Error(ErrorCode::kInvalidArgument, "ASSAY_MODELS_SOURCE names " + named.string() +
                                               ", which is not one entry of ASSAY_MODELS.");
}

// From "lake, finance/model=ledger".
void read_sources(const std::string& setting, std::span<const fs::path> paths,
                  const warehouse::Warehouse& warehouse, Layer::Options& options) {
  for (const std::string& item : split(setting, ',')) {
    const std::size_t sign = item.rfind('=');
    const std::string source(trim(sign == std::string::npos ? item : item.substr(sign + 1)));
    try {
      warehouse.source(source);
    } catch (const Error& error) {
      throw Error(ErrorCode::kInvalidArgument, "ASSAY_MODELS_SOURCE names no source.",
                  error.hint());
    }
    if (sign == std::string::npos) {
      if (!source.empty()) options.source = source;
      continue;
    }
    options.sources[path_called(trim(std::string_view(item).substr(0, sign)), paths)] = source;
  }
}

}  // namespace

config::Settings Module::settings() {
  return {
      {.name = "models",
       .type = config::existing_paths(paths_),
       .help = "Folders of Cube models, and `semantic_manifest.json` or `semantic_registry.json` "
               "files. They enable the metric tools."},
      {.name = "models_source",
       .type = config::text(source_),
       .help =
           "The source that those models' tables are in. Unset, dbt's, or else the default one. "
           "It may be a comma-separated list, in which `PATH=SOURCE` is for one path of "
           "`ASSAY_MODELS`.",
       .is_own_data = true},
      {.name = "cube_ignored_options",
       .type = config::names(cube_.ignored_options),
       .help = "Options of `cube.js` or `cube.py` to go without, such as `query_rewrite`, or those "
               "files. Otherwise one that assay cannot honour stops the model's queries."},
      {.name = "cube_variables",
       .type = config::names(cube_.variables),
       .help = "Variables that a Cube project's JavaScript and Jinja may read, beside those that "
               "start with `CUBE`."},

      {.name = "semantic_registry",
       .aliases = {"SEMANTIC_REGISTRY_PATH", "SEMANTIC_REGISTRY_URL"},
       .type = watched_files::location_setting(registry_),
       .help = "A `semantic_registry.json`, as in `ASSAY_MODELS`, but it may be a URL.",
       .is_own_data = true},
      {.name = "semantic_enabled",
       .aliases = {"SEMANTIC_ENABLED"},
       .type = config::truth(is_enabled_),
       .fallback = "true",
       .help = "False leaves out the models and the registry. Under the profile `cerebro` that is "
               "the default, unless you name some."},
  };
}

Layer::Options Module::layer_options() const {
  const catalog::Options& catalog = catalog_.options();
  Layer::Options options{.source = catalog.dbt_source, .refresh_seconds = catalog.refresh_seconds};
  read_sources(source_, paths_, services().warehouse, options);
  if (is_enabled_) {
    options.paths = paths_;
    options.registry = registry_;
  }
  if (catalog.docs.find("semantic_docs_index") != std::string::npos)
    options.docs_index = catalog.docs;
  if (catalog::dbt::Target* dbt = catalog_.dbt()) {
    options.dbt_artifact = std::bind_front(&catalog::dbt::Target::choices, dbt);
    options.private_tables = std::bind_front(&catalog::dbt::Target::private_tables, dbt);
  }
  return options;
}

void Module::open() {
  Layer::Options options = layer_options();
  options.warehouse = &services().warehouse;
  options.cube = cube_;
  options.cube.security_context =
      std::bind_front(policy::security_context_of, std::ref(policy_.in_force()));
  layer_ = &services().owner.make<Layer>(std::move(options));
  runner_ = &services().owner.make<Runner>(*layer_, services().warehouse);
  services().warehouse.govern_models_with(services().owner.make<StoredRows>(*layer_));
  catalog_.add_metric_source(std::bind_front(&Module::add_metrics, this));
}

void Module::add_metrics(catalog::Finder::Metrics& metrics, const CallContext& context) const {
  const Models models = layer_->current(context);
  std::ranges::copy(models.problems, std::back_inserter(metrics.warnings));
  for (const auto& loaded : models.all) {
    metrics.catalogs.push_back(loaded->metrics);
    const std::string reason = layer_->stale_reason(loaded->model, context);
    if (reason.empty()) continue;
    metrics.halted.push_back(loaded->metrics.get());
    metrics.warnings.push_back("The semantic registry is stale (" + reason +
                               "), so none of its metrics runs.");
  }
}

std::string Module::missing_models() const {
  if (has_models()) return {};
  return is_enabled_ ? "It needs a semantic model, which the operator names in ASSAY_MODELS."
                     : "It needs a semantic model. The operator names one in ASSAY_MODELS, and "
                       "sets ASSAY_SEMANTIC_ENABLED to true.";
}

void Module::add_tools(mcp::Registry& registry) {
  catalog::Finder& finder = catalog_.finder();
  add_preflight_tool(registry, *layer_, finder);
  add_discovery_tool(registry, *layer_, finder);
  registry.add_unless(missing_models(), [&] {
    add_query_tools(registry, *runner_);
    add_details_tool(registry, *layer_, finder);
    add_model_tools(registry, *runner_);
    add_definition_tool(registry, *runner_);
    add_reload_tool(registry, *runner_);
  });
}

std::string_view Module::instructions() const {
  return has_models() ? content("metrics_instructions.md") : "";
}

void Module::add_status(toolkit::Status& status, const CallContext& context) {
  std::vector<std::string>& problems = status.problems;
  json::Array entries;
  try {
    Models models = layer_->current(context);
    std::ranges::move(models.problems, std::back_inserter(problems));
    for (const auto& loaded : models.all) {
      const Model& model = loaded->model;
      const std::string reason = layer_->stale_reason(model, context);
      if (!reason.empty())
        problems.push_back(model.origin + " was made from other dbt artifacts than those in use (" +
                           reason + "). Build it again.");
      if (!model.faults.empty()) problems.push_back(model.origin + kHasFaults);
      entries.push_back(json::Object{
          {"origin", model.origin},
          {"format", name_of(model.format)},
          {"tables", model.format == Model::Format::kCube ? model.table_positions.size()
                                                          : model.tables.size()},
          {"metrics", loaded->metrics->entries().size()},
          {"stale_reason", json::string_or_null(reason)}});
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.emplace_back(error.what());
  }
  status.fields["models"] = std::move(entries);
}

void Module::diagnose(toolkit::Findings& findings) {
  if (!has_models()) return;
  findings.section("Semantic models");
  const CallContext context = services().warehouse.timed_for_background({});
  toolkit::Status status;
  add_status(status, context);
  for (const std::string& problem : status.problems) {
    if (!problem.ends_with(kHasFaults)) findings.fix(problem);
  }
  const Models models = layer_->current(context);
  for (const auto& loaded : models.all) {
    for (const std::string& remark : loaded->model.remarks) findings.note(remark);
    if (loaded->model.format == Model::Format::kCube &&
        layer_->project()->has_rules(loaded->model, context))
      findings.note(
          "The Cube project has rules of its own. They hold for its queries, and not for SQL that "
          "is sent to its tables. It is checked here as the caller local, with all members shown.");
    // These need no warehouse, which may be down.
    for (const ModelFault& fault : loaded->model.faults) findings.fix(fault.error.with_hint());
    findings.run([&] {
      const std::vector<std::string> faults =
          check_against_warehouse(*runner_, models, loaded->model);
      for (const std::string& fault : faults) findings.fix(fault);
      return fmt::format(
          "{} is loaded. Metrics: {}.{}", loaded->model.origin, loaded->metrics->entries().size(),
          faults.empty() && loaded->model.faults.empty() ? " Its SQL fits the warehouse." : "");
    });
  }
}

}  // namespace assay::semantic
