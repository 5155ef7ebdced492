#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// A policy as its file states it.
namespace assay::policy {

// What is done to a column. Each hides more than those before it.
enum class Treatment : std::uint8_t { kHash, kMask, kDeny };

struct Rule {
  std::string name;   // For receipts and refusals: the one it was given, or its place in the file.
  std::string place;  // Such as "policy.yaml:7".
  std::vector<std::string> to;
  std::string source;  // Empty for every source.
  // "table" in any database, or "database.table". A * stands for any text. Letter case is ignored.
  std::string table;
  std::string function;  // In place of `table`: one that may be called, whatever it reads.
  std::map<std::string, Treatment> columns;  // By name, in lower case.
  std::string rows;                          // A condition, whose placeholders are attributes.
  bool denies = false;
  // Whether a table may lack the columns. A rule from a dbt manifest sets it.
  bool may_lack_columns = false;
};

struct Limits {
  std::optional<double> max_scan_gb;
  std::optional<double> daily_scan_gb;
  std::optional<std::int64_t> min_group_size;

  bool withholds_groups() const { return min_group_size > 1; }
};

struct LimitRule {
  std::string name;
  std::string place;
  std::vector<std::string> to;
  std::string source;  // Empty for every source.
  Limits limits;
};

struct Policy {
  std::map<std::string, std::vector<std::string>> groups;  // The members of each.
  std::vector<Rule> rules;
  std::vector<LimitRule> limits;
};

}  // namespace assay::policy
