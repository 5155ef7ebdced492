#include "query/guard/clickhouse/writing_guard.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "query/guard/clickhouse/functions.h"
#include "query/guard/clickhouse/repairs.h"

namespace assay::guard::clickhouse {
namespace {

using sql::TableName;

// The words, if any, that make the statement remove or overwrite data.
std::string destructive_words(const std::vector<Token>& tokens) {
  const bool detaches =
      std::ranges::any_of(tokens, [](const Token& token) { return token.is("DETACH"); });
  for (Cursor cursor(tokens); !cursor.at_end();) {
    // A placeholder's name is no keyword.
    if (cursor.accept("{") && cursor.peek(1).is(":")) cursor.take();
    const Token word = cursor.take();
    const Token next = cursor.peek();
    if (word.is_any({"DROP", "DELETE", "UPDATE"}) || (word.is("TRUNCATE") && !next.is("(")))
      return to_upper(word.text);
    if (next.is("TTL") && tokens.front().is("ALTER") && !word.is("REMOVE")) return "TTL";
    if (word.is("PERMANENTLY") && detaches) return "DETACH PERMANENTLY";
    if ((word.is("OR") && next.is("REPLACE") && !cursor.peek(1).is("(")) ||
        (word.is("REPLACE") && next.is_any({"TABLE", "PARTITION", "DICTIONARY"})) ||
        (word.is("CLEAR") && next.is_any({"COLUMN", "INDEX", "PROJECTION"}))) {
      return to_upper(word.text) + " " + to_upper(next.text);
    }
  }
  return {};
}

// Whether it changes only a table or view that it names.
bool is_about_tables(const std::vector<Token>& tokens) {
  Cursor cursor(tokens);
  if (cursor.accept_any({"INSERT", "UPDATE", "DELETE", "OPTIMIZE"})) return true;
  if (cursor.accept("TRUNCATE")) return !cursor.peek().is_any({"DATABASE", "ALL", "TABLES"});
  if (!cursor.accept_any({"CREATE", "ALTER", "DROP", "RENAME", "EXCHANGE", "REPLACE"}))
    return false;
  while (cursor.accept_any({"OR", "REPLACE"})) continue;
  return cursor.peek().is_any({"TABLE", "TABLES", "VIEW"});
}

Error reaches_out(std::string_view what) {
  return {
      ErrorCode::kNotAllowed,
      fmt::format("{} is not allowed: it can reach outside the served tables.", abbreviate(what)),
      "Write to and from tables by name."};
}

class WritingGuard final : public Guard {
 public:
  WritingGuard(std::unique_ptr<Guard> reads, engine::Engine& engine, sql::Scope scope,
               Writes writes)
      : reads_(std::move(reads)), engine_(engine), scope_(std::move(scope)), writes_(writes) {}

  Admission admit(std::string_view sql, const std::string& database,
                  const CallContext& context) override {
    // A server takes all the rest for data, where the embedded engine would look for more
    // statements.
    const std::string_view head =
        writes_ == Writes::kSandbox ? sql : sql::clickhouse::without_inline_data(sql);
    const std::optional<Statement> write = read_write(head);
    if (!write) return reads_->admit(sql, database, context);
    check_kind(write->tokens);
    check_calls(write->tokens);
    const std::set<TableName> tables = tables_of(write->tokens, database, context);
    for (const TableName& table : tables) scope_.check(table.database);
    const std::optional<std::string> repaired =
        writes_ == Writes::kSandbox ? repair(*write, true) : std::nullopt;
    return {.sql = repaired.value_or(std::string(head.size() < sql.size() ? sql : write->text())),
            .kind = StatementKind::kWrite,
            .tables = {tables.begin(), tables.end()}};
  }

  void check_text(std::string_view sql) const override {
    if (!read_write(sql)) reads_->check_text(sql);
  }

 private:
  bool is_narrow() const { return writes_ == Writes::kSandbox || scope_.is_restricted(); }

  void check_kind(const std::vector<Token>& tokens) const {
    const Token& first = tokens.front();
    if (first.is_any({"SET", "USE", "BEGIN", "START", "COMMIT", "ROLLBACK"})) {
      throw Error(ErrorCode::kNotAllowed, to_upper(first.text) + " would not outlast this call.",
                  "Each statement stands alone. Write names as database.table.");
    }
    if (first.is_any({"BACKUP", "RESTORE", "COPY", "EXECUTE", "WATCH"}))
      throw reaches_out(to_upper(first.text));
    if (is_narrow() && !is_about_tables(tokens)) {
      throw Error(ErrorCode::kNotAllowed, "Only tables and plain views may be changed here.",
                  "Use INSERT, UPDATE, DELETE, or CREATE, ALTER or DROP of a TABLE or VIEW.");
    }
    const std::string words = writes_ == Writes::kAdding ? destructive_words(tokens) : "";
    if (words.empty()) return;
    throw Error(
        ErrorCode::kNotAllowed,
        "Destructive operations are not allowed, and the statement has " + words + ".",
        "They need CLICKHOUSE_ALLOW_DROP=true as well as CLICKHOUSE_ALLOW_WRITE_ACCESS=true.");
  }

  bool is_own_storage(const std::string& engine) const {
    return engine.ends_with("MergeTree") ||
           is_one_of(engine, {"Memory", "Log", "TinyLog", "StripeLog"}) ||
           (!is_narrow() && is_one_of(engine, {"Null", "Set", "Join", "Buffer", "Distributed",
                                               "Merge", "Atomic", "Replicated"}));
  }

  void check_calls(const std::vector<Token>& tokens) const {
    const auto tables = table_starts(tokens);
    const bool defines = tokens.front().is_any({"CREATE", "ATTACH", "REPLACE"});
    int depth = 0;
    bool has_query = false;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
      Cursor cursor(tokens, at);
      const Token token = cursor.take();
      depth += nesting_change(token);
      has_query = has_query || (depth == 0 && token.is_any({"SELECT", "WITH", "FUNCTION"}));
      if (token.is("INFILE") && tokens[at - 1].is("FROM")) throw reaches_out("FROM INFILE");
      if (defines && !has_query && depth == 0 && token.is("ENGINE")) {
        cursor.accept("=");
        if (!is_own_storage(cursor.peek().value()))
          throw reaches_out("The engine " + cursor.peek().value());
      }
      if (!token.is_name() || !cursor.accept("(")) continue;
      const std::string name = token.value();
      const bool is_table = tables.contains(at) || tokens[at - 1].is("FUNCTION") ||
                            (defines && !has_query && depth == 0 && tokens[at - 1].is("AS"));
      const bool is_column_list = tokens[at - 1].is_any({"INTO", "TABLE", "EXISTS", "."});
      if ((is_table && !is_self_contained_table_function(name)) ||
          (reaches_outside(name) && !is_column_list) ||
          (scope_.is_restricted() && names_table_first(name)) ||
          (defines && token.is("SOURCE") && depth == 0) ||
          (token.is("disk") && tokens[at - 1].is("="))) {
        throw reaches_out(name + "()");
      }
    }
  }

  std::set<TableName> tables_of(const std::vector<Token>& tokens, const std::string& database,
                                const CallContext& context) const {
    const auto starts = table_starts(tokens);
    std::set<TableName> tables;
    std::set<TableName> dotted;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
      const Cursor cursor(tokens, at);
      const Token& before = tokens[at - 1];
      if (!cursor.peek().is_name() || before.is(".") || cursor.peek().is_any({"IF", "TABLE"}))
        continue;
      const bool is_table = before.is_any({"INTO", "TABLE", "TABLES", "VIEW", "EXISTS"}) ||
                            (at == 1 && before.is_any({"UPDATE", "TRUNCATE"})) ||
                            (starts.contains(at) && !cursor.peek(1).is("("));
      if (cursor.peek(1).is(".") && cursor.peek(2).is_name()) {
        const bool is_target =
            before.is_any({"TO", "AND"}) && tokens.front().is_any({"RENAME", "EXCHANGE"});
        (is_table || is_target ? tables : dotted)
            .insert({cursor.peek().value(), cursor.peek(2).value()});
      } else if (is_table) {
        tables.insert({database, cursor.peek().value()});
      }
    }
    // Elsewhere, a.b is more often a column.
    for (const TableName& name : dotted) {
      if (!scope_.permits(name.database) && engine_.has_table(name, context)) tables.insert(name);
    }
    return tables;
  }

  std::unique_ptr<Guard> reads_;
  engine::Engine& engine_;
  sql::Scope scope_;
  Writes writes_;
};

}  // namespace

std::unique_ptr<Guard> make_writing_guard(std::unique_ptr<Guard> reads, engine::Engine& engine,
                                          sql::Scope scope, Writes writes) {
  return std::make_unique<WritingGuard>(std::move(reads), engine, std::move(scope), writes);
}

}  // namespace assay::guard::clickhouse
