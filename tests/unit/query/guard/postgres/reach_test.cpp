#include "query/guard/postgres/references.h"

#include "base/text.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::guard::postgres {
namespace {

std::string tables_of(std::string_view sql) {
  std::set<std::string> names;
  for (const ReferencedObjects::Table& table : read_statement(sql).tables)
    names.insert(table.name.text());
  return join(std::vector(names.begin(), names.end()), " ");
}

// `query`, somewhere inside another.
std::string buried(std::string query) {
  for (int depth = test::any_between(0, 4); depth > 0; --depth) {
    query = replace_all(test::any_of({
                            "SELECT * FROM (@) AS x",
                            "SELECT (@)",
                            "SELECT 1 WHERE EXISTS (@)",
                            "SELECT 1 ORDER BY (@)",
                            "SELECT 1 LIMIT (@)",
                            "WITH w AS (@) SELECT 1",
                            "SELECT 1 UNION ALL (@)",
                            "SELECT sum(1) FILTER (WHERE 1 IN (@))",
                            "SELECT sum(1) OVER (PARTITION BY (@))",
                            "SELECT * FROM unnest(ARRAY(@))",
                            "VALUES ((@))",
                        }),
                        "@", query);
  }
  return query;
}

TEST(PostgresReach, ATableAndAFunctionAreSeenAtAnyDepth) {
  test::check_property([] {
    const std::string sql = buried("SELECT pg_read_file(name) FROM vault.secrets");
    RC_ASSERT(tables_of(sql) == "vault.secrets");
    RC_ASSERT(read_statement(sql).routines.contains({.name = "pg_read_file"}));
  });
}

TEST(PostgresReach, AWriteIsRefusedAtAnyDepth) {
  test::check_property([] {
    const std::string sql = buried(test::any_of(
        {"WITH d AS (DELETE FROM t RETURNING 1) SELECT 1", "SELECT 1 FROM t FOR UPDATE"}));
    EXPECT_ERROR(kNotReadOnly, "", read_statement(sql)) << sql;
  });
}

TEST(PostgresReach, TheDeepestTreeIsWalkedToItsEnd) {
  const auto chain = [](std::string_view link, int count) {
    std::string sql = "SELECT (TABLE innermost)";
    for (int made = 0; made < count; ++made) sql += link;
    return sql;
  };
  EXPECT_EQ(tables_of(chain(" + 1", 2030)), "innermost");
  EXPECT_EQ(tables_of(chain(" UNION SELECT 1", 4060)), "innermost");
  EXPECT_ERROR(kTooLarge, "4096 levels", read_statement(chain(" + 1", 2050)));
  EXPECT_ERROR(kTooLarge, "4096 levels", read_statement(chain(" UNION SELECT 1", 4100)));
}

TEST(PostgresReach, ACommonTableHidesATableOnlyWithinItsScope) {
  EXPECT_EQ(tables_of("WITH t AS (SELECT 1) SELECT * FROM t"), "");
  EXPECT_EQ(tables_of("WITH t AS (SELECT * FROM t) SELECT * FROM t"), "t");
  EXPECT_EQ(tables_of("WITH RECURSIVE t AS (SELECT 1 UNION SELECT * FROM t) TABLE t"), "");
  EXPECT_EQ(tables_of("SELECT (WITH t AS (SELECT 1) TABLE t) FROM t"), "t");
}

}  // namespace
}  // namespace assay::guard::postgres
