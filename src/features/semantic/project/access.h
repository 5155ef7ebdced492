#pragma once

#include "features/semantic/project/caller_view.h"

// What the access policies of a model that was loaded for one caller mean for their queries.
namespace assay::semantic::project {

// Makes the members that no policy grants, and those that are made of them, not public.
void hide_denied(Model& model, const CallerView& view);

// The filters that the policies add to a query that names `members` and joins `cubes`. Throws
// NOT_ALLOWED.
json::Array row_filters(const Model& model, std::span<const std::string> members,
                        std::span<const std::string> cubes);

}  // namespace assay::semantic::project
