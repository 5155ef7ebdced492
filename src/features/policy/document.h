#pragma once

#include <map>
#include <string>
#include <vector>

#include "query/policy/policy.h"

namespace assay::policy {

// All that a policy's file says. Each name of a role, a group or a caller is in lower case.
struct Document {
  using Attributes = std::map<std::string, std::vector<std::string>>;

  Policy policy;
  std::map<std::string, Attributes> attributes;  // By the role, group or caller that has them.
  std::map<std::string, std::string> claims;     // The claim that gives an attribute of that name.
  // The attributes that are in use, and whether each is taken as a list.
  std::map<std::string, bool> is_list;
  // Those among them that a Cube project reads, each as text, number, boolean or list.
  std::map<std::string, std::string> context_types;
};

}  // namespace assay::policy
