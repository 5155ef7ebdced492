#include "base/text.h"
#include "query/guard/clickhouse/clickhouse_guard.h"
#include "support/embedded.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::guard::clickhouse {
namespace {

class ShopGuard : public testing::Test {
 protected:
  ShopGuard() {
    for (const char* file : {"data/shop/t.csv", "data/shop/u.csv", "data/vault/secrets.csv"})
      folder.write(file, "id\n1\n");
  }

  Admission admit(const std::string& sql) {
    return guard->admit(sql, "shop", CallContext().with_timeout(60));
  }

  std::string tables(const std::string& sql) {
    std::vector<std::string> names;
    for (const sql::TableName& table : admit(sql).tables) names.push_back(table.text());
    return join(names, " ");
  }

  std::string verdict(const std::string& sql) {
    try {
      admit(sql);
      return "admitted";
    } catch (const Error& error) {
      return std::string(code_name(error.code()));
    }
  }

  test::TemporaryFolder folder;
  std::unique_ptr<engine::Engine> engine = test::make_engine(folder, {{"shop"}});
  std::unique_ptr<Guard> guard = make_guard(*engine, {{"shop"}});
};

TEST_F(ShopGuard, NamesTheTablesThatAStatementReads) {
  EXPECT_EQ(tables("SELECT * FROM t JOIN shop.u USING (id)"), "shop.t shop.u");
  EXPECT_EQ(tables("SELECT 1 IN u"), "shop.u");
  EXPECT_EQ(tables("WITH u AS (SELECT * FROM t) SELECT * FROM u"), "shop.t");
  EXPECT_EQ(tables("SELECT * FROM (WITH u AS (SELECT 1) SELECT * FROM u) AS a, u"), "shop.u");
  EXPECT_EQ(tables("SELECT 'FROM u' FROM `odd name (children 1)`"), "shop.odd name (children 1)");
}

TEST_F(ShopGuard, ACachedTreeNeverStandsForOtherNames) {
  EXPECT_EQ(tables("SELECT 1 FROM `a b`"), "shop.a b");
  EXPECT_EQ(tables("SELECT 2 FROM `c d`"), "shop.c d");
  EXPECT_EQ(tables("SELECT joinGet('shop.t', 'id', 1)"), "shop.t");
  EXPECT_EQ(verdict("SELECT joinGet('vault.secrets', 'id', 1)"), "NOT_ALLOWED");
  EXPECT_EQ(admit("SELECT 7 FROM `c d`; -- done").sql, "SELECT 7 FROM `c d`");
}

TEST_F(ShopGuard, RefusesDepthWithoutExhaustingTheStack) {
  const auto nested = [](int depth) {
    return "SELECT " + std::string(depth, '(') + "1" + std::string(depth, ')');
  };
  EXPECT_EQ(verdict(nested(kMaxNesting)), "admitted");
  EXPECT_EQ(verdict(nested(kMaxNesting + 1)), "TOO_LARGE");
  std::string chain = "SELECT 1";
  while (chain.size() < kMaxSqlBytes - 2) chain += "+1";
  EXPECT_EQ(verdict(chain), "TOO_LARGE");
}

// However deep in a query an expression stands, only the expression decides.
TEST_F(ShopGuard, JudgesAnExpressionTheSameEverywhere) {
  const std::vector<std::string> places = {
      "(SELECT @)",
      "(SELECT 1 FROM t WHERE @)",
      "(SELECT 1 FROM t AS a JOIN u AS b ON @)",
      "(SELECT 1 FROM t GROUP BY id HAVING @)",
      "(SELECT 1 ORDER BY @ LIMIT 1)",
      "(WITH @ AS w SELECT w)",
      "(WITH c AS (SELECT @) SELECT * FROM c)",
      "(SELECT 1 UNION ALL SELECT @)",
      "(SELECT 1 FROM t ARRAY JOIN [@] AS e)",
      "(SELECT * FROM view(SELECT @))",
      "(SELECT * FROM numbers(@))",
      "(SELECT * REPLACE (@ AS id) FROM t)",
      "(SELECT 1 FROM t QUALIFY @)",
      "(SELECT 1 FROM t LIMIT 1 BY @)",
      "(SELECT 1 FROM t GROUP BY GROUPING SETS ((@), ()))",
      "sum(1) OVER (PARTITION BY @)",
      "(SELECT count() OVER w FROM t WINDOW w AS (ORDER BY @))",
      "(SELECT id FROM t ORDER BY id WITH FILL TO @)",
      "count() FILTER (WHERE @)",
      "arrayMap(x -> @, [1])",
      "CASE WHEN @ THEN 1 END",
      "CAST(@ AS String)",
      "quantile(@)(1)"};
  test::check_property(
      [&] {
        std::string sql = "SELECT @";
        for (int depth = test::any_between(1, 4); depth > 0; --depth)
          sql = replace_all(sql, "@", test::any_of(places));
        const std::string harmless = test::any_of(
            {"length('file(x) vault.secrets')", "(1 IN u)", "lower(url)", "\"drop table\""});
        const std::string harmful =
            test::any_of({"file('x')", "(1 IN vault.secrets)", "(SELECT 1 FROM vault.secrets)",
                          "(SELECT 1 FROM file('x'))", "(SELECT 1 SETTINGS readonly = 0)"});
        RC_LOG() << sql << " with " << harmless << " or " << harmful;
        RC_ASSERT(verdict(replace_all(sql, "@", harmless)) == "admitted");
        RC_ASSERT(verdict(replace_all(sql, "@", harmful)) == "NOT_ALLOWED");
      },
      400);
}

TEST_F(ShopGuard, GivesAVerdictOnAnyText) {
  test::check_property(
      [&] {
        const std::string sql =
            test::any_of({"SELECT ", "WITH ", "SHOW ", "EXPLAIN ", "DESC ", "EXISTS ", ""}) +
            test::any_text({"(",
                            ")",
                            "{",
                            "}",
                            "[",
                            "]",
                            ":",
                            ",",
                            ".",
                            "*",
                            "'",
                            "`",
                            ";",
                            " t ",
                            " 1 ",
                            " AS ",
                            " APPLY ",
                            " IN ",
                            " FROM ",
                            " SELECT ",
                            " TABLES ",
                            " WITH ",
                            "''",
                            " joinGet",
                            " values",
                            " JOIN numbers",
                            "(SELECT count() FROM t WHERE "},
                           0, 9);
        RC_LOG() << sql;
        RC_ASSERT(
            is_one_of(verdict(sql), {"admitted", "INVALID_SQL", "NOT_ALLOWED", "NOT_READ_ONLY"}));
      },
      600);
}

}  // namespace
}  // namespace assay::guard::clickhouse
