#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/sql/clickhouse_syntax.h"
#include "query/sql/names.h"

namespace assay::engine::exact {

// Writes a statement out, and lets a subclass replace each table that the statement reads.
class TableWriter {
 public:
  using Syntax = sql::clickhouse::Syntax;

  // Unqualified names are in `database`.
  explicit TableWriter(std::string database) : database_(std::move(database)) {}
  virtual ~TableWriter() = default;

  virtual std::string write(const Syntax& node);

 protected:
  // A table in FROM, or a name after IN. Neither is one of the statement's common tables.
  struct Read {
    sql::TableName name;
    const Syntax& source;           // The name, or a call such as merge(...).
    const Syntax* table = nullptr;  // With its alias and clauses. Null after IN.
    const Syntax* select = nullptr;

    bool is_call() const { return source.kind != Syntax::Kind::kName; }
    // The SQL that reads the rows of `query` in this place, under the same alias.
    std::string replaced_by(std::string_view query) const;
  };

  // The SQL for the whole of `read`, or nothing to leave it.
  virtual std::optional<std::string> replace(const Read& read) = 0;

  std::string write_children(const Syntax& node);

 private:
  std::optional<std::string> visit(const Syntax& source, const Syntax* table);

  std::string database_;
  std::vector<std::string> common_tables_;
  const Syntax* select_ = nullptr;
};

}  // namespace assay::engine::exact
