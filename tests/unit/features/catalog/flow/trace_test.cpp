#include "features/catalog/flow/trace.h"

#include "base/text.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::catalog::flow {
namespace {

// s.a(id, x) and s.b(id, y) are known; the columns of any other table are not.
Relation traced(std::string_view sql, Syntax syntax = Syntax::kStandard) {
  return trace(sql, syntax, [](const sql::TableName& table) {
    if (table.table == "a") return KnownColumns{{"id", "x"}, true};
    return table.table == "b" ? KnownColumns{{"id", "y"}, true} : KnownColumns();
  });
}

std::string origins(std::string_view sql, Syntax syntax = Syntax::kStandard) {
  std::vector<std::string> names;
  const Origins found = traced(sql, syntax).origins_of("v").value();
  for (const Origin& origin : found)
    names.push_back(origin.table.table + "." + origin.column + (origin.is_certain ? "" : "?"));
  return join(names, " ");
}

TEST(Flow, FollowsTheColumnV) {
  for (const auto& [sql, expected] : std::to_array<std::pair<const char*, const char*>>({
           {"SELECT x + y v FROM s.a JOIN s.b ON a.id = b.id WHERE id > 1", "a.x b.y"},
           {"SELECT id AS v FROM s.a FULL JOIN s.b USING (id)", "a.id b.id"},
           {"SELECT count(*) AS v FROM s.a GROUP BY x", ""},
           {"SELECT x AS v FROM s.a UNION ALL SELECT y FROM s.b EXCEPT SELECT id FROM s.a",
            "a.x b.y"},
           {"WITH a(v, w) AS (SELECT * FROM s.b) SELECT * FROM a", "b.id"},
           {"WITH RECURSIVE r AS (SELECT x AS v FROM s.a UNION ALL SELECT v + y FROM r, s.b) "
            "SELECT v FROM r",
            "a.x b.y"},
           {"SELECT (SELECT max(y + a.x) FROM s.b WHERE b.id = a.id) AS v FROM s.a", "a.x b.y"},
           {"SELECT sum(x) OVER w AS v FROM s.a WINDOW w AS (ORDER BY id ROWS BETWEEN UNBOUNDED "
            "PRECEDING AND CURRENT ROW)",
            "a.id a.x"},
           {"SELECT x * 2 AS twice, twice + 1 AS v FROM s.a", "a.x"},
           {"WITH x + 1 AS next SELECT next AS v FROM s.a", "a.x"},
           {"SELECT * EXCEPT (w) REPLACE (w AS v) FROM `p.s.c`", "c.w"},
           {"SELECT CASE WHEN p IS NOT NULL THEN CAST(q AS double precision) ELSE r::numeric(9, 2) "
            "END v FROM c",
            "c.p c.q c.r"},
           {"SELECT extract(year FROM day) + INTERVAL 1 DAY + DATE '2020-01-01' + dateadd(week, 1, "
            "t) AS v FROM c",
            "c.day c.t"},
           {"SELECT arrayMap(e -> e + p, list) AS v FROM c", "c.list c.p"},
           {"SELECT doc -> 'k' ->> 'l' AS v FROM c", "c.doc"},
           {"SELECT item.1 AS v FROM c FINAL LEFT ARRAY JOIN list AS item", "c.list"},
           {"SELECT u.e AS v FROM c, LATERAL unnest(c.list) AS u(e)", "c.list"},
           {"SELECT v FROM c JOIN d ON c.id = d.id", "c.v? d.v?"},
           {"SELECT * FROM c UNION ALL SELECT * FROM d", "c.v d.v"},
           {"WITH __dbt__cte__e AS (SELECT x AS v FROM s.a) SELECT __dbt__cte__e.v FROM "
            "__dbt__cte__e",
            "e.v"},
       })) {
    EXPECT_EQ(origins(sql), expected) << sql;
  }
}

TEST(Flow, LosesNoOperand) {
  using enum Syntax;
  for (const auto& [syntax, expression, expected] :
       std::to_array<std::tuple<Syntax, const char*, const char*>>({
           {kClickHouse, "addDays(day, 7)", "c.day"},
           {kBigQuery, "date_trunc(day, month)", "c.day"},
           {kBigQuery, "date_add(day, INTERVAL 1 day)", "c.day"},
           {kSnowflake, "datediff(day, day, t)", "c.day c.t"},
           {kSnowflake, "doc:field::int", "c.doc"},
           {kClickHouse, "p * 2 AS q, q + 1", "c.p"},
           {kClickHouse, "p > 0 ? q : to", "c.p c.q c.to"},
           {kStandard, "{'k': p, 'j': q[r:s]}", "c.p c.q c.r c.s"},
           {kStandard, "t AT TIME ZONE z", "c.t c.z"},
           {kStandard, "p // q # r -> s\n", "c.p c.q c.r c.s"},
           {kStandard, "p -> q", "c.p c.q"},
           {kStandard, R"(replace(p, '\', E'\'') || q)", "c.p c.q"},
           {kStandard, "EXISTS (SELECT * FROM s.a)", ""},
       })) {
    EXPECT_EQ(origins(std::string("SELECT ") + expression + " AS v FROM c", syntax), expected)
        << expression;
  }
  EXPECT_EQ(origins("SELECT id * 2 AS x, x + 1 AS v FROM s.a", kClickHouse), "a.id");
  EXPECT_EQ(origins("SELECT id * 2 AS x, x + 1 AS v FROM s.a"), "a.x");
  EXPECT_EQ(origins("SELECT id AS \"V\", x AS v FROM s.a"), "a.x");
}

TEST(Flow, GivesUpRatherThanGuess) {
  for (const char* sql :
       {"def model(dbt): pass", "SELECT cityHash64(*) FROM s.a", "SELECT (x FOO id) FROM s.a",
        "SELECT COLUMNS('x') FROM s.a", "SELECT nope FROM s.a", "SELECT (1", "SELECT 'open quote",
        "SELECT p, q FROM c UNION ALL SELECT x, id, * FROM s.a",
        "SELECT * FROM c PIVOT (sum(p) FOR q IN (1))"})
    EXPECT_ERROR(kInvalidSql, "its SQL", traced(sql)) << sql;
  EXPECT_ERROR(kInvalidSql, "too deeply", traced("SELECT " + std::string(5000, '(')));
}

TEST(Flow, WrappingAQueryKeepsItsOrigins) {
  test::check_property([] {
    std::string sql = "SELECT x AS v FROM s.a";
    for (int depth = test::any_between(1, 5); depth > 0; --depth) {
      sql = replace_all(
          test::any_of({"SELECT * FROM (@) AS q", "WITH q AS (@) SELECT q.* FROM q",
                        "SELECT abs(V) AS v FROM (@) q JOIN s.b ON y = v", "(@) UNION ALL SELECT 1",
                        "SELECT (@) AS v", "SELECT DISTINCT v FROM s.b, (@) q ORDER BY y"}),
          "@", sql);
    }
    RC_ASSERT(origins(sql) == "a.x");
    RC_ASSERT(tables_in(sql, Syntax::kStandard).contains({"s", "a"}));
  });
}

TEST(Flow, AnyTokensAreTracedOrRefused) {
  test::check_property(
      [] {
        const std::string sql =
            "SELECT " + test::any_text({"SELECT ", "WITH ", "FROM ", "AS ", "JOIN ", "UNION ",
                                        "USING ", "OVER ", "REPLACE ", "ARRAY ", "(", ")", ",", ".",
                                        "*", "->", "a ", "v ", "`` "},
                                       0, 14);
        tables_in(sql, Syntax::kStandard);
        try {
          traced(sql);
        } catch (const Error& error) {
          RC_ASSERT(error.code() == ErrorCode::kInvalidSql);
        }
      },
      3000);
}

}  // namespace
}  // namespace assay::catalog::flow
