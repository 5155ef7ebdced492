#include "features/packs/module.h"

#include "base/text.h"

namespace assay::packs {
namespace {

// `condition` is a setting's name, or "name=item".
bool holds(const std::string& condition, const config::Resolution& resolution) {
  const std::size_t sign = condition.find('=');
  const std::string value = resolution.value_of(condition.substr(0, sign));
  return !value.empty() && (sign == std::string::npos ||
                            contains(split(to_lower(value), ','), condition.substr(sign + 1)));
}

}  // namespace

config::Settings Module::settings() {
  return {
      {.name = "packs",
       .type = config::names(names_),
       .fallback = "none",
       .help = "Domain packs: `gnosis`, a pack's folder, or `none`. Under the profile `cerebro` "
               "the default is `gnosis`."},
  };
}

std::vector<config::Layer> Module::defaults(const config::Resolution& resolution) {
  const auto is_met = [&](const std::string& condition) { return holds(condition, resolution); };
  std::vector<config::Layer> layers;
  for (const std::string& name : names_) {
    if (equals_ignoring_case(name, "none")) continue;
    config::Layer layer{.origin = "pack", .keys = config::Layer::Keys::kNames};
    for (const Pack::Defaults& each : packs_.emplace_back(Pack::open(name)).defaults) {
      if (std::ranges::all_of(each.with, is_met) && std::ranges::none_of(each.without, is_met))
        layer.values.insert(each.values.begin(), each.values.end());
    }
    layers.push_back(std::move(layer));
  }
  return layers;
}

}  // namespace assay::packs
