#pragma once

#include <map>
#include <set>
#include <span>

#include "base/config/node.h"
#include "base/config/resolve.h"
#include "base/config/section.h"

namespace assay::config {

// The YAML file of settings. Each fault in it is INVALID_ARGUMENT, names its line, and quotes no
// variable's value.
class File {
 public:
  File() = default;  // No file.
  File(const fs::path& path, const Lookup& lookup);
  // The file that `layers` give for the setting `config`, or else ./assay.yaml, or else none. Its
  // variables are the process's, and then those of `layers`.
  static File find(std::span<const Layer> layers);

  const fs::path& path() const { return root_.file; }
  // The variables that it names and that are set.
  std::set<std::string> variables() const;
  // Whether read() found something that no setting stands for.
  bool has_more_than_settings() const { return has_more_than_settings_; }

  // Gives each section its value, and returns the file's settings. `settings` may lack those whose
  // names only the layers can tell.
  std::vector<Layer> read(const Settings& settings, const Sections& sections);

  // As config::resolve(), for layers that include those of read(). A variable that the file names
  // need not be a setting, whatever it is called. A secret one may be only where it is never shown.
  Resolution resolve(const Settings& settings, std::vector<Layer> layers) const;

 private:
  std::vector<Layer> read_section(const Section& section, Node& node);
  void check_plain_keys(const Settings& settings) const;

  Node root_;
  std::vector<std::string> section_names_;
  std::set<std::string> read_sections_;
  std::map<std::string, Node> values_;  // By the setting that each gives.
  bool has_more_than_settings_ = false;
};

}  // namespace assay::config
