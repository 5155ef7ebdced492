#include "compat/praxis/module.h"

#include "base/content/text_folder.h"
#include "compat/praxis/tools.h"

namespace assay::compat::praxis {

void Profile::adjust(const toolkit::Resolved& resolved) {
  if (!semantic_.has_models())
    throw Error(ErrorCode::kInvalidArgument, "The profile praxis needs ASSAY_MODELS.",
                "Set it to the folder of the Cube YAML files.");
  resolved.settings.sources.reads_final = false;
  resolved.settings.toolsets = {"core"};
  resolved.settings.lists_cubes = false;
  resolved.settings.refuses_large_results = false;
}

void Profile::add_tools(mcp::Registry& registry) {
  praxis::add_tools(registry, semantic_.runner());
}

mcp::Identity Profile::identity(mcp::Identity own) const {
  return {"praxis", own.version, std::string(content("praxis/instructions.md"))};
}

}  // namespace assay::compat::praxis
