#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/clickhouse_secrets.h"
#include "support/property.h"

namespace assay::sql::clickhouse {
namespace {

// Each token after a letter for its kind.
std::string tokens_of(std::string_view sql) {
  constexpr std::string_view kKinds = "wqsnpx";
  std::string out;
  for (const Token& token : tokenize(sql)) {
    out.append(out.empty() ? "" : " ").append(1, kKinds[static_cast<std::size_t>(token.kind)]);
    out.append(":").append(token.text);
  }
  return out;
}

std::string secrets_of(std::string_view sql) {
  std::string out;
  for (const std::string_view literal : secret_literals(sql)) out += literal;
  return out;
}

std::string any_sql() {
  return test::any_text(
      {"'", "\"", "`", "\\", "$", "$a$", "/*", "*/", "--",   "\n", " ",
       "x", "b",  "0", "1",  "e", ".",   "‘",  "’",  "\xFF", "N",  std::string(1, '\0')},
      0, 12);
}

TEST(Lexer, SplitsAsClickHouseDoes) {
  EXPECT_EQ(tokens_of("x'"), "w:x x:'");
  EXPECT_EQ(tokens_of("a<=>`b c`||'it''s'"), "w:a p:<=> q:`b c` p:|| s:'it''s'");
  EXPECT_EQ(tokens_of("t.1.2+.5e-3,0x1F,1_000,1a"),
            "w:t p:. n:1 p:. n:2 p:+ n:.5e-3 p:, n:0x1F p:, n:1_000 p:, w:1a");
  EXPECT_EQ(tokens_of("1/* a /* ' */ ; */2 -- '\n3 # ;\n\u00A04"), "n:1 n:2 n:3 n:4");
  EXPECT_EQ(tokens_of("$t$ ';$$ $t$;"), "s:$t$ ';$$ $t$ p:;");
  EXPECT_EQ(tokens_of(R"(1 'a\'; b)"), R"(n:1 x:'a\'; b)");
  EXPECT_EQ(tokens_of("1 /* a"), "n:1 x:/* a");
}

TEST(Lexer, DecodesLiterals) {
  const auto value = [](std::string_view sql) { return tokenize(sql).at(0).value(); };
  EXPECT_EQ(value(R"('\x41\n\%\\''')"), "A\n\\%\\'");
  EXPECT_EQ(value("x'4142'"), "AB");
  EXPECT_EQ(value("b'1000001'"), "A");
  EXPECT_EQ(value("$t$a\\n$t$"), "a\\n");
  EXPECT_EQ(value("“a b”"), "a b");
}

TEST(Lexer, TokensOfAnyTextAdvanceWithinIt) {
  test::check_property([] {
    const std::string sql = any_sql();
    const char* end = sql.data();
    for (const Token& token : tokenize(sql)) {
      RC_ASSERT(!token.text.empty() && token.text.begin() >= end);
      RC_ASSERT(token.value().size() <= token.text.size());
      end = token.text.end();
    }
    RC_ASSERT(static_cast<std::size_t>(end - sql.data()) <= sql.size());
  });
}

TEST(Quoting, AnyTextIsOneTokenThatReadsBack) {
  test::check_property([] {
    const std::string text = any_sql();
    for (const std::string& quoted : {quote_name(text), quote_string(text)}) {
      const std::vector<Token> tokens = tokenize(quoted);
      RC_ASSERT(tokens.size() == 1U);
      RC_ASSERT(tokens[0].value() == text);
    }
  });
  EXPECT_EQ(quote_table({"a.b", "c`"}), "`a.b`.`c\\``");
  EXPECT_EQ(escape_parameter("a\t'\\N"), R"(a\x09'\\N)");
}

TEST(Cursor, SkipsNestedBracketsAndStopsAtTheEnd) {
  const std::vector<Token> tokens = tokenize("select (a[1], ')') x");
  Cursor cursor(tokens);
  EXPECT_TRUE(cursor.accept("SELECT"));
  cursor.skip_brackets();
  EXPECT_EQ(cursor.take().text, "x");
  EXPECT_EQ(cursor.take().kind, TokenKind::kInvalid);
  EXPECT_EQ(cursor.position(), tokens.size());
}

TEST(Secrets, AreTheLiteralsWhereCredentialsStand) {
  EXPECT_EQ(secrets_of("SELECT 'a' FROM s3('b', f('c'), 'd') WHERE e = 'f'"), "'b''c''d'");
  EXPECT_EQ(secrets_of("CREATE USER u IDENTIFIED BY 'pw"), "'pw");
  EXPECT_EQ(secrets_of("WHERE `api_key` = 'k' AND token_symbol = 'GNO'"), "'k'");
  EXPECT_EQ(
      secrets_of("password NOT IN ('a', 'b') AND city IN ('c') AND 'd' = pwd OR secret LIKE 'e'"),
      "'a''b''d''e'");
  EXPECT_EQ(secrets_of("SELECT 'host=h password=x', 'size=3'"), "'host=h password=x'");
}

TEST(Names, MatchLikePatterns) {
  EXPECT_TRUE(matches_like("Flights_2024", "fl%\\_20__"));
  EXPECT_TRUE(matches_like("café", "caf_"));
  EXPECT_TRUE(matches_like("aab", "%ab%"));
  EXPECT_FALSE(matches_like("ab", "a\\_"));
  EXPECT_FALSE(matches_like("abc", "%b"));
  EXPECT_FALSE(is_plain_name("1a"));
}

}  // namespace
}  // namespace assay::sql::clickhouse
