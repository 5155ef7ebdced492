#include "query/engine/exact_json.h"
#include "query/engine/postgres/address.h"
#include "query/engine/postgres/dialect.h"
#include "query/engine/postgres/text_values.h"
#include "query/sql/postgres/grammar.h"
#include "query/sql/postgres/quoting.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::engine::postgres {
namespace {

using Kind = Type::Kind;

Type holding(Kind outer, Kind inner) {
  return {.kind = outer, .items = {std::make_shared<const Type>(Type{.kind = inner})}};
}

std::string decoded(const Type& type, std::string_view text) {
  Cell cell;
  ValueDecoder(1 << 20, 2).read_cell(type, text, cell);
  return cell.json;
}

std::string awkward_text(int least) {
  return test::any_text(
      {"a", "NULL", "\"", "\\", "'", ",", "{", "}", " ", "é", "\n", "--", "/*", "$1", ";"}, least,
      8);
}

TEST(PostgresValues, NumbersKeepEveryDigit) {
  EXPECT_EQ(decoded({.kind = Kind::kInteger}, "9007199254740991"), "9007199254740991");
  EXPECT_EQ(decoded({.kind = Kind::kInteger}, "-9007199254740992"), R"("-9007199254740992")");
  EXPECT_EQ(decoded({.kind = Kind::kNumeric}, "100.00"), R"("100")");
  EXPECT_EQ(decoded({.kind = Kind::kFloat}, "-Infinity"), R"("-Infinity")");
  EXPECT_EQ(decoded({.kind = Kind::kMoney}, "(1.234,50 €)"), R"("-1234.5")");
}

TEST(PostgresValues, AnInstantIsInUtcWhateverItsOffset) {
  const Type instant{.kind = Kind::kTimestampTz};
  EXPECT_EQ(decoded(instant, "2024-03-01 05:00:00.25+05:30"), R"("2024-02-29T23:30:00.25Z")");
  EXPECT_EQ(decoded(instant, "1900-01-01 00:19:32+00:19:32"), R"("1900-01-01T00:00:00Z")");
  EXPECT_EQ(decoded(instant, "-infinity"), R"("-infinity")");
}

TEST(PostgresValues, ArraysAndRangesHoldTypedValues) {
  EXPECT_EQ(decoded(holding(Kind::kArray, Kind::kInteger), "[0:1][1:2]={{1,NULL},{3,4}}"),
            "[[1,null],[3,4]]");
  EXPECT_EQ(decoded(holding(Kind::kRange, Kind::kNumeric), "[1.50,)"), R"j("[1.5,)")j");
  EXPECT_ERROR(kQueryFailed, "cannot read", decoded(holding(Kind::kArray, Kind::kText), "{\"a"));
}

TEST(PostgresValues, AnArrayOfAnyTextsRoundTrips) {
  test::check_property([] {
    std::vector<std::string> texts(test::any_between(0, 4));
    for (std::string& text : texts) text = awkward_text(0);
    RC_ASSERT(decoded(holding(Kind::kArray, Kind::kText), sql::postgres::array_text(texts)) ==
              json::write(json::strings(texts)));
  });
}

TEST(ExactJson, ANumberThatADoubleWouldChangeIsAString) {
  std::string out;
  write_exact_json(out, R"({"a": [1, 0.10, 9007199254740993, 0.12345678901234567890123]})");
  EXPECT_EQ(out, R"({"a":[1,0.1,"9007199254740993","0.12345678901234567890123"]})");
}

TEST(ExactJson, ADocumentThatIsTooDeepIsItsText) {
  const std::string deep = std::string(200, '[') + std::string(200, ']');
  std::string out = "kept ";
  write_exact_json(out, deep);
  EXPECT_EQ(out, "kept \"" + deep + "\"");
}

TEST(PostgresDialect, AValueNeverEntersTheSql) {
  test::check_property([] {
    const std::string value = awkward_text(0);
    const BoundSql bound = dialect().bind("SELECT {v:String}, '{w:String}'", {{"v", value}});
    RC_ASSERT(bound.sql == dialect().bind("SELECT {v:String}, '{w:String}'", {{"v", "x"}}).sql);
    RC_ASSERT(bound.parameters.size() == 1U);
    RC_ASSERT(bound.parameters.front().text == value);
  });
}

TEST(PostgresDialect, AnIdentifierIsOneToken) {
  test::check_property([] {
    const BoundSql bound = dialect().bind("SELECT {n:Identifier}", {{"n", awkward_text(1)}});
    RC_ASSERT(sql::postgres::tokenize(bound.sql).size() == 2U);
  });
}

TEST(PostgresAddress, NeverTellsThePassword) {
  EXPECT_EQ(Address("POSTGRES://ann:hunter2@db:5433/shop?sslmode=require").describe(),
            "postgres://ann@db:5433/shop");
  EXPECT_EQ(Address("host=db user=ann password=hunter2 dbname=shop").describe(),
            "postgres://ann@db/shop");
}

}  // namespace
}  // namespace assay::engine::postgres
