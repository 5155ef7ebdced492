#include "query/sql/text/sql_text.h"

#include "base/text.h"
#include "features/sql_metrics/placeholders.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/postgres/dialect.h"
#include "support/property.h"

namespace assay::sql_metrics {
namespace {

std::array<const engine::Dialect*, 2> dialects() {
  return {&engine::clickhouse::dialect(), &engine::postgres::dialect()};
}

TEST(SqlText, FindsTablesOnlyWhereTablesStand) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"SELECT a.b, c FROM x.y, z AS w WHERE d = 1 ORDER BY e, f", "x.y? z"},
      {"SELECT 1 FROM (a JOIN b k ON f(i, j) = 1), c LEFT JOIN d USING (e, f)", "a? b c? d?"},
      {"SELECT extract(year FROM day), i IS DISTINCT FROM j FROM a", "a?"},
      {"WITH w AS (SELECT 1 FROM a) SELECT (SELECT 2 FROM b), i FROM w, numbers(3) n", "a? b? w?"},
      {"SELECT 'FROM a' /* FROM b */ FROM \"c\".\"d\" -- FROM e", "c.d?"},
      {"SELECT t.from FROM a t GROUP BY i, j UNION ALL SELECT k, l FROM b", "a b?"},
      {"DESCRIBE a.b", "a.b"}};
  for (const engine::Dialect* dialect : dialects()) {
    for (const auto& [sql, expected] : cases) {
      std::vector<std::string> found;
      for (const sql::TableUse& use : sql::SqlText(sql, *dialect).table_uses())
        found.push_back(use.name.text() + (use.lacks_alias ? "?" : ""));
      EXPECT_EQ(join(found, " "), expected) << sql;
    }
  }
}

TEST(SqlText, ReadsBackAnyNameThatItQuotes) {
  test::check_property([] {
    const std::string name = test::any_text({"a", "B", "\"", "\\", "`", "'", " ", "--", "é"}, 1, 8);
    for (const engine::Dialect* dialect : dialects()) {
      const std::string sql = dialect->double_quote(name);
      const sql::SqlText text(sql, *dialect);
      RC_ASSERT(text.tokens().size() == 1U);
      RC_ASSERT(text.at(0).name == name);
    }
  });
}

TEST(Placeholders, AreFoundOutsideQuotesAndCommentsAlone) {
  const std::vector<std::string> placeholders = {"{p}", "{q!}", "{r:Date}", "{metric:m}",
                                                 "{metric:self.-7days}"};
  test::check_property([&] {
    std::string sql = "SELECT ";
    std::vector<std::string> expected;
    for (int count = test::any_between(0, 6); count > 0; --count) {
      const std::string placeholder = test::any_of(placeholders);
      const std::string place =
          test::any_of({"@", "@", "'@'", "'it''s @'", "\"@\"", "/* @ */", "-- @\n"});
      sql += replace_all(place, "@", placeholder) + test::any_of({" ", ",", "+"});
      if (place == "@") expected.push_back(placeholder);
    }
    for (const engine::Dialect* dialect : dialects()) {
      std::vector<std::string> found;
      for (const Placeholder& placeholder : read_template(sql, *dialect).placeholders)
        found.emplace_back(placeholder.text);
      RC_ASSERT(found == expected);
    }
  });
}

}  // namespace
}  // namespace assay::sql_metrics
