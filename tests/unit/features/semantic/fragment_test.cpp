#include "features/semantic/fragment.h"

#include "base/text.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::semantic {
namespace {

std::string columns_of(std::string_view sql) {
  std::vector<std::string> names;
  for (const Piece& piece : Fragment::scan(sql, Fragment::Braces::kSingle).pieces) {
    if (piece.is_column) names.push_back(piece.text);
  }
  return join(names, " ");
}

TEST(Fragment, ColumnsAreToldFromKeywordsTypesAndUnits) {
  EXPECT_EQ(columns_of("CASE WHEN a IS NOT NULL AND b LIKE 'c' THEN d::numeric ELSE -\"E\" END"),
            "a b d \"E\"");
  EXPECT_EQ(columns_of("EXTRACT(year FROM a AT TIME ZONE 'UTC') + dateDiff(day, b, current_date)"),
            "a b");
  EXPECT_EQ(columns_of("CAST(a AS double precision) > b + INTERVAL 3 DAY OR c < DATE '2024-01-01'"),
            "a b c");
  EXPECT_EQ(columns_of("percentile_cont(0.5) WITHIN GROUP (ORDER BY a DESC) FILTER (WHERE b)"),
            "a b");
  EXPECT_EQ(columns_of("{CUBE}.a + t.b + {c} /* d */ -- e"), "");
  EXPECT_EQ(columns_of("arrayMap((x, y) -> x + y + a, b, c ->> 'd')"), "a b c");
  EXPECT_EQ(columns_of("a IN (SELECT max(b) FROM c) OR d"), "a d");
}

TEST(Fragment, AWindowOverMetricsIsNoAggregateOfItsOwn) {
  EXPECT_TRUE(Fragment::scan("1 + COUNT(*)").has_aggregate);
  EXPECT_FALSE(Fragment::scan("a / sum(a) OVER ()").has_aggregate);
}

TEST(Fragment, NothingReachesOutsideItsPlace) {
  EXPECT_ERROR(kInvalidArgument, "closes a bracket", Fragment::scan("a) OR (b"));
  EXPECT_ERROR(kInvalidArgument, "bracket open", Fragment::scan("f(a -- )"));
  EXPECT_ERROR(kInvalidArgument, "quote open", Fragment::scan("a = 'b"));
  EXPECT_ERROR(kInvalidArgument, "semicolon", Fragment::scan("a; b"));
  EXPECT_ERROR(kInvalidArgument, "closing */", Fragment::scan("a /* b"));
}

TEST(Fragment, ItsPiecesSpellTheSameSql) {
  test::check_property([] {
    std::vector<std::string> words(test::any_between(1, 12));
    for (std::string& word : words)
      word = test::any_of({"a", "1.5e3", "'x -- y'", "'it''s'", "\"a b\"", "f(b)", "t.c", "+", "/",
                           "'{z}'", "AND", "é", "x::int"});
    const std::string sql = join(words, " ");
    std::string spelled;
    for (const Piece& piece : Fragment::scan(sql, Fragment::Braces::kSingle).pieces)
      spelled += piece.kind == Piece::Kind::kDivide ? "/" : piece.text;
    RC_ASSERT(spelled == sql);
  });
}

}  // namespace
}  // namespace assay::semantic
