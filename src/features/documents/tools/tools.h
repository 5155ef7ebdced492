#pragma once

#include "base/ttl_cache.h"
#include "features/catalog/finder/finder.h"
#include "features/documents/crawler.h"
#include "features/documents/glossary.h"
#include "features/documents/shard_cache.h"
#include "server/mcp/registry.h"

namespace assay::documents {

// The documents, their index and their entities, wired together. Making it touches nothing.
class DocumentsContext {
 public:
  DocumentsContext(store::Store& store, catalog::Finder& finder, std::vector<fs::path> roots,
                   std::vector<fs::path> closed)
      : library(store),
        shard_cache(library),
        crawler(library, std::move(roots), std::move(closed)),
        finder_(finder) {}

  const warehouse::Warehouse& warehouse() const { return finder_.warehouse(); }
  View view_for(const Reader& reader, const CallContext& context) {
    return shard_cache.view_for(reader, warehouse().timed_for_background(context));
  }

  // The catalog's objects, as the caller's database role sees them. What cannot be had is a
  // warning.
  std::shared_ptr<const Glossary> glossary(std::vector<std::string>& warnings,
                                           const CallContext& context);
  // As glossary(), but up to half a minute old, so that a search does not wait for the warehouse.
  std::shared_ptr<const Glossary> recent_glossary(const CallContext& context);

  Library library;
  ShardCache shard_cache;
  Crawler crawler;

 private:
  catalog::Finder& finder_;
  TtlCache<std::shared_ptr<const Glossary>> glossaries_{30, 32};
};

// `feature` must outlive the registry.

// ask_brain, brain_facets, brain_browse, brain_get_doc and brain_context.
void add_reading_tools(mcp::Registry& registry, DocumentsContext& feature);
// brain_related and brain_entity.
void add_relation_tools(mcp::Registry& registry, DocumentsContext& feature);
// brain_ingest, brain_grant, brain_exclude, brain_set_doc_roles, brain_remove and brain_access.
void add_keeping_tools(mcp::Registry& registry, DocumentsContext& feature);
void add_crawl_tool(mcp::Registry& registry, DocumentsContext& feature);

}  // namespace assay::documents
