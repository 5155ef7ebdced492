#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/config/layer.h"
#include "base/config/setting.h"

namespace assay::config {

struct ResolvedSetting {
  std::string variable;
  std::string value;   // Without any secret.
  std::string origin;  // A layer's origin, or "default".
};

struct Resolution {
  // The value of the setting of that name, as it may be shown. Empty when it has none.
  std::string value_of(const std::string& name) const;

  std::vector<ResolvedSetting> settings;
  std::vector<std::string> warnings;
};

// The first value that a layer gives a variable which is no setting, trimmed and in lower case.
std::string variable_in(std::span<const Layer> layers, const std::string& variable);

// For a family of settings, such as ASSAY_URL_<NAME>: each <NAME> that a layer has, as it is
// written.
std::set<std::string> suffixes_of(const std::string& name, std::span<const Layer> layers);

// Assigns each setting from the first layer that has a value for it, else from its default.
// Throws INVALID_ARGUMENT naming the setting and where its value came from.
Resolution resolve(std::span<const Setting> settings, std::span<const Layer> layers);

}  // namespace assay::config
