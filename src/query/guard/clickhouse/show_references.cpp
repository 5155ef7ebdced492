#include "base/error.h"
#include "base/text.h"
#include "query/guard/clickhouse/references.h"
#include "query/guard/clickhouse/refusals.h"

namespace assay::guard::clickhouse {
namespace {

Error unsupported() {
  return {ErrorCode::kNotAllowed, "This form of SHOW or EXISTS is not allowed.",
          "Use SHOW TABLES, SHOW DATABASES, SHOW COLUMNS, SHOW CREATE TABLE, SHOW FUNCTIONS or "
          "EXISTS TABLE, with at most LIKE and LIMIT; or SELECT from a system table."};
}

std::string take_name(Cursor& cursor) {
  if (!cursor.peek().is_name()) throw unsupported();
  return cursor.take().value();
}

sql::TableName take_table(Cursor& cursor) {
  std::string first = take_name(cursor);
  if (!cursor.accept(".")) return {"", std::move(first)};
  return {std::move(first), take_name(cursor)};
}

// A word such as TABLE is the kind of object only when a name follows it.
bool accept_kind(Cursor& cursor, std::initializer_list<std::string_view> kinds) {
  return cursor.peek(1).is_name() && cursor.accept_any(kinds);
}

void read_object(Cursor& cursor, ReferencedObjects& referenced, std::set<sql::TableName>& tables) {
  if (accept_kind(cursor, {"DATABASE"})) {
    referenced.listed_databases.insert(take_name(cursor));
    return;
  }
  accept_kind(cursor, {"TABLE", "VIEW"});
  tables.insert(take_table(cursor));
}

void read_listing(Cursor& cursor, ReferencedObjects& referenced) {
  cursor.accept("EXTENDED");
  cursor.accept("FULL");
  if (cursor.accept("TABLES")) {
    referenced.listed_databases.insert(cursor.accept_any({"FROM", "IN"}) ? take_name(cursor) : "");
  } else if (cursor.accept("DATABASES")) {
    referenced.lists_all_databases = true;
  } else if (cursor.accept_any({"COLUMNS", "FIELDS"}) && cursor.accept_any({"FROM", "IN"})) {
    sql::TableName table = take_table(cursor);
    if (table.database.empty() && cursor.accept_any({"FROM", "IN"}))
      table.database = take_name(cursor);
    referenced.tables.insert(std::move(table));
  } else if (!cursor.accept("FUNCTIONS")) {
    throw unsupported();
  }
  cursor.accept("NOT");
  if (cursor.accept_any({"LIKE", "ILIKE"}) && cursor.take().kind != TokenKind::kString)
    throw unsupported();
  if (cursor.accept("LIMIT") && cursor.take().kind != TokenKind::kNumber) throw unsupported();
}

}  // namespace

void read_show(const Statement& statement, const Node& root, ReferencedObjects& referenced) {
  if (!is_one_of(root.type, {"ShowTables", "ShowColumns", "ShowFunctions", "ShowCreateTableQuery",
                             "ShowCreateViewQuery", "ShowCreateDatabaseQuery", "ExistsTableQuery",
                             "ExistsViewQuery", "ExistsDatabaseQuery"})) {
    throw unsupported();
  }
  Cursor cursor(statement.tokens);
  if (cursor.take().is("EXISTS")) {
    std::set<sql::TableName> asked;
    read_object(cursor, referenced, asked);
    for (const sql::TableName& table : asked) referenced.listed_databases.insert(table.database);
  } else if (root.type.starts_with("ShowCreate")) {
    cursor.accept("CREATE");
    read_object(cursor, referenced, referenced.tables);
  } else {
    read_listing(cursor, referenced);
  }
  if (cursor.peek().is("FORMAT")) throw format_refusal();
  if (!cursor.at_end()) throw unsupported();
}

}  // namespace assay::guard::clickhouse
