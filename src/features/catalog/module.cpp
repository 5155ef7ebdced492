#include "features/catalog/module.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/nearest.h"
#include "features/catalog/finder/synonyms.h"
#include "features/catalog/tools/tools.h"
#include "features/policy/module.h"
#include "query/warehouse/privacy.h"

namespace assay::catalog {
namespace {

using warehouse::Source;
using watched_files::LoadPass;
using watched_files::Location;
using watched_files::Watched;

const Source& dbt_source(const std::string& name, const std::vector<Source>& sources) {
  std::vector<std::string> names;
  for (const Source& source : sources) {
    if (name.empty() || equals_ignoring_case(name, source.name)) return source;
    names.push_back(source.name);
  }
  throw Error(ErrorCode::kInvalidArgument, "ASSAY_DBT_SOURCE names no source.",
              nearest_hint(name, names));
}

}  // namespace

// This puts the private models and the hidden columns out of every source's reach.
void Module::wrap_sources(std::vector<Source>& sources, const toolkit::Storage& storage) {
  if (options_.dbt_manifest.empty()) return;
  const Source& own = dbt_source(options_.dbt_source, sources);
  dbt::Target::Options target{
      .manifest = Location(options_.dbt_manifest),
      .setting = {own.name, {own.scope.databases}, options_.elementary_database},
      .refresh_seconds = options_.refresh_seconds};
  if (!options_.dbt_catalog.empty()) target.catalog.emplace(options_.dbt_catalog);
  for (const Source& source : sources) target.setting.all_sources.push_back(source.name);
  dbt_ = &storage.owner.make<dbt::Target>(std::move(target), storage.store);
  policy_.add_rules(std::bind_front(&dbt::Target::column_rules, dbt_));
  for (Source& source : sources)
    keep_private(source, std::bind_front(&dbt::Target::private_tables, dbt_),
                 /*is_dbt_source=*/&source == &own);
}

void Module::open() {
  toolkit::Owner& owner = services().owner;
  const double refresh = options_.refresh_seconds;
  synonyms_ = &owner.make<Watched<search::Thesaurus>>(
      [this](LoadPass& pass) {
        return read_synonyms(pass.read(std::array{Location(options_.synonyms)}));
      },
      refresh);
  docs_ = &owner.make<Watched<Docs>>(
      [this](LoadPass& pass) { return Docs::read(pass, Location(options_.docs)); }, refresh);
  lessons_ = &owner.make<Watched<Lessons>>(
      [this](LoadPass& pass) {
        return Lessons::read(pass.read(std::array{Location(options_.lessons)}));
      },
      refresh);
  if (!options_.embeddings_url.empty()) {
    embeddings_ = &owner.make<search::Embeddings>(
        search::Embeddings::Options{http::Address::parse(options_.embeddings_url),
                                    options_.embeddings_model,
                                    std::string(trim(options_.embeddings_key)),
                                    static_cast<float>(options_.embeddings_min_similarity)},
        services().store);
  }
  const auto metrics = [this](const CallContext& context) {
    Finder::Metrics all;
    for (const MetricSource& source : metric_sources_) source(all, context);
    return all;
  };
  finder_ = &owner.make<Finder>(
      services().warehouse,
      Finder::Inputs{dbt_, if_set(options_.synonyms, synonyms_), embeddings_, metrics});
}

void Module::add_tools(mcp::Registry& registry) {
  Finder& finder = *finder_;
  add_find_tool(registry, finder, if_set(options_.docs, docs_));
  add_search_tools(registry, finder, if_set(options_.docs, docs_));
  add_model_tools(registry, finder);
  add_lineage_tools(registry, finder);
  add_describe_tool(registry, finder);
  add_profile_tools(registry, finder);
  registry.add_unless(options_.docs.empty()
                          ? "It needs the team's docs, which the operator names in ASSAY_DOCS."
                          : "",
                      [&] { add_docs_tools(registry, finder, *docs_); });
  registry.add_unless(options_.lessons.empty()
                          ? "It needs a file of lessons, which the operator names in ASSAY_LESSONS."
                          : "",
                      [&] { add_knowledge_tools(registry, finder, *lessons_); });
  add_query_rules(registry);
  add_apps(registry);
}

void Module::add_query_rules(mcp::Registry& registry) {
  QueryRules rules;
  std::string off_reason;
  try {
    if (options_.query_rules.empty()) {
      off_reason = "It needs a bundle of rules, which the operator names in ASSAY_QUERY_RULES.";
    } else {
      rules = QueryRules::read(options_.query_rules);
    }
  } catch (const Error& error) {
    rules_problem_ = error.what();
    log::warn(rules_problem_);
    off_reason = "The bundle in ASSAY_QUERY_RULES could not be read. system_status says why.";
  }
  registry.add_unless(off_reason, [&] { add_rules_tool(registry, *finder_, std::move(rules)); });
}

void Module::start() {
  if (dbt_ != nullptr) dbt_->start();
}

void Module::add_status(toolkit::Status& status, const CallContext& context) {
  auto& [fields, problems] = status;
  for (const char* key : {"dbt", "docs", "lessons", "embeddings"}) fields[key] = nullptr;
  if (!rules_problem_.empty()) problems.push_back(rules_problem_);
  try {
    if (dbt_ != nullptr) fields["dbt"] = dbt_->status(problems, context);
    for (watched_files::Watcher* watcher : std::initializer_list<watched_files::Watcher*>{
             if_set(options_.synonyms, synonyms_), if_set(options_.docs, docs_),
             if_set(options_.lessons, lessons_)}) {
      if (watcher != nullptr)
        std::ranges::move(watcher->problems(context), std::back_inserter(problems));
    }
    if (const auto docs = options_.docs.empty() ? nullptr : docs_->if_loaded(context))
      fields["docs"] = json::Object{{"sections", docs->sections.size()}};
    if (const auto all = options_.lessons.empty() ? nullptr : lessons_->if_loaded(context))
      fields["lessons"] = json::Object{{"lessons", all->lessons.size()}};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.emplace_back(error.what());
  }
  if (embeddings_ == nullptr) return;
  fields["embeddings"] = json::Object{{"model", options_.embeddings_model}};
  if (auto failure = embeddings_->blend("status", {}, context))
    problems.push_back(std::move(*failure));
}

void Module::diagnose(toolkit::Findings& findings) {
  toolkit::Status found;
  add_status(found, services().warehouse.timed_for_background({}));
  const auto& [status, problems] = found;
  if (problems.empty() &&
      std::ranges::all_of(status, [](const auto& part) { return part.value().is_null(); }))
    return;
  findings.section("Catalog");
  const json::Value& dbt = status.at("dbt");
  const auto count = [](const json::Value& part, const char* key) {
    return json::write(part.at(key));
  };
  if (json::member(dbt, "loaded") == true) {
    findings.ok(fmt::format("dbt models: {}, of which private: {}. Sources: {}. Metrics: {}.",
                            count(dbt, "models"), count(dbt, "private_models"),
                            count(dbt, "sources"), count(dbt, "metrics")));
    if (dbt.at("has_catalog") == false)
      findings.note(
          "No catalog.json is loaded. dbt docs generate makes one, with every column's type.");
  }
  if (!status.at("docs").is_null())
    findings.ok(fmt::format("Sections of docs: {}.", count(status.at("docs"), "sections")));
  if (!status.at("lessons").is_null())
    findings.ok(fmt::format("Lessons: {}.", count(status.at("lessons"), "lessons")));
  if (!status.at("embeddings").is_null() && problems.empty())
    findings.ok("The embeddings endpoint answers.");
  for (const std::string& problem : problems) findings.fix(problem);
}

}  // namespace assay::catalog
