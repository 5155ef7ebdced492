#pragma once

#include <set>

#include "platform/watched_files/load_pass.h"

// Python is never run. Its text is searched, so that what depends on it can be refused by name.
namespace assay::semantic::project {

// The words outside comments in a file, and in the files beside it that it imports.
std::set<std::string> python_words(watched_files::LoadPass& pass, const fs::path& file,
                                   std::string_view text);

// The names of the functions, filters and variables that a globals.py gives to templates.
std::vector<std::string> template_names(std::string_view text);

}  // namespace assay::semantic::project
