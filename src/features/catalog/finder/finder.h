#pragma once

#include <list>

#include "base/ttl_cache.h"
#include "features/catalog/dbt/target.h"
#include "features/catalog/finder/live_catalog.h"
#include "features/catalog/finder/usage.h"
#include "features/catalog/relevance.h"
#include "query/warehouse/warehouse.h"

namespace assay::catalog {

// An entry, with the catalog that keeps it alive.
struct Found {
  std::shared_ptr<const Catalog> catalog;
  const Entry* entry = nullptr;
  std::vector<std::string> warnings;  // Why the entry may be out of date.
};

struct Ranking {
  // The columns of `hit` that the question is about, best first.
  std::vector<std::pair<const Column*, float>> columns_of(const Hit& hit) const;

  bool can_run(const Hit& hit) const;
  // Whether the metric is defined in SQL, so that the tool `metric` computes it, not query_metrics.
  bool is_defined_in_sql(std::string_view metric) const;

  std::vector<Hit> hits;  // Every match, best first.
  std::vector<std::string> warnings;
  std::vector<std::shared_ptr<const Catalog>> catalogs;
  std::vector<search::Scores> column_scores;  // One for each of `catalogs`.
  std::size_t metric_catalogs = 0;  // How many of the last `catalogs` are the semantic layer's.
  std::vector<const Catalog*> halted;
};

// Finds entries, by name or by a question, in the dbt project and in the sources. Thread-safe.
class Finder {
 public:
  // The metrics of the semantic layer.
  struct Metrics {
    std::vector<std::shared_ptr<const Catalog>> catalogs;
    std::vector<const Catalog*> halted;  // The catalogs of which no metric can run now.
    std::vector<std::string> warnings;
  };

  // What a Finder uses besides the warehouse. Each may be null, and must outlive the Finder.
  struct Inputs {
    dbt::Target* dbt = nullptr;
    watched_files::Watched<search::Thesaurus>* synonyms = nullptr;
    search::Embeddings* embeddings = nullptr;
    std::function<Metrics(const CallContext&)> metrics;
  };

  struct Question {
    std::string text;  // Blank text matches everything.
    // Whether to search the sources' own tables even where there is a dbt project.
    bool includes_sources = false;
    std::function<bool(const Entry&)> accepts;
  };

  Finder(const warehouse::Warehouse& warehouse, Inputs inputs);

  const warehouse::Warehouse& warehouse() const { return warehouse_; }
  const Inputs& inputs() const { return inputs_; }

  Ranking search(const Question& question, const CallContext& context);
  // Searches only the semantic layer's metrics. A search that includes the sources finds them too.
  Ranking search_metrics(const std::string& text, const CallContext& context);
  // The entry of that name. Throws NOT_FOUND with the nearest names if the entry is missing,
  // private or out of scope.
  Found find(std::string_view name, const CallContext& context);
  // As Source::table(), but a model's name also stands for its table.
  sql::TableName table_for(const warehouse::Source& source, const std::string& database,
                           const std::string& name, const CallContext& context) const;
  // The dbt entry that documents a table, if any does.
  std::optional<Found> documentation_of(const warehouse::Source& source,
                                        const sql::TableName& table,
                                        const CallContext& context) const;
  std::shared_ptr<const Catalog> tables_of(const warehouse::Source& source,
                                           const CallContext& context);

  // The tables that dbt marks as private. Never null.
  std::shared_ptr<const warehouse::PrivateTables> private_tables(const CallContext& context) const;

  // Parses `text` into a query of `indexes`, using their thesauri and the operator's synonyms.
  search::Query read(std::string_view text, std::span<const search::Index* const> indexes,
                     std::vector<const search::Thesaurus*> thesauri,
                     const CallContext& context) const;

 private:
  // The catalog of a dbt project, and what a policy leaves of it.
  using Narrowed = std::pair<std::shared_ptr<const Catalog>, std::shared_ptr<const Catalog>>;

  // The project's catalog, without what the policy denies to the caller.
  std::shared_ptr<const Catalog> catalog_of(const dbt::Project& project,
                                            const CallContext& context) const;
  void gather(bool includes_sources, Ranking& ranking, const CallContext& context);
  std::vector<search::Scores> score(const std::string& text, Ranking& ranking,
                                    const CallContext& context) const;
  void add_metrics(Ranking& ranking, const CallContext& context) const;
  void rank(const Question& question, Ranking& ranking, const CallContext& context);
  bool is_public(const Entry& entry, const CallContext& context) const;
  bool is_shown(const Entry& entry, const Ranking& ranking, const CallContext& context) const;

  const warehouse::Warehouse& warehouse_;
  Inputs inputs_;
  std::list<LiveCatalog> live_;
  Usage usage_;
  mutable TtlCache<Narrowed> narrowed_{3600, 32};  // By Access::key().
};

}  // namespace assay::catalog
