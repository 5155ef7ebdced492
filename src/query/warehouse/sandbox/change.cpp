#include "query/warehouse/sandbox/change.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/exact_engine.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/copies/copier.h"
#include "query/warehouse/sandbox/insertion.h"

namespace assay::warehouse {
namespace {

using engine::embedded::TemporaryEngine;
using sql::clickhouse::Cursor;
using sql::clickhouse::quote_name;
using sql::clickhouse::Token;
using Kind = engine::clickhouse::Type::Kind;

// Takes a statement's definition on trial, before the table that the statement names does.
constexpr const char* kTrial = "_assay_trial";
constexpr std::string_view kWritten = "As written: ";

struct Assignment {
  std::string column;
  std::string_view value;
};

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

// One write to a sandbox.
class Write {
 public:
  Write(TemporaryEngine& temporary, const std::string& sql, TextColumns& text_columns,
        PitfallTracker& pitfalls, AmountTracker& amounts, const CallContext& context)
      : temporary_(temporary),
        sql_(sql),
        tokens_(sql::clickhouse::tokenize(sql)),
        context_(context),
        pitfalls_(pitfalls),
        amounts_(amounts),
        fitter_(temporary, text_columns, amounts, context) {}

  Change apply() {
    // By default, ClickHouse would turn a NULL into 0 or ''.
    run("SET mutations_sync = 2, async_insert = 0, default_table_engine = 'MergeTree', "
        "create_table_empty_primary_key_by_default = 1, insert_null_as_default = 0, "
        "input_format_null_as_default = 0, data_type_default_nullable = 1, "
        "precise_float_parsing = 1");
    std::optional<std::uint64_t> rows_affected;
    if (const auto mutation = read_mutation(tokens_)) {
      rows_affected = mutate(*mutation);
    } else if (Cursor cursor(tokens_);
               cursor.accept("INSERT") && cursor.accept("INTO") && !cursor.at_end()) {
      rows_affected = insert(cursor);
    } else if (tokens_.front().is("ALTER")) {
      alter();
    } else if (tokens_.front().is_any({"CREATE", "REPLACE"})) {
      create();
    } else {
      pitfalls_.share_among(sql_);
      run(sql_);
    }
    amounts_.measure(sql_, temporary_, context_);
    // New rows change no type, but can change the digits that a view rounds its amounts to.
    if (!rows_affected || amounts_.is_active()) retype_views();
    return {rows_affected, fitter_.warnings()};
  }

 private:
  std::vector<std::vector<std::string>> run(std::string sql) {
    return temporary_.administer(std::move(sql), context_);
  }

  std::string_view rest(const Cursor& cursor) const {
    return cursor.at_end() ? "" : text_between(cursor.peek(), tokens_.back());
  }

  bool has_word(std::string_view word) const {
    return std::ranges::any_of(tokens_, [&](const Token& token) { return token.is(word); });
  }

  // The columns of `table` that an INSERT fills if it lists none.
  std::vector<std::string> filled_columns(std::string_view table) {
    std::vector<std::string> names;
    for (TargetColumn& column : fitter_.columns_of(table)) {
      if (!is_one_of(column.default_kind, {"MATERIALIZED", "ALIAS", "EPHEMERAL"}))
        names.push_back(std::move(column.name));
    }
    return names;
  }

  void follow_pitfalls(const Mutation& mutation) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const auto& [name, value] : mutation.assignments) {
      names.push_back(name);
      values.emplace_back(value);
    }
    pitfalls_.assign(mutation.table, names, values, mutation.condition);
  }

  std::uint64_t mutate(const Mutation& mutation) {
    follow_pitfalls(mutation);
    const std::string condition = fitter_.exact_value(mutation.condition, mutation.table);
    const std::string rows = fmt::format("FROM {} WHERE {}", mutation.table, condition);
    const std::uint64_t count = count_of(run("SELECT count() " + rows));
    const std::vector<TargetColumn> columns = fitter_.columns_of(mutation.table);
    std::vector<std::string> assignments;
    for (const auto& [name, given] : mutation.assignments) {
      const auto column = std::ranges::find(columns, name, &TargetColumn::name);
      // The statement itself will refuse an unknown column.
      const bool is_known = column != columns.end();
      std::string value = fitter_.exact_value(
          is_known && column->is_exact() ? with_all_digits(given) : std::string(given),
          mutation.table, name);
      if (is_known) value = fitter_.assign(*column, value, rows);
      assignments.push_back(fmt::format("{} = {}", quote_name(name), value));
    }
    run(fmt::format("ALTER TABLE {} {} {} WHERE {}", mutation.table,
                    assignments.empty() ? "DELETE" : "UPDATE", join(assignments, ", "), condition));
    if (!assignments.empty()) fitter_.check_defaults(mutation.table);
    return count;
  }

  // `cursor` is past INSERT INTO.
  std::uint64_t insert(Cursor cursor) {
    if (cursor.peek(1).is_name()) cursor.accept("TABLE");
    const std::string_view table = take_table(cursor);
    std::vector<std::string> columns;
    if (!cursor.peek(1).is_any({"SELECT", "WITH", "("}) && cursor.accept("(")) {
      while (cursor.peek().is_name() || cursor.accept(","))
        columns.push_back(cursor.take().value());
      if (!cursor.accept(")"))
        throw Error(ErrorCode::kInvalidSql, "The list of columns must hold only names.");
    }
    if (cursor.at_end())
      throw Error(ErrorCode::kInvalidSql, "The INSERT has no rows.", "Add VALUES or a SELECT.");
    if (cursor.peek().is_any({"SELECT", "WITH", "("})) {
      if (auto traced = pitfalls_.trace(rest(cursor)); !traced.empty())
        pitfalls_.fill(table, std::move(traced), columns.empty() ? filled_columns(table) : columns);
    }
    const std::string count = fmt::format("SELECT count() FROM {}", table);
    const std::uint64_t before = count_of(run(count));
    insert_rows(temporary_, fitter_, table, columns, rest(cursor), context_);
    return std::max(before, count_of(run(count))) - before;
  }

  void alter() {
    if (has_word("UPDATE")) {
      throw Error(ErrorCode::kInvalidSql, "An UPDATE here must be a statement of its own.",
                  "Write UPDATE t SET c = ... WHERE ...");
    }
    if (has_word("DELETE") && has_word("WHERE")) {
      throw Error(ErrorCode::kInvalidSql, "A DELETE here must be a statement of its own.",
                  "Write DELETE FROM t WHERE ...");
    }
    Cursor cursor(tokens_, 1);
    if (!cursor.accept("TABLE") || !has_word("COLUMN")) {
      pitfalls_.share_among(sql_);
      run(sql_);
      return;
    }
    const std::string_view table = take_table(cursor);
    // As in RENAME COLUMN a TO b.
    for (Cursor each(tokens_); !each.at_end(); each.take()) {
      if (!each.peek(1).is("TO") || !each.peek().is_name() || !each.peek(2).is_name()) continue;
      fitter_.pass_on(each.peek().value(), each.peek(2).value());
      pitfalls_.rename_column(table, each.peek().value(), each.peek(2).value());
    }
    const std::vector<TargetColumn> before = fitter_.columns_of(table);
    std::vector<TargetColumn> added;
    // An empty copy shows the types that the statement gives, however it spells them.
    run(fmt::format("CREATE TABLE {} AS {}", kTrial, table));
    run(fmt::format("ALTER TABLE {} {}", kTrial, rest(cursor)));
    for (const TargetColumn& column : fitter_.columns_of(kTrial)) {
      const auto old = std::ranges::find(before, column.name, &TargetColumn::name);
      if (old == before.end() && !column.default_value.empty() && !has_word("RENAME"))
        added.push_back(column);
      if (old == before.end() || old->type_name == column.type_name) continue;
      const std::string name = quote_name(column.name);
      // By way of its text, since a float's binary value would make 19.99 into 19.98.
      if (old->plain_type().kind == Kind::kFloat && column.plain_type().kind == Kind::kDecimal)
        run(fmt::format("ALTER TABLE {} MODIFY COLUMN {} {}", table, name,
                        old->type.kind == Kind::kNullable ? "Nullable(String)" : "String"));
      fitter_.check(column, name, fmt::format("FROM {}", table), Tolerance::kNone);
    }
    run(fmt::format("DROP TABLE {} SYNC", kTrial));
    run(sql_);
    fitter_.check_defaults(table);
    for (const TargetColumn& column : added)
      pitfalls_.assign(table, {&column.name, 1}, {&column.default_value, 1}, "1");
  }

  // With both a list of columns and a SELECT, the rows are converted as an INSERT's are.
  void create() {
    Cursor cursor(tokens_);
    while (cursor.accept_any({"CREATE", "OR", "REPLACE"})) continue;
    const bool is_table = cursor.accept("TABLE");
    if (!is_table) cursor.accept("VIEW");
    while (cursor.accept_any({"IF", "NOT", "EXISTS"})) continue;
    const std::string_view table = take_table(cursor);
    Cursor after_list = cursor;
    const bool has_list = cursor.peek().is("(");
    if (has_list) after_list.skip_brackets();
    const std::string_view definition = cursor.at_end() || cursor.peek().is_any({"AS", "EMPTY"})
                                            ? ""
                                            : take_until(cursor, tokens_, {"AS", "EMPTY"});
    const bool has_select = cursor.accept("AS") && cursor.peek().is_any({"SELECT", "WITH", "("});
    std::vector<engine::Column> traced;
    if (has_select) traced = pitfalls_.trace(without_comment(cursor));
    if (tokens_[0].is("REPLACE") || Cursor(tokens_).peek(2).is("REPLACE")) pitfalls_.empty(table);
    if (has_word("CLONE")) pitfalls_.share_among(sql_);
    const auto head = [&] { return text_between(tokens_.front(), tokens_[cursor.position() - 2]); };
    if (!is_table || !has_select) {
      run(sql_);
    } else if (!has_list) {
      run(fmt::format("{} AS {}", head(), fitter_.exact_select(rest(cursor))));
    } else {
      run(fmt::format("CREATE TABLE {} {}", kTrial, definition));
      insert_rows(temporary_, fitter_, kTrial, {}, rest(cursor), context_);
      // Without an engine, ClickHouse would take SELECT for the name of a table.
      run(fmt::format("{} {} AS SELECT * FROM {}", head(),
                      after_list.peek().is("AS") ? "ENGINE = MergeTree" : "", kTrial));
      run(fmt::format("DROP TABLE {} SYNC", kTrial));
    }
    if (!traced.empty()) pitfalls_.fill(table, std::move(traced), filled_columns(table));
  }

  // The rest of a CREATE, up to a last COMMENT '...'.
  std::string_view without_comment(const Cursor& cursor) const {
    const bool has_comment = cursor.rest().size() > 2 &&
                             tokens_[tokens_.size() - 2].is("COMMENT") &&
                             tokens_.back().kind == sql::clickhouse::TokenKind::kString;
    return has_comment ? text_between(cursor.peek(), tokens_[tokens_.size() - 3]) : rest(cursor);
  }

  // A view converts its rows to the types that it was made with, and its checks of arithmetic suit
  // those. So each is made again from the SELECT as it was written, which its comment keeps.
  void retype_views() {
    const std::string list = fmt::format(
        "SELECT name, if(startsWith(comment, '{0}'), substring(comment, {1}), as_select), "
        "create_table_query FROM system.tables WHERE database = 'default' AND engine = 'View' "
        "ORDER BY name",
        kWritten, kWritten.size() + 1);
    auto views = run(list);
    // A view's types may depend on another's.
    for (std::size_t round = 0; round < views.size(); ++round) {
      bool has_other_amounts = false;
      for (const auto& view : views) has_other_amounts |= remake(view.at(0), view.at(1));
      auto remade = run(list);
      if (remade == views && !has_other_amounts) return;
      views = std::move(remade);
    }
  }

  // Returns whether the digits of its amounts have changed.
  bool remake(const std::string& view, const std::string& select) {
    try {
      fitter_.columns_of("(" + select + ")");
    } catch (const Error& error) {
      // A view that reads something that is gone gives no rows at all.
      if (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kQueryFailed) throw;
      return false;
    }
    run(fmt::format("CREATE OR REPLACE VIEW {} AS ({}) COMMENT {}", quote_name(view),
                    fitter_.exact_select(select),
                    sql::clickhouse::quote_string(std::string(kWritten) + select)));
    return amounts_.is_active() && amounts_.note_view(view, fitter_.amount_scales_of(select));
  }

  TemporaryEngine& temporary_;
  const std::string& sql_;
  const std::vector<Token> tokens_;
  const CallContext& context_;
  PitfallTracker& pitfalls_;
  AmountTracker& amounts_;
  Fitter fitter_;
};

}  // namespace

Change apply_change(TemporaryEngine& temporary, const std::string& sql, TextColumns& text_columns,
                    PitfallTracker& pitfalls, AmountTracker& amounts, const CallContext& context) {
  try {
    return Write(temporary, sql, text_columns, pitfalls, amounts, context).apply();
  } catch (const Error& error) {
    throw engine::exact::explain_overflow(error);
  }
}

}  // namespace assay::warehouse
