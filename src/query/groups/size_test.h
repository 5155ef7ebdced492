#pragma once

#include <optional>
#include <set>

#include "query/groups/limit.h"
#include "query/sql/text/sql_text.h"

namespace assay::groups {

// Some tokens of a text. `end` is the one after the last.
struct Range {
  std::size_t first = 0;
  std::size_t end = 0;

  bool empty() const { return first >= end; }
};

// The position of the bracket that closes the one at `open`.
std::size_t closing(const sql::SqlText& text, std::size_t open);
// The parts of `list` between its own commas.
std::vector<Range> items_of(const sql::SqlText& text, Range list);

// Builds the condition that a group is large enough: it has that many rows, and each of its
// aggregates takes a value from that many or from none. Whatever could show single rows is refused.
class SizeTest {
 public:
  explicit SizeTest(Limit limit) : limit_(limit) {}

  // Reads expressions that are computed for each group. Throws NOT_ALLOWED.
  void read(const sql::SqlText& text, Range range);
  // Adds an aggregate that counts the rows behind a figure.
  void add_count(std::string count) { counts_.insert(std::move(count)); }
  // From now on, a column with one of these names is written after `table`. ClickHouse would
  // otherwise read it as the alias of that name.
  void qualify(std::set<std::string> aliases, std::string table);

  bool has_aggregates() const { return has_aggregates_; }
  // The names inside the aggregates.
  const std::set<std::string>& columns() const { return columns_; }
  std::string sql() const;

 private:
  struct Aggregate {
    std::string name;  // In lower case, without ClickHouse's suffixes.
    std::vector<Range> arguments;
    Range condition;
    std::size_t end = 0;
  };

  static std::optional<Aggregate> aggregate_at(const sql::SqlText& text, std::size_t position);
  void check_token(const sql::SqlText& text, std::size_t position) const;
  void check_callers(const sql::SqlText& text, const Aggregate& aggregate) const;
  void add(const sql::SqlText& text, const Aggregate& aggregate);
  std::string copy(const sql::SqlText& text, Range range);

  Limit limit_;
  std::set<std::string> aliases_;
  std::string table_;
  std::set<std::string> counts_;
  std::set<std::string> columns_;
  bool has_aggregates_ = false;
};

}  // namespace assay::groups
