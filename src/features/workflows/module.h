#pragma once

#include "features/marketing/module.h"
#include "features/personas/module.h"
#include "features/research/module.h"
#include "features/stories/module.h"
#include "toolkit/module.h"

namespace assay::workflows {

// Work that spans features: resuming projects and stories, and the reviews that a plan calls for.
class Module final : public toolkit::Module {
 public:
  Module(personas::Module& personas, research::Module& research, stories::Module& stories,
         marketing::Module& marketing)
      : personas_(personas), research_(research), stories_(stories), marketing_(marketing) {}

  void add_tools(mcp::Registry& registry) override;

 private:
  personas::Module& personas_;
  research::Module& research_;
  stories::Module& stories_;
  marketing::Module& marketing_;
};

}  // namespace assay::workflows
