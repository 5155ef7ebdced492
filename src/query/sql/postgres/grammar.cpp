#include "query/sql/postgres/grammar.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>
#include <pthread.h>

#include <span>

#include "base/error.h"
#include "base/finally.h"
#include "base/text.h"
#include "query/sql/clickhouse_redaction.h"

namespace assay::sql::postgres {
namespace {

// The library writes a tree by recursion, and "1+1+1..." is a level deep for every two bytes.
constexpr std::size_t kStackBytesPerSqlByte = 512;
constexpr std::size_t kSpareStackBytes = std::size_t{2} << 20U;

std::string terminated(std::string_view sql) {
  if (sql.find('\0') != std::string_view::npos)
    throw Error(ErrorCode::kInvalidSql, "The SQL holds a NUL character.", "Remove it.");
  return std::string(sql);
}

void check(const PgQueryError* error, std::string_view sql) {
  if (error == nullptr) return;
  throw Error(ErrorCode::kInvalidSql,
              abbreviate(clickhouse::redact_literals(error->message, sql), 300) + ".",
              "The dialect is PostgreSQL, with the grammar of version 15.");
}

Token::Kind kind_of(PgQuery__Token token) {
  if (token == PG_QUERY__TOKEN__SQL_COMMENT || token == PG_QUERY__TOKEN__C_COMMENT)
    return Token::Kind::kComment;
  if (token == PG_QUERY__TOKEN__PARAM) return Token::Kind::kParameter;
  return token < PG_QUERY__TOKEN__IDENT ? Token::Kind::kSign : Token::Kind::kOther;
}

struct Parsing {
  std::string sql;
  PgQueryParseResult result{};

  static void* run(void* self) {
    auto& parsing = *static_cast<Parsing*>(self);
    parsing.result = pg_query_parse(parsing.sql.c_str());
    return nullptr;
  }

  void run_with_stack(std::size_t bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_t thread{};
    errno = pthread_create(&thread, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    if (errno != 0) throw system_failure("start the SQL parser");
    pthread_join(thread, nullptr);
  }
};

}  // namespace

std::vector<Token> tokenize(std::string_view sql) {
  const PgQueryScanResult scan = pg_query_scan(terminated(sql).c_str());
  const Finally free_scan([&] { pg_query_free_scan_result(scan); });
  check(scan.error, sql);
  PgQuery__ScanResult* result = pg_query__scan_result__unpack(
      nullptr, scan.pbuf.len, reinterpret_cast<const std::uint8_t*>(scan.pbuf.data));
  const Finally free_result([&] { pg_query__scan_result__free_unpacked(result, nullptr); });

  // The library misplaces the end of some strings, so a token runs up to the next one.
  std::vector<Token> tokens;
  for (std::size_t index = 0; index < result->n_tokens; ++index) {
    const std::size_t start = result->tokens[index]->start;
    const std::size_t end =
        index + 1 < result->n_tokens ? result->tokens[index + 1]->start : sql.size();
    const std::string_view text = sql.substr(start, end - start);
    tokens.push_back(
        {kind_of(result->tokens[index]->token), trim(text).empty() ? text : trim(text)});
  }
  return tokens;
}

std::string parse(std::string_view sql) {
  Parsing parsing{terminated(sql)};
  if (const std::size_t stack = sql.size() * kStackBytesPerSqlByte; stack > kSpareStackBytes) {
    parsing.run_with_stack(stack + kSpareStackBytes);
  } else {
    Parsing::run(&parsing);
  }
  const Finally free_result([&] { pg_query_free_parse_result(parsing.result); });
  check(parsing.result.error, sql);
  return parsing.result.parse_tree;
}

std::string_view without_ending(std::string_view sql) {
  if (sql.find_first_of(";-/") != std::string_view::npos) {
    const std::vector<Token> tokens = tokenize(sql);
    for (auto last = tokens.rbegin();
         last != tokens.rend() && (last->is(';') || last->kind == Token::Kind::kComment); ++last) {
      sql = {sql.begin(), last->text.begin()};
    }
  }
  while (!sql.empty() && is_space(sql.back())) sql.remove_suffix(1);
  return sql;
}

}  // namespace assay::sql::postgres
