#pragma once

#include <string>

#include "base/config/section.h"
#include "base/config/setting.h"

// What is generated from the declarations of the settings.
namespace assay::config {

// The page of the manual that lists `settings`, in Markdown.
std::string settings_page(const Settings& settings);

// Stands for any name in a family of settings, such as url_<name>.
inline constexpr std::string_view kAnyName = "any_name";

// The JSON Schema of the YAML file.
json::Object file_schema(const Settings& settings, const Sections& sections);
// The JSON Schema of a file that holds what the section does, and expands no variables.
json::Object own_file_schema(const Section& section);

}  // namespace assay::config
