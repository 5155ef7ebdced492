#pragma once

#include "features/packs/module.h"
#include "features/personas/library.h"
#include "toolkit/module.h"

namespace assay::personas {

// What an assistant reads to learn its work: the guides, the prompts and the personas.
class Module final : public toolkit::Module {
 public:
  explicit Module(packs::Module& packs) : packs_(packs) {}

  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;

  const Library& library() const { return *library_; }

 private:
  packs::Module& packs_;
  std::vector<fs::path> folders_;
  Library* library_ = nullptr;
};

}  // namespace assay::personas
