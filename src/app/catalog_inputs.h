#pragma once

#include <optional>

#include "app/settings.h"
#include "features/catalog/tools/tools.h"

namespace assay::app {

// The configured files and services that tell of the data. Making them reads nothing.
class CatalogInputs {
 public:
  CatalogInputs(const CatalogSettings& settings, store::Store& store);

  // Ties the dbt project to its source, and puts the private models out of every source's reach.
  // Call it once, first. The sources must not outlive this.
  std::vector<warehouse::Source> govern(std::vector<warehouse::Source> sources);

  // Begins to load the manifest, in the background.
  void start();
  catalog::Finder::Aids aids();
  void offer_tools(mcp::Registry& registry, catalog::Finder& finder);
  // {dbt, docs, lessons, embeddings}, each null when it is not configured.
  json::Object status(std::vector<std::string>& problems, const CallContext& context);

 private:
  CatalogSettings settings_;
  store::Store& store_;
  std::optional<catalog::dbt::Target> dbt_;
  std::optional<watched_files::Watched<search::Thesaurus>> synonyms_;
  std::optional<watched_files::Watched<catalog::Docs>> docs_;
  std::optional<watched_files::Watched<catalog::Lessons>> lessons_;
  std::optional<search::Embeddings> embeddings_;
  std::string rules_problem_;
};

}  // namespace assay::app
