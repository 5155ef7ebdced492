#include "features/personas/module.h"

#include "features/personas/tools/tools.h"
#include "toolkit/queries.h"

namespace assay::personas {

config::Settings Module::settings() {
  return {
      {.name = "personas",
       .type = config::existing_paths(folders_),
       .help = "Folders of your own personas, a Markdown file each."},
  };
}

void Module::open() {
  library_ = &services().owner.make<Library>(folders_, packs_.packs());
}

void Module::add_tools(mcp::Registry& registry) {
  add_guidance(registry, *library_, toolkit::database_argument_with_choices(services().warehouse));
  add_loading_tool(registry, services().settings.serves_http() ? &services().store : nullptr);
}

}  // namespace assay::personas
