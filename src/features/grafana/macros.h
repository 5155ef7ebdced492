#pragma once

#include "features/grafana/intent.h"
#include "features/grafana/plugin.h"

namespace assay::grafana {

// A panel's SQL with the variables' values in it, as Grafana's page sends it: first with their
// defaults, and then with every other choice. Throws INVALID_ARGUMENT for too many of those.
std::vector<std::string> fillings_of(const std::string& sql, std::span<const Variable> variables);
// `sql` with each macro replaced by SQL of the kind that the plugin would write, for the guard to
// judge. Throws INVALID_ARGUMENT for any other macro or variable.
std::string without_macros(std::string_view sql, const Plugin& plugin);

}  // namespace assay::grafana
