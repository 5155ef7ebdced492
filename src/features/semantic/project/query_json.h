#pragma once

#include "features/semantic/cube/binding.h"

// A query as queryRewrite sees it, whichever tool it came from.
namespace assay::semantic::project {

// In Cube's normal form, with each member under its full name.
json::Object cube_query_of(const Query& query, const cube::Binding& binding);

// The members that such a query names. With `only_outputs`, those that it shows.
std::vector<std::string> members_of(const json::Object& query, bool only_outputs = false);

// `query`, changed wherever `rewritten` differs from `asked`, which is its cube_query_of(). So what
// Cube's form cannot say is not lost.
Query with_changes(Query query, const json::Object& asked, json::Object rewritten, Faults& faults);

// Adds filters that keep rows from the caller.
void impose(const json::Value& filters, Query& query, Faults& faults, bool is_in_utc = false);

}  // namespace assay::semantic::project
