// A line of SQL, then the lines that ClickHouse's EXPLAIN AST might give for it.
#include "fuzz.h"
#include "query/guard/clickhouse/references.h"
#include "query/guard/postgres/references.h"

namespace assay::fuzz {

void check(std::string_view input) {
  const std::string_view sql = take_line(input);
  // Arguments come as JSON, which holds only UTF-8.
  if (!is_utf8(sql)) return;
  may_refuse([&] {
    for (const auto& table : guard::postgres::read_statement(sql).tables)
      require(table.offset < sql.size(), "A table is named within the text.");
  });
  may_refuse([&] {
    namespace clickhouse = guard::clickhouse;
    const clickhouse::Statement statement = clickhouse::read_statement(sql);
    std::vector<std::vector<std::string>> rows;
    while (!input.empty()) rows.push_back({std::string(take_line(input))});
    const clickhouse::Node root = clickhouse::read_tree(rows);
    clickhouse::ReferencedObjects reach;
    if (statement.kind == guard::StatementKind::kShow) {
      read_show(statement, root, reach);
    } else {
      walk_query(root, {statement, clickhouse::Probe::Apply::kKeep}, {}, reach);
    }
  });
}

}  // namespace assay::fuzz
