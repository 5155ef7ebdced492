#pragma once

#include "features/catalog/finder/finder.h"
#include "features/catalog/reference/docs.h"
#include "features/catalog/reference/lessons.h"
#include "toolkit/module.h"

namespace assay::policy {
class Module;  // features/policy/module.h defines it.
}  // namespace assay::policy

namespace assay::catalog {

// Each location is a path or a URL, or empty.
struct Options {
  std::string dbt_manifest;
  std::string dbt_catalog;
  std::string dbt_source;
  std::string elementary_database;
  std::string synonyms;
  std::string docs;
  std::string lessons;
  fs::path query_rules;
  double refresh_seconds = 0;
  std::string embeddings_url;
  std::string embeddings_model;
  std::string embeddings_key;
  double embeddings_min_similarity = 0;
};

// Finding data: search, lineage and descriptions, from the sources, a dbt project and a team's
// docs.
class Module final : public toolkit::Module {
 public:
  explicit Module(policy::Module& policy) : policy_(policy) {}

  config::Settings settings() override;
  void wrap_sources(std::vector<warehouse::Source>& sources,
                    const toolkit::Storage& storage) override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  void start() override;
  void add_status(toolkit::Status& status, const CallContext& context) override;
  void diagnose(toolkit::Findings& findings) override;

  const Options& options() const { return options_; }
  Finder& finder() const { return *finder_; }
  // Null without a manifest.
  dbt::Target* dbt() const { return dbt_; }

  // Adds another feature's metrics to what a search finds. Call it from open().
  using MetricSource = std::function<void(Finder::Metrics&, const CallContext&)>;
  void add_metric_source(MetricSource source) { metric_sources_.push_back(std::move(source)); }

 private:
  void add_query_rules(mcp::Registry& registry);
  void add_apps(mcp::Registry& registry) const;
  // Null when `location` is not configured.
  template <class Value>
  static Value* if_set(const std::string& location, Value* value) {
    return location.empty() ? nullptr : value;
  }

  policy::Module& policy_;
  Options options_;
  dbt::Target* dbt_ = nullptr;
  watched_files::Watched<search::Thesaurus>* synonyms_ = nullptr;
  watched_files::Watched<Docs>* docs_ = nullptr;
  watched_files::Watched<Lessons>* lessons_ = nullptr;
  search::Embeddings* embeddings_ = nullptr;
  Finder* finder_ = nullptr;
  std::vector<MetricSource> metric_sources_;
  std::string rules_problem_;
};

}  // namespace assay::catalog
