#pragma once

#include "features/alerts/rule.h"
#include "platform/watched_files/load_pass.h"

namespace assay::alerts {

// The rules in these YAML files, and in those of these folders, by name. A rule that asks for a
// webhook and names none gets `default_webhook`. Throws INVALID_ARGUMENT naming the file and line.
std::vector<Rule> read_rules(watched_files::LoadPass& pass, std::span<const fs::path> paths,
                             const std::string& default_webhook);

}  // namespace assay::alerts
