#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "query/policy/access.h"

namespace assay::policy {

// How a policy bore on one admitted statement.
struct Applied {
  std::shared_ptr<const Access> access;
  std::map<sql::TableName, TableView> views;  // Of each table that it reads and a rule matches.
  // What runs in place of the statement, or empty if no table was replaced. It may hold the key of
  // the hashes, so only the engine may see it.
  std::string sql;
  std::set<sql::TableName> lookups;  // The further tables that its row conditions read.
  std::map<sql::TableName, std::set<std::string>> effects;  // As Enforcer::effects() gives them.
};

}  // namespace assay::policy
