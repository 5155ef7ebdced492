#pragma once

#include <span>
#include <string>
#include <vector>

#include <set>
#include "base/config/layer.h"
#include "base/config/setting.h"

namespace assay::config {

struct ResolvedSetting {
  std::string variable;
  std::string value;   // Without any secret.
  std::string origin;  // A layer's origin, or "default".
};

struct Resolution {
  std::vector<ResolvedSetting> settings;
  std::vector<std::string> warnings;
};

// For a family of settings, such as ASSAY_URL_<NAME>: each <NAME> that a layer has, as it is
// written.
std::set<std::string> suffixes_of(const std::string& name, std::span<const Layer> layers);

// Assigns each setting from the first layer that has a value for it, else from its default.
// Throws INVALID_ARGUMENT naming the setting and where its value came from.
Resolution resolve(std::span<const Setting> settings, std::span<const Layer> layers);

}  // namespace assay::config
