#pragma once

#include <set>

#include "features/semantic/model.h"

namespace assay::semantic {

// Whom a Cube project is loaded for.
struct Identity {
  // Equal for those to whom the project is the same.
  std::string key() const;

  json::Object context;  // Cube's security context.
  std::set<std::string> groups;
  std::set<std::string> roles;
  // Whether cube.js gave them. assay's own are in lower case, and match in any.
  bool has_own_groups = false;
  bool has_own_roles = false;
  // For checks of the model: nothing is hidden, and a missing value is NULL. No query runs on it.
  bool is_outline = false;
};

// One item of an access_policy that applies to the caller.
struct Grant {
  bool covers(const std::string& member) const;
  bool is_whole() const { return includes.contains("*") && excludes.empty() && filters.empty(); }

  std::set<std::string> includes = {"*"};
  std::set<std::string> excludes;
  json::Array filters;  // As a query's, and all hold. They name members without their cube.
};

struct AccessPolicy {
  std::vector<Grant> grants;
  std::string fault;  // Why it cannot be applied.
};

// What a model that was loaded for one caller lets them have.
struct CallerView {
  bool is_outline = false;
  // Of the caller's values that definitions were made from. Empty if none was.
  std::string digest;
  std::map<std::string, AccessPolicy, std::less<>> policies;  // By cube or view.
  std::vector<std::string> lacks;  // Why policies that are for the caller grant them nothing.
};

}  // namespace assay::semantic
