#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/guard/clickhouse/statement.h"

namespace assay::guard::clickhouse {

// A statement rewritten so that its EXPLAIN AST can be read without doubt.
//
// EXPLAIN AST quotes no name and leaves some out. So each name or string that could be misread
// becomes a numbered stand-in, and each common table expression follows a marker that names it.
// A witness is a stand-in that the tree must show, or the guard has not seen that part.
class Probe {
 public:
  // The tree hides what APPLY applies. Revealed, it is the argument of a function named kApplied.
  enum class Apply : std::uint8_t { kKeep, kReveal };
  static constexpr std::string_view kApplied = "assay__applied";

  Probe(const Statement& statement, Apply apply);

  const std::string& sql() const { return sql_; }
  const std::vector<std::string>& witnesses() const { return witnesses_; }
  // Text that is equal for two probes whose trees differ only in the values of whole numbers.
  std::string shape() const;

  // What a name or string in the tree stands for.
  std::string original(std::string_view printed) const;
  // The name of the common table expression that an alias marks, if it is a marker.
  std::optional<std::string> marked_name(std::string_view alias) const;

 private:
  void write(const Token& token);
  void reveal_apply(Cursor& cursor);
  std::string stand_in(std::string_view kind, std::string value);
  const std::string& witness(std::string value);

  std::string sql_;
  std::vector<std::string> originals_;
  std::vector<std::string> witnesses_;
  std::vector<int> open_applies_;  // The depth of each APPLY's bracket.
  int depth_ = 0;
};

}  // namespace assay::guard::clickhouse
