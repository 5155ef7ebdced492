#include "features/custom_tools/module.h"

#include "features/custom_tools/custom_tools.h"
#include "features/custom_tools/lookup_tools.h"
#include "features/personas/tools/tools.h"

namespace assay::custom_tools {

config::Settings Module::settings() {
  return {
      {.name = "custom_tools",
       .aliases = {"CUSTOM_TOOLS_PATH"},
       .type = config::existing_paths(files_),
       .help = "YAML files of queries to offer as tools.",
       .is_own_data = true},
      {.name = "custom_tools_enabled",
       .aliases = {"CUSTOM_TOOLS_ENABLED"},
       .type = config::truth(is_enabled_),
       .fallback = "true",
       .help = "False leaves out the custom tools, and the packs' too."},
  };
}

void Module::read_tools() {
  for (const fs::path& file : files_)
    std::ranges::move(read_custom_tools(file), std::back_inserter(tools_));
  for (const packs::Pack& pack : packs_.packs()) {
    if (const auto text = pack.texts.find("tools.yaml"))
      std::ranges::move(read_pack_tools(pack.texts.origin() + "/tools.yaml", *text),
                        std::back_inserter(tools_));
  }
}

void Module::add_tools(mcp::Registry& registry) {
  if (is_enabled_) read_tools();
  add_custom_tools(registry, services().warehouse, tools_);
  for (const packs::Pack& pack : packs_.packs()) {
    add_lookups(registry, pack, catalog_.finder());
    personas::add_pack(registry, personas_.library(), pack);
  }
}

void Module::diagnose(toolkit::Findings& findings) {
  for (const CustomTool& tool : tools_) {
    findings.section("Custom tools");
    findings.check(tool.name, [&] {
      services().warehouse.check_outline({tool.sql, tool.source, tool.database}, {});
    });
  }
}

}  // namespace assay::custom_tools
