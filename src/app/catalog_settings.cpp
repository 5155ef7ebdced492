#include "app/settings.h"
#include "base/text.h"
#include "platform/watched_files/location.h"

namespace assay::app {
namespace {

config::Type location(std::string& target) {
  return {
      .description = "path or URL",
      .assign = [&target](const std::vector<std::string>& items) { target = trim(items.front()); },
      .is_path = true,
      .show =
          [](const std::string& given) { return watched_files::Location(trim(given)).describe(); }};
}

config::Type http_url(std::string& target) {
  return {.description = "URL",
          .assign = location(target).assign,
          .show = [](const std::string& given) {
            return http::Address::parse(trim(given)).describe();
          }};
}

}  // namespace

std::vector<config::Setting> declare_catalog_settings(CatalogSettings& target) {
  return {
      {"dbt_manifest",
       {"DBT_MANIFEST_PATH", "DBT_MANIFEST_URL"},
       location(target.dbt_manifest),
       "",
       "A dbt `manifest.json`, plain or gzipped; or its folder, or the project's."},
      {"dbt_catalog",
       {"DBT_CATALOG_PATH", "DBT_CATALOG_URL"},
       location(target.dbt_catalog),
       "",
       "Its `catalog.json`. Unset, the one beside the manifest, if any."},
      {"dbt_source",
       {},
       config::text(target.dbt_source),
       "",
       "The source that dbt builds in. Unset, the default one."},
      {"semantic_registry",
       {"SEMANTIC_REGISTRY_PATH", "SEMANTIC_REGISTRY_URL"},
       location(target.semantic_registry),
       "",
       "A `semantic_registry.json`, as in `ASSAY_MODELS`, but it may be a URL."},
      {"elementary_database",
       {},
       config::text(target.elementary_database),
       "",
       "Where Elementary's tables are. Unset, where the manifest says."},
      {"synonyms",
       {},
       location(target.synonyms),
       "",
       "A YAML file of the team's own words, for searches of data."},
      {"docs",
       {"DOCS_SEARCH_INDEX_PATH", "DOCS_SEARCH_INDEX_URL", "SEMANTIC_DOCS_INDEX_PATH",
        "SEMANTIC_DOCS_INDEX_URL"},
       location(target.docs),
       "",
       "A folder of Markdown, one such file, or a docs index. It enables the docs tools."},
      {"lessons",
       {"AGENT_CONTEXT_PATH", "AGENT_CONTEXT_URL"},
       location(target.lessons),
       "",
       "A JSON file of lessons and model contracts. It enables the knowledge tools."},
      {"query_rules",
       {"CLICKHOUSE_AGENT_SKILLS_PATH"},
       config::path(target.query_rules),
       "",
       "A bundle of ClickHouse's agent skills. It enables `get_clickhouse_query_rules`."},
      {"refresh_seconds",
       {"MANIFEST_REFRESH_INTERVAL_SECONDS"},
       config::number(target.refresh_seconds, 0.1, 31'536'000),
       "300",
       "Seconds after which one of these that is a URL is asked for again."},
      {"embeddings_url",
       {},
       http_url(target.embeddings_url),
       "",
       "An OpenAI-compatible API, such as `http://localhost:11434/v1`. It is sent names, "
       "descriptions, docs and questions."},
      {"embeddings_model",
       {},
       config::text(target.embeddings_model),
       "text-embedding-3-small",
       "Its model."},
      {"embeddings_key", {}, config::secret(target.embeddings_key), "", "Its bearer token."},
      {"embeddings_min_similarity",
       {},
       config::number(target.embeddings_min_similarity, 0, 1),
       "0.3",
       "The cosine that unrelated texts stay below, with that model."},
  };
}

}  // namespace assay::app
