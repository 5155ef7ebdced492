#pragma once

#include <span>
#include <string_view>

#include "features/catalog/finder/finder.h"
#include "features/snapshots/definitions.h"
#include "server/mcp/tool.h"

// Parts of the replies about stored definitions: of cubes, metrics and alert rules.
namespace assay::snapshots {

// Adds the fields category and subcategory.
void add_category(json::Object& entry, const Category& category);
// Whether `wanted` is the category, in any letter case, or is empty.
bool is_in(const Category& category, std::string_view wanted);

// The first 50 versions of `history`, each with its time and author.
json::Array version_entries(std::span<const Version> history);

// `reply` without the names of private tables.
json::Object redact_private_names(json::Object reply, const catalog::Finder& finder,
                                  const mcp::Call& call);

}  // namespace assay::snapshots
