#include "app/catalog_inputs.h"

#include "base/log.h"
#include "base/nearest.h"
#include "features/catalog/finder/synonyms.h"
#include "query/warehouse/privacy.h"

namespace assay::app {
namespace {

using warehouse::Source;
using watched_files::LoadPass;
using watched_files::Location;

const Source& dbt_source(const std::string& name, const std::vector<Source>& sources) {
  std::vector<std::string> names;
  for (const Source& source : sources) {
    if (name.empty() || equals_ignoring_case(name, source.name)) return source;
    names.push_back(source.name);
  }
  throw Error(ErrorCode::kInvalidArgument, "ASSAY_DBT_SOURCE names no source.",
              nearest_hint(name, names));
}

template <class Value>
Value* or_null(std::optional<Value>& value) {
  return value ? &*value : nullptr;
}

}  // namespace

CatalogInputs::CatalogInputs(const CatalogSettings& settings, store::Store& store)
    : settings_(settings), store_(store) {
  const double refresh = settings.refresh_seconds;
  if (!settings.synonyms.empty()) {
    synonyms_.emplace([file = Location(settings.synonyms)](
                          LoadPass& pass) { return catalog::read_synonyms(pass.read({&file, 1})); },
                      refresh);
  }
  if (!settings.docs.empty())
    docs_.emplace([place = Location(settings.docs)](
                      LoadPass& pass) { return catalog::Docs::read(pass, place); },
                  refresh);
  if (!settings.lessons.empty()) {
    lessons_.emplace([file = Location(settings.lessons)](
                         LoadPass& pass) { return catalog::Lessons::read(pass.read({&file, 1})); },
                     refresh);
  }
  if (!settings.embeddings_url.empty()) {
    embeddings_.emplace(
        search::Embeddings::Options{http::Address::parse(settings.embeddings_url),
                                    settings.embeddings_model,
                                    std::string(trim(settings.embeddings_key)),
                                    static_cast<float>(settings.embeddings_min_similarity)},
        store);
  }
}

std::vector<Source> CatalogInputs::govern(std::vector<Source> sources) {
  if (settings_.dbt_manifest.empty()) return sources;
  const Source& own = dbt_source(settings_.dbt_source, sources);
  catalog::dbt::Target::Options options{
      .manifest = Location(settings_.dbt_manifest),
      .setting = {own.name, {own.scope.databases}, settings_.elementary_database},
      .refresh_seconds = settings_.refresh_seconds};
  if (!settings_.dbt_catalog.empty()) options.catalog.emplace(settings_.dbt_catalog);
  dbt_.emplace(std::move(options), store_);
  for (Source& source : sources)
    keep_private(source, std::bind_front(&catalog::dbt::Target::private_tables, &*dbt_),
                 /*is_dbt_source=*/&source == &own);
  return sources;
}

void CatalogInputs::start() {
  if (dbt_) dbt_->start();
}

catalog::Finder::Aids CatalogInputs::aids() {
  return {or_null(dbt_), or_null(synonyms_), or_null(embeddings_)};
}

void CatalogInputs::offer_tools(mcp::Registry& registry, catalog::Finder& finder) {
  add_find_tool(registry, finder, or_null(docs_));
  add_search_tools(registry, finder, or_null(docs_));
  add_model_tools(registry, finder);
  add_lineage_tools(registry, finder);
  add_describe_tool(registry, finder);
  add_profile_tools(registry, finder);
  if (docs_) add_docs_tools(registry, finder, *docs_);
  if (lessons_) add_knowledge_tools(registry, finder, *lessons_);
  if (settings_.query_rules.empty()) return;
  try {
    add_rules_tool(registry, finder, catalog::QueryRules::read(settings_.query_rules));
  } catch (const Error& error) {
    rules_problem_ = error.what();
    log::warn(rules_problem_);
  }
}

json::Object CatalogInputs::status(std::vector<std::string>& problems, const CallContext& context) {
  json::Object status = {
      {"dbt", nullptr}, {"docs", nullptr}, {"lessons", nullptr}, {"embeddings", nullptr}};
  if (!rules_problem_.empty()) problems.push_back(rules_problem_);
  try {
    if (dbt_) status["dbt"] = dbt_->status(problems, context);
    for (watched_files::Watcher* watcher : std::initializer_list<watched_files::Watcher*>{
             or_null(synonyms_), or_null(docs_), or_null(lessons_)}) {
      if (watcher != nullptr)
        std::ranges::move(watcher->problems(context), std::back_inserter(problems));
    }
    if (const auto docs = docs_ ? docs_->if_loaded(context) : nullptr)
      status["docs"] = json::Object{{"sections", docs->sections.size()}};
    if (const auto all = lessons_ ? lessons_->if_loaded(context) : nullptr)
      status["lessons"] = json::Object{{"lessons", all->lessons.size()}};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.emplace_back(error.what());
  }
  if (!embeddings_) return status;
  status["embeddings"] = json::Object{{"model", settings_.embeddings_model}};
  if (auto failure = embeddings_->blend("status", {}, context))
    problems.push_back(std::move(*failure));
  return status;
}

}  // namespace assay::app
