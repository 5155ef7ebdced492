#include "query/guard/clickhouse/definition.h"

#include <fmt/core.h>

#include <set>

#include "query/guard/clickhouse/functions.h"
#include "query/guard/clickhouse/repairs.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::guard::clickhouse {
namespace {

using Tokens = std::vector<Token>;

bool is_balanced(const Tokens& tokens) {
  int depth = 0;
  for (const Token& token : tokens) {
    depth += nesting_change(token);
    if (depth < 0) return false;
  }
  return depth == 0;
}

// `cursor` is at the opening bracket.
std::vector<Tokens> arguments_at(Cursor cursor) {
  std::vector<Tokens> arguments(1);
  cursor.take();
  for (int depth = 0; !cursor.at_end();) {
    const Token token = cursor.take();
    depth += nesting_change(token);
    if (depth < 0) break;
    if (depth == 0 && token.is(",")) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(token);
    }
  }
  return arguments;
}

bool is_word(const Token& token) {
  return token.is_name() || token.kind == TokenKind::kString;
}

class Reader {
 public:
  Reader(const std::string& database, References& found) : database_(database), found_(found) {}

  void read(std::string_view sql) {
    const Tokens tokens = sql::clickhouse::tokenize(sql);
    if (!is_balanced(tokens)) {
      found_.has_computed_names = true;
      return;
    }
    const auto starts = table_starts(tokens);
    const bool is_materialized = Cursor(tokens).peek(1).is("MATERIALIZED");
    const bool is_dictionary = Cursor(tokens).peek(1).is("DICTIONARY");
    const bool is_view = Cursor(tokens).peek(1).is("VIEW");
    bool borrows_rights = false;
    std::set<std::string> subqueries;
    int depth = 0;
    for (std::size_t at = 1; at < tokens.size(); ++at) {
      const Cursor cursor(tokens, at);
      const Token& token = tokens[at];
      const Token& before = tokens[at - 1];
      depth += nesting_change(token);
      if (token.is("{") && starts.contains(at)) found_.has_computed_names = true;
      if (!token.is_name()) continue;
      if (is_view && depth == 0 && before.is("SECURITY")) borrows_rights = !token.is("INVOKER");
      if (borrows_rights && starts.contains(at) && cursor.peek(1).is("."))
        found_.borrowed.push_back(name_at(cursor));
      if (cursor.peek(1).is("AS") && cursor.peek(2).is("(")) subqueries.insert(token.value());
      if (cursor.peek(1).is("(")) {
        const bool is_storage = depth == 0 && before.is_any({"=", "AS"});
        const bool is_source = is_dictionary && at > 1 && tokens[at - 2].is("SOURCE");
        read_call(Cursor(tokens, at), starts.contains(at) || is_storage, is_source);
      } else if (is_materialized && depth == 0 && before.is("TO") && cursor.peek(1).is(".")) {
        found_.target = name_at(cursor);
      } else if (starts.contains(at) || before.is("IN")) {
        if (cursor.peek(1).is(".") || !subqueries.contains(token.value()))
          found_.tables.push_back(name_at(cursor));
      }
    }
  }

 private:
  sql::TableName name_at(const Cursor& cursor) const {
    if (cursor.peek(1).is(".")) return {cursor.peek().value(), cursor.peek(2).value()};
    return {database_, cursor.peek().value()};
  }

  // As in db.t, 'db.t' or 't'. Returns false for an argument that is no name.
  bool add_name(const Tokens& argument) {
    const Cursor cursor(argument);
    const bool is_dotted = argument.size() == 3 && argument[1].is(".");
    if ((argument.size() != 1 && !is_dotted) || !is_word(argument.front())) return false;
    found_.tables.push_back(name_at(cursor));
    const std::string text = argument.front().value();
    if (const std::size_t dot = text.find('.'); dot != std::string::npos)
      found_.tables.push_back({text.substr(0, dot), text.substr(dot + 1)});
    return true;
  }

  // A database's name. The one in which an empty name or a function is resolved is most likely the
  // table's own.
  std::string database_in(const Tokens& argument) const {
    const std::string name = argument.size() == 1 ? argument.front().value() : "";
    return name.empty() ? database_ : name;
  }

  void read_call(Cursor cursor, bool is_table, bool is_source) {
    const Token function = cursor.take();
    const std::string name = function.value();
    const bool tests_membership = function.is("IN") || is_membership_test(name);
    if (!is_table && !is_source && !tests_membership && !names_table_first(name)) return;
    const std::vector<Tokens> arguments = arguments_at(cursor);
    if (is_source) {
      read_source(arguments.front());
    } else if (tests_membership) {
      // "x IN (db.t)" has one argument, and "in(x, db.t)" two.
      if (Cursor(arguments.back()).peek(1).is(".")) add_name(arguments.back());
    } else if (!is_table) {
      if (!add_name(arguments.front())) found_.has_computed_names = true;
    } else if (function.is("merge")) {
      read_merge(arguments);
    } else if (!is_self_contained_table_function(name) && !name.ends_with("MergeTree")) {
      read_storage(function, arguments);
    }
  }

  void read_merge(const std::vector<Tokens>& arguments) {
    const Tokens& tables = arguments.back();
    if (tables.size() != 1) {
      found_.has_computed_names = true;
      return;
    }
    const Cursor databases(arguments.front());
    if (databases.peek().is("REGEXP")) {
      found_.patterns.push_back({databases.peek(2).value(), tables.front().value(), false});
    } else if (arguments.size() > 1 && arguments.front().size() == 1) {
      found_.patterns.push_back({database_in(arguments.front()), tables.front().value()});
    } else {
      // The reader's own database decides.
      found_.patterns.push_back({"", tables.front().value(), false});
    }
  }

  // Engines and table functions differ in where the names stand, but a table follows its database.
  void read_storage(const Token& function, const std::vector<Tokens>& arguments) {
    const std::size_t count = found_.tables.size();
    const bool is_remote =
        function.is_any({"remote", "remoteSecure", "cluster", "clusterAllReplicas"});
    for (std::size_t at = is_remote || function.is("Distributed") ? 1 : 0; at < arguments.size();
         ++at) {
      const Tokens& argument = arguments[at];
      if (Cursor(argument).peek(1).is("(") && !argument.front().is("currentDatabase")) {
        if (!is_remote || at > 2) continue;
        // A table function, whose own FROM is read where it stands.
        if (at == 1 && argument.front().is_any({"view", "merge", "numbers"})) {
          read_call(Cursor(argument), /*is_table=*/true, /*is_source=*/false);
        } else {
          found_.has_computed_names = true;
        }
      } else if (add_name(argument) && at > 0) {
        found_.tables.push_back({database_in(arguments[at - 1]), argument.back().value()});
      }
    }
    if (function.is("Buffer") && found_.tables.size() > count) found_.target = found_.tables.back();
  }

  // As in CLICKHOUSE(TABLE 't' DB 'shop').
  void read_source(const Tokens& settings) {
    sql::TableName table{database_};
    for (Cursor cursor(settings); !cursor.at_end();) {
      const Token key = cursor.take();
      if (key.is("DB")) table.database = cursor.peek().value();
      if (key.is("TABLE")) table.table = cursor.peek().value();
      if (key.is_any({"QUERY", "WHERE"})) read("SELECT " + cursor.peek().value());
    }
    if (!table.table.empty()) found_.tables.push_back(std::move(table));
  }

  const std::string& database_;
  References& found_;
};

}  // namespace

std::string References::Pattern::condition() const {
  return fmt::format("{}(database, {}) AND match(name, {})", is_database_exact ? "equals" : "match",
                     sql::clickhouse::quote_string(database), sql::clickhouse::quote_string(table));
}

References references_in(std::string_view statement, const std::string& database) {
  References found;
  Reader(database, found).read(statement);
  return found;
}

}  // namespace assay::guard::clickhouse
