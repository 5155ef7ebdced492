#pragma once

#include <span>
#include <string>

#include "features/policy/document.h"
#include "query/sql/dialect.h"

namespace YAML {  // NOLINT(readability-identifier-naming): yaml-cpp's.
class Node;
}  // namespace YAML

namespace assay::policy {

struct KnownSource {
  std::string name;
  const sql::Dialect* dialect = nullptr;
  bool is_listed = true;
};

// Both throw INVALID_ARGUMENT, which names `file` and the line.
Document read_policy(const YAML::Node& root, const std::string& file,
                     std::span<const KnownSource> sources);
// For a file that holds nothing but the policy.
Document read_policy_file(const std::string& text, const std::string& file,
                          std::span<const KnownSource> sources);

}  // namespace assay::policy
