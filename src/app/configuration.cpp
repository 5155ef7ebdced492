#include "app/configuration.h"

#include <unistd.h>

#include "app/modules.h"
#include "base/http/address.h"
#include "base/secrets.h"
#include "base/text.h"
#include "query/sources/sections.h"

namespace assay::app {

using toolkit::Module;
using toolkit::Profile;

Configuration::Configuration() {
  add_modules(modules_);
  std::vector<std::string> profiles;
  for (const Profile* profile : modules_.all<Profile>()) profiles.emplace_back(profile->name());
  declared_ = declare_settings(settings_, std::move(profiles));
  for (Module* module : modules_.all()) append(declared_, module->settings());
  fixed_count_ = declared_.size();
}

Profile& Configuration::profile() const {
  const std::vector<Profile*> profiles = modules_.all<Profile>();
  return **std::ranges::find(profiles, settings_.profile, &Profile::name);
}

std::vector<Module*> Configuration::active_modules() const {
  std::vector<Module*> active = modules_.all();
  for (const Profile* other : modules_.all<Profile>()) {
    if (other->name() != settings_.profile) std::erase(active, other);
  }
  return active;
}

config::Sections Configuration::sections() const {
  config::Sections all = sources::declare_sections();
  for (Module* module : modules_.all())
    std::ranges::move(module->sections(), std::back_inserter(all));
  for (config::Section& section : all) {
    if (is_demo_ && section.is_own_data)
      section.read = [](const config::Node& /*node*/) { return std::vector<config::Layer>(); };
  }
  return all;
}

void Configuration::declare_named(std::span<const config::Layer> layers) {
  declared_.resize(fixed_count_);
  config::Settings named = declare_named_sources(settings_.sources, layers);
  for (Module* module : modules_.all()) append(named, module->named_settings(layers));
  for (config::Setting& setting : named) {
    if (std::ranges::count(declared_, setting.name, &config::Setting::name) == 0)
      declared_.push_back(std::move(setting));
  }
}

void Configuration::resolve(const std::vector<config::Layer>& layers) {
  declare_named(layers);
  for (config::Setting& setting : declared_) {
    if (is_demo_ && setting.is_own_data) setting.type.assign = [](const auto& /*items*/) {};
  }
  resolution_ = file_.resolve(declared_, layers);
  const auto is_unset = [](const auto& entry) { return entry.second.empty(); };
  std::erase_if(settings_.sources.named_urls, is_unset);
  std::erase_if(settings_.sources.named_databases, is_unset);
}

void Configuration::load_defaults() {
  resolve({});
}

void Configuration::load(const config::Layer& flags, bool is_demo) {
  is_demo_ = is_demo;
  std::vector<config::Layer> layers = {flags, config::environment_layer(environ)};
  std::error_code ignored;
  if (fs::is_regular_file(".env", ignored))
    layers.push_back(config::dotenv_layer(fs::absolute(".env")));
  for (config::Layer& layer : layers) {
    for (const Module* module : modules_.all()) module->translate(layer);
  }

  file_ = config::File::find(layers);
  if (!file_.path().empty())
    std::ranges::move(file_.read(declared_, sections()), std::back_inserter(layers));
  resolve(layers);

  // The profile's defaults come first, since they may turn on a pack that has its own.
  std::vector<Module*> active = active_modules();
  std::ranges::stable_partition(active,
                                [own = &profile()](const Module* module) { return module == own; });
  for (Module* module : active) {
    for (config::Layer& layer : module->defaults(resolution_)) {
      default_origins_.push_back(layer.origin);
      layers.push_back(std::move(layer));
      resolve(layers);
    }
  }

  const toolkit::Resolved resolved{settings_, layers, resolution_.warnings};
  for (Module* module : modules_.all()) module->check_settings(resolved);
  profile().adjust(resolved);
  complete(settings_);
}

Configuration::Invocation Configuration::invocation() const {
  Invocation invocation;
  const bool needs_file = file_.has_more_than_settings();
  if (needs_file) {
    invocation.flags.push_back("--config=" + file_.path().string());
    for (const std::string& name : file_.variables()) invocation.variables[name] = kRedacted;
    invocation.variables.erase("HOME");  // Every host passes it on.
    invocation.lacks_secrets = !invocation.variables.empty();
  }
  for (std::size_t index = 0; index < declared_.size(); ++index) {
    const config::Setting& setting = declared_[index];
    const config::ResolvedSetting& resolved = resolution_.settings[index];
    if (contains(default_origins_, resolved.origin) ||
        (needs_file && resolved.origin == file_.path().string()) ||
        is_one_of(setting.name, {"config", "transport"}))
      continue;
    const bool is_secret =
        setting.type.show && (!setting.type.is_path || http::Address::is_one(resolved.value));
    if (is_secret || index >= fixed_count_) {
      invocation.variables[resolved.variable] = resolved.value;
      invocation.lacks_secrets = invocation.lacks_secrets || is_secret;
    } else if (setting.name == "data") {
      // As arguments, paths may hold colons.
      const std::vector<fs::path>& data = settings_.sources.data;
      invocation.flags.insert(invocation.flags.end(), data.begin(), data.end());
    } else {
      invocation.flags.push_back(setting.flag() + "=" + resolved.value);
    }
  }
  return invocation;
}

}  // namespace assay::app
