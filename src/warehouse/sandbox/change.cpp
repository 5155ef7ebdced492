#include "warehouse/sandbox/change.h"

#include <fmt/core.h>

#include "base/text.h"
#include "engine/clickhouse/type.h"
#include "sql/clickhouse_lexer.h"
#include "sql/clickhouse_quoting.h"
#include "warehouse/copies/copier.h"

namespace assay::warehouse {
namespace {

using engine::embedded::Workshop;
using sql::clickhouse::Cursor;
using sql::clickhouse::Token;

// An UPDATE or DELETE.
struct Mutation {
  struct Assignment {
    std::string column;
    std::string_view value;
  };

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

// ClickHouse would cut 2.6 to 2, and wrap 300 to 44, without a word.
void check_fit(Workshop& workshop, const Mutation& mutation, Change& change,
               const Control& control) {
  using engine::Shape;
  for (const auto& row :
       workshop.administer(fmt::format("DESCRIBE TABLE {}", mutation.table), control)) {
    const auto assigned =
        std::ranges::find(mutation.assignments, row.at(0), &Mutation::Assignment::column);
    const Shape shape = engine::clickhouse::shape_of(engine::clickhouse::parse_type(row.at(1)));
    if (assigned == mutation.assignments.end() ||
        (shape != Shape::kInteger && shape != Shape::kDecimal))
      continue;
    const auto counts =
        workshop
            .administer(
                fmt::format(
                    "SELECT countIf(gap >= 1), countIf(gap > 0) FROM (SELECT abs(toFloat64({0}) - "
                    "toFloat64(CAST({0}, {1}))) AS gap FROM {2} WHERE {3})",
                    assigned->value, sql::clickhouse::quote_string(row.at(1)), mutation.table,
                    mutation.condition),
                control)
            .at(0);
    const std::string advice =
        fmt::format("To keep them, first run ALTER TABLE {} MODIFY COLUMN {} Float64.",
                    mutation.table, sql::clickhouse::quote_name(row.at(0)));
    if (counts.at(0) != "0") {
      throw Error(ErrorCode::kQueryFailed,
                  fmt::format("New values of {} that are outside the range of {}: {}.", row.at(0),
                              row.at(1), counts.at(0)),
                  advice);
    }
    if (counts.at(1) == "0") continue;
    change.warnings.push_back(
        fmt::format("New values of {} that lost digits to fit {}: {}. They were cut, not rounded: "
                    "use round(). {}",
                    row.at(0), row.at(1), counts.at(1), advice));
  }
}

Change mutate(Workshop& workshop, const Mutation& mutation, const Control& control) {
  Change change{count_of(workshop.administer(
      fmt::format("SELECT count() FROM {} WHERE {}", mutation.table, mutation.condition),
      control))};
  check_fit(workshop, mutation, change, control);
  std::vector<std::string> assignments;
  for (const auto& [column, value] : mutation.assignments)
    assignments.push_back(fmt::format("{} = {}", sql::clickhouse::quote_name(column), value));
  workshop.administer(fmt::format("ALTER TABLE {} {} {} WHERE {}", mutation.table,
                                  assignments.empty() ? "DELETE" : "UPDATE",
                                  join(assignments, ", "), mutation.condition),
                      control);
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

  Cursor cursor(tokens);
  if (!cursor.accept("INSERT") || !cursor.accept("INTO") || cursor.at_end()) {
    workshop.administer(sql, control);
    return {};
  }
  if (cursor.peek(1).is_name()) cursor.accept("TABLE");
  const std::string count = fmt::format("SELECT count() FROM {}", take_table(cursor));
  const std::uint64_t before = count_of(workshop.administer(count, control));
  workshop.administer(sql, control);
  return {std::max(before, count_of(workshop.administer(count, control))) - before};
}

}  // namespace assay::warehouse
