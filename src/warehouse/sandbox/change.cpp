#include "warehouse/sandbox/change.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sql/clickhouse_lexer.h"
#include "sql/clickhouse_quoting.h"
#include "warehouse/copies/copier.h"
#include "warehouse/sandbox/fit.h"

namespace assay::warehouse {
namespace {

using engine::embedded::Workshop;
using sql::clickhouse::Cursor;
using sql::clickhouse::Token;

// An UPDATE or DELETE.
struct Mutation {
  std::string_view table;
  std::vector<Assignment> assignments;
  std::string_view condition = "1";
};

// The text up to one of `ends`, outside brackets.
std::string_view take_until(Cursor& cursor, const std::vector<Token>& tokens,
                            std::initializer_list<std::string_view> ends) {
  const std::size_t start = cursor.position();
  while (!cursor.at_end() && !cursor.peek().is_any(ends)) {
    if (nesting_change(cursor.peek()) > 0) {
      cursor.skip_brackets();
    } else {
      cursor.take();
    }
  }
  if (cursor.position() == start) {
    throw Error(ErrorCode::kInvalidSql, "The statement is incomplete.",
                "Write UPDATE t SET c = ... WHERE ..., or DELETE FROM t WHERE ...");
  }
  return text_between(tokens[start], tokens[cursor.position() - 1]);
}

std::string_view take_table(Cursor& cursor) {
  const Token first = cursor.take();
  return text_between(first,
                      cursor.peek(1).is_name() && cursor.accept(".") ? cursor.take() : first);
}

std::optional<Mutation> read_mutation(const std::vector<Token>& tokens) {
  Cursor cursor(tokens);
  const bool updates = cursor.accept("UPDATE");
  const bool deletes = !updates && cursor.accept("DELETE") && cursor.accept("FROM");
  const bool alters = !updates && !deletes && cursor.accept("ALTER") && cursor.accept("TABLE");
  if ((!updates && !deletes && !alters) || cursor.at_end()) return std::nullopt;
  Mutation mutation{take_table(cursor)};
  const bool assigns = cursor.accept(alters ? "UPDATE" : "SET");
  if (alters && !assigns && !cursor.accept("DELETE")) return std::nullopt;
  for (bool has_more = assigns; has_more; has_more = cursor.accept(",")) {
    std::string column = cursor.take().value();
    if (!cursor.accept("=")) break;
    mutation.assignments.push_back(
        {std::move(column), take_until(cursor, tokens, {",", "WHERE", "FROM"})});
  }
  if (cursor.accept("WHERE")) mutation.condition = take_until(cursor, tokens, {",", "RETURNING"});
  if (cursor.at_end() && (updates || assigns) != mutation.assignments.empty()) return mutation;
  if (alters) return std::nullopt;
  throw Error(
      ErrorCode::kInvalidSql,
      "An UPDATE or DELETE here takes one table, with no alias, FROM, USING or RETURNING.",
      "Use IN (SELECT ...) in its WHERE, or make a new table with CREATE TABLE ... AS SELECT.");
}

Change mutate(Workshop& workshop, const Mutation& mutation, const Control& control) {
  Change change{count_of(workshop.administer(
      fmt::format("SELECT count() FROM {} WHERE {}", mutation.table, mutation.condition),
      control))};
  change.warnings =
      check_update(workshop, mutation.table, mutation.assignments, mutation.condition, control);
  std::vector<std::string> assignments;
  assignments.reserve(mutation.assignments.size());
  for (const auto& [column, value] : mutation.assignments)
    assignments.push_back(fmt::format("{} = {}", sql::clickhouse::quote_name(column), value));
  workshop.administer(fmt::format("ALTER TABLE {} {} {} WHERE {}", mutation.table,
                                  assignments.empty() ? "DELETE" : "UPDATE",
                                  join(assignments, ", "), mutation.condition),
                      control);
  return change;
}

// `cursor` is past INSERT INTO.
Change insert(Workshop& workshop, const std::string& sql, const std::vector<Token>& tokens,
              Cursor cursor, const Control& control) {
  if (cursor.peek(1).is_name()) cursor.accept("TABLE");
  const std::string_view table = take_table(cursor);
  std::vector<std::string> columns;
  if (!cursor.peek(1).is_any({"SELECT", "WITH", "("}) && cursor.accept("(")) {
    while (cursor.peek().is_name() || cursor.accept(",")) columns.push_back(cursor.take().value());
    if (!cursor.accept(")"))
      throw Error(ErrorCode::kInvalidSql, "The list of columns must hold only names.");
  }
  if (cursor.at_end())
    throw Error(ErrorCode::kInvalidSql, "The INSERT has no rows.", "Add VALUES or a SELECT.");
  Change change{.warnings = check_insert(workshop, table, columns,
                                         text_between(cursor.peek(), tokens.back()), control)};
  const std::string count = fmt::format("SELECT count() FROM {}", table);
  const std::uint64_t before = count_of(workshop.administer(count, control));
  workshop.administer(sql, control);
  change.rows_affected = std::max(before, count_of(workshop.administer(count, control))) - before;
  return change;
}

}  // namespace

Change apply_change(Workshop& workshop, const std::string& sql, const Control& control) {
  // By default, ClickHouse would turn a NULL into 0 or ''.
  workshop.administer(
      "SET mutations_sync = 2, async_insert = 0, default_table_engine = 'MergeTree', "
      "create_table_empty_primary_key_by_default = 1, "
      "insert_null_as_default = 0, input_format_null_as_default = 0, data_type_default_nullable = "
      "1",
      control);
  const std::vector<Token> tokens = sql::clickhouse::tokenize(sql);
  if (const auto mutation = read_mutation(tokens)) return mutate(workshop, *mutation, control);

  if (tokens.front().is("ALTER") &&
      std::ranges::any_of(tokens, [](const Token& token) { return token.is("UPDATE"); })) {
    throw Error(ErrorCode::kInvalidSql, "An UPDATE here must be a statement of its own.",
                "Write UPDATE t SET c = ... WHERE ...");
  }
  Cursor cursor(tokens);
  if (!cursor.accept("INSERT") || !cursor.accept("INTO") || cursor.at_end()) {
    workshop.administer(sql, control);
    return {};
  }
  return insert(workshop, sql, tokens, cursor, control);
}

}  // namespace assay::warehouse
