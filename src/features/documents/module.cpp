#include "features/documents/module.h"

namespace assay::documents {

config::Settings Module::settings() {
  return {
      {.name = "document_roots",
       .aliases = {"WAREHOUSE_FILE_ROOTS"},
       .type = config::existing_paths(roots_),
       .help = "The folders that `brain_crawl_folder` may read."},
  };
}

void Module::open() {
  context_ = &services().owner.make<DocumentsContext>(services().store, catalog_.finder(), roots_,
                                                      services().settings.sources.hidden_folders);
}

void Module::add_tools(mcp::Registry& registry) {
  add_reading_tools(registry, *context_);
  add_relation_tools(registry, *context_);
  add_keeping_tools(registry, *context_);
  registry.add_unless(
      roots_.empty() ? "It needs folders to read, which the operator names in ASSAY_DOCUMENT_ROOTS."
                     : "",
      [&] { add_crawl_tool(registry, *context_); });
}

}  // namespace assay::documents
