#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/config/file.h"
#include "toolkit/profile.h"

namespace assay::app {

// The modules, with their settings and the shared ones. Until load(), each has only been declared.
class Configuration {
 public:
  Configuration();
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  // Takes the values from `flags`, the environment, ./.env and the YAML file, in that order of
  // precedence. For the demo, the user's own data stays unset. Throws INVALID_ARGUMENT.
  void load(const config::Layer& flags, bool is_demo = false);
  // Declares the settings whose names only `layers` can tell.
  void declare_named(std::span<const config::Layer> layers);
  // Gives each setting its default, so that the result is the same on every machine.
  void load_defaults();

  const toolkit::Settings& settings() const { return settings_; }
  const toolkit::Modules& modules() const { return modules_; }
  toolkit::Profile& profile() const;
  // Every module but the profiles that are not in use.
  std::vector<toolkit::Module*> active_modules() const;

  // After load(), declared()[i] is the setting whose value is resolution().settings[i].
  const config::Settings& declared() const { return declared_; }
  config::Sections sections() const;
  const config::Resolution& resolution() const { return resolution_; }

  // What gives another assay process the same settings, wherever it starts.
  struct Invocation {
    std::vector<std::string> flags;
    // Settings that have no flag, or that hold a secret, which is left out.
    std::map<std::string, std::string> variables;
    bool lacks_secrets = false;
  };
  Invocation invocation() const;

 private:
  void resolve(const std::vector<config::Layer>& layers);

  toolkit::Settings settings_;
  toolkit::Modules modules_;
  config::Settings declared_;
  std::size_t fixed_count_ = 0;  // How many of `declared_` have names that no layer decides.
  bool is_demo_ = false;
  config::File file_;
  config::Resolution resolution_;
  std::vector<std::string> default_origins_ = {"default"};
};

}  // namespace assay::app
