#pragma once

#include <set>
#include <string>
#include <vector>

#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {

// The row policies that filter one PostgreSQL table for one reader.
struct TablePolicies {
  std::string table_oid;
  std::vector<std::string> policy_oids;
  bool is_read_by_caller = true;  // False under a view that reads it as the view's owner.
};

// The effects of those policies, if they read other tables or call users' functions.
std::set<std::string> postgres_effects(const Inspection& inspection, const TablePolicies& policies);

}  // namespace assay::warehouse
