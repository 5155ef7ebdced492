#pragma once

#include "features/packs/pack.h"
#include "toolkit/module.h"

namespace assay::packs {

// Opens the packs that are configured, and applies their defaults. Other modules offer their
// content.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  std::vector<config::Layer> defaults(const config::Resolution& resolution) override;

  const std::vector<Pack>& packs() const { return packs_; }

 private:
  std::vector<std::string> names_;
  std::vector<Pack> packs_;
};

}  // namespace assay::packs
