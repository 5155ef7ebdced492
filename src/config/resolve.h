#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/layer.h"
#include "config/setting.h"

namespace assay::config {

struct ResolvedSetting {
  std::string variable;
  std::string value;
  std::string origin;  // A layer's origin, or "default".
};

struct Resolution {
  std::vector<ResolvedSetting> settings;
  std::vector<std::string> warnings;
};

// Assigns each setting from the first layer that has a value for it, else from its default.
// Throws INVALID_ARGUMENT naming the setting and where its value came from.
Resolution resolve(std::span<const Setting> settings, std::span<const Layer> layers);

}  // namespace assay::config
