#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace assay::config {

// Turns a setting's text into its typed target. `assign` throws INVALID_ARGUMENT with a message
// that completes "<setting> must be ...".
struct Type {
  std::string description;  // For the reference, such as "whole number, 1 to 100".
  std::function<void(const std::vector<std::string>& items)> assign;
  char separator = '\0';  // Splits one text into items, for a list.
  bool is_path = false;   // A relative path in a file starts at that file's folder.
  // For a value that holds a secret: what may be shown of it. Such a value keeps its spaces.
  std::function<std::string(const std::string&)> show;
  json::Object schema;  // The JSON Schema of its value in YAML, unless that is text or a list.
};

Type whole_number(std::int64_t& target, std::int64_t least, std::int64_t most);
Type number(double& target, double least, double most);
Type choice(std::string& target, std::vector<std::string> choices);
Type names(std::vector<std::string>& target);
Type text(std::string& target);
Type secret(std::string& target);
// An http or https URL, of which only the host and the path are ever shown.
Type secret_url(std::string& target);
Type truth(bool& target);
// True only for "true": anything else leaves a protection on.
Type opt_in(bool& target);
Type path(fs::path& target);
Type existing_paths(std::vector<fs::path>& target);

// Everything about one setting. Its variable, flag and YAML key all derive from `name`.
struct Setting {
  std::string name;                  // Such as "max_rows".
  std::vector<std::string> aliases;  // Further variables.
  Type type;
  std::string fallback;  // The default, as a user would write it. Empty leaves the target alone.
  std::string help;
  bool is_advanced = false;  // `assay doctor` shows an advanced setting only when it is set.
  bool is_own_data = false;  // It names the user's data or state, which `assay demo` leaves alone.

  std::string variable() const;  // ASSAY_MAX_ROWS
  std::string flag() const;      // --max-rows
};

using Settings = std::vector<Setting>;

void append(Settings& settings, Settings more);
Settings as_advanced(Settings settings);

}  // namespace assay::config
