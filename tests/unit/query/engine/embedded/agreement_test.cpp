// What assay assumes of ClickHouse, held against ClickHouse itself.

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "support/embedded.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::engine::embedded {
namespace {

using namespace std::string_literals;
using test::any_between;
using test::any_text;

class Agreement : public testing::Test {
 protected:
  std::vector<std::string> row(const std::string& sql, const json::Object& params = {}) {
    BoundSql bound = engine->dialect().bind(sql, params);
    return test::fetch(*engine,
                       {.sql = bound.sql, .parameters = bound.parameters, .is_select = true})
        .at(0);
  }

  test::TemporaryFolder folder;
  std::unique_ptr<Engine> engine = test::make_engine(folder);
};

TEST_F(Agreement, TokensEndWhereClickHouseEndsThem) {
  test::check_property(
      [&] {
        const std::string sql = any_text(
            {"'", "\"", "`",  "\\", "$", "$$", "$a$", "--", "#", "# ", "#!", "//", "/*",    "*/",
             "*", "/",  "\n", "\r", " ", ";",  "a",   "x",  "b", "e",  "0",  "1",  "_",     ".",
             "-", "+",  "(",  ")",  ":", ">",  "=",   "‘",  "’", "“",  "”",  "−",  "\u00A0"},
            1, 12);
        std::string ours;
        for (const auto& token : sql::clickhouse::tokenize(sql)) {
          // Nothing runs that has an invalid token, so only the place of the first one matters.
          const bool is_invalid = token.kind == sql::clickhouse::TokenKind::kInvalid;
          ours += is_invalid ? "invalid"
                             : fmt::format("{}-{} ", token.text.data() - sql.data(),
                                           token.text.end() - sql.data());
          if (is_invalid) break;
        }
        std::string theirs;
        const Query query{
            .sql =
                fmt::format("SELECT t.1, t.2, t.3 FROM (SELECT arrayJoin(tokenizeQuery({})) AS t)",
                            sql::clickhouse::quote_string(sql))};
        for (const auto& token : test::fetch(*engine, query)) {
          if (is_one_of(token.at(2), {"Whitespace", "Comment", "EndOfStream"})) continue;
          const bool is_invalid = token.at(2).starts_with("Error");
          theirs += is_invalid ? "invalid" : fmt::format("{}-{} ", token.at(0), token.at(1));
          if (is_invalid) break;
        }
        RC_LOG() << sql;
        RC_ASSERT(ours == theirs);
      },
      600);
}

TEST_F(Agreement, TextStaysText) {
  test::check_property([&] {
    const std::string text = any_text({"'", "\"", "`", "\\", "\\N", "\t", "\n", "\r", "\0"s, "{",
                                       "}", "%", "[", ",", "é", "a", " "},
                                      0, 8);
    const auto cells =
        row("SELECT hex({one:String}), hex({many:Array(String)}[1]), hex({map:Map(String, "
            "String)}['k']), hex(" +
                sql::clickhouse::quote_string(text) + ")",
            {{"one", text},
             {"many", json::strings(std::array{text})},
             {"map", json::Object{{"k", text}}}});
    RC_ASSERT(cells == std::vector(4, to_upper(to_hex(text))));
  });
}

TEST_F(Agreement, DecimalsOfEveryWidthComeBackExactly) {
  test::check_property([&] {
    const int precision = any_between(2, any_between(0, 1) == 0 ? 18 : 76);
    const int scale = any_between(1, precision - 1);
    const std::string written = test::any_of({"", "-"}) + test::any_digits(1, precision - scale) +
                                "." + test::any_digits(1, scale);
    const auto cells =
        row(fmt::format("SELECT {{p:Decimal({}, {})}} AS d, toString(d)", precision, scale),
            {{"p", written}});
    RC_ASSERT(cells.at(0) == cells.at(1));
    RC_ASSERT(Decimal::parse(cells.at(0)) == Decimal::parse(written));
  });
}

TEST_F(Agreement, FloatsComeBackBitForBit) {
  test::check_property([&] {
    const auto bits = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
    const auto number = std::bit_cast<double>(bits);
    RC_PRE(std::isfinite(number));
    const auto cells = row(
        fmt::format("SELECT reinterpretAsFloat64(toUInt64({})), reinterpretAsUInt64({{p:Float64}})",
                    bits),
        {{"p", number}});
    RC_ASSERT(parse_number<double>(cells.at(0)) == number);
    RC_ASSERT(cells.at(1) == std::to_string(bits));
  });
}

TEST_F(Agreement, InstantsKeepTheirZoneAndReadBack) {
  test::check_property([&] {
    const std::int64_t milliseconds =
        (std::int64_t{any_between(100'000, 2'000'000)} * 1'000'000) + any_between(0, 999'999);
    const std::string zone = test::any_of(
        {"UTC", "America/St_Johns", "Asia/Kathmandu", "Europe/London", "Australia/Lord_Howe"});
    const auto cells = row(
        fmt::format("SELECT fromUnixTimestamp64Milli({}, '{}') AS t, formatDateTime(t, '%FT%T')",
                    milliseconds, zone));
    RC_ASSERT(cells.at(0).substr(0, 19) == cells.at(1));
    RC_ASSERT(row("SELECT toUnixTimestamp64Milli({p:DateTime64(3)})", {{"p", cells.at(0)}}).at(0) ==
              std::to_string(milliseconds));
  });
}

TEST_F(Agreement, NothingOfAnUnfinishedQueryReachesTheNext) {
  for (const char* sql : {"SELECT throwIf(number = 3) FROM numbers(5)",
                          "SELECT throwIf(number = 200000) FROM numbers(300000)"}) {
    EXPECT_ERROR(kQueryFailed, "throwIf", row(sql));
    EXPECT_EQ(row("SELECT 'next', 2"), (std::vector<std::string>{"next", "2"}));
  }
  TextRows rows;
  EXPECT_ERROR(kTimeout, "time limit",
               engine->run({.sql = "SELECT sum(number) FROM system.numbers", .is_select = true},
                           rows, CallContext().with_timeout(0.1)));
  EXPECT_EQ(row("SELECT count() FROM system.processes"), std::vector<std::string>{"1"});
}

TEST_F(Agreement, QueriesRunReadOnlyEvenWithoutTheGuard) {
  folder.write("data/t.csv", "id\n1\n");
  EXPECT_ERROR(
      kNotReadOnly, "readonly",
      test::fetch(*engine, {.sql = "INSERT INTO t VALUES (2)", .tables = {{"default", "t"}}}));
}

}  // namespace
}  // namespace assay::engine::embedded
