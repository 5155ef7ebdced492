#include "query/guard/postgres/references.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "base/error.h"
#include "base/text.h"
#include "query/guard/postgres/built_ins.h"
#include "query/sql/postgres/grammar.h"

namespace assay::guard::postgres {
namespace {

using Node = simdjson::dom::element;
using Field = simdjson::simdjson_result<Node>;
using Use = Routine::Use;

// A chain of UNIONs is a level deep for each, and one of operators two.
constexpr std::size_t kMaxTreeDepth = 4096;

bool has(Field field) {
  return field.error() == simdjson::SUCCESS;
}

std::string text_of(Field field) {
  std::string_view text;
  return field.get(text) == simdjson::SUCCESS ? std::string(text) : "";
}

std::vector<Node> items_of(Field field) {
  std::vector<Node> items;
  if (simdjson::dom::array array; field.get(array) == simdjson::SUCCESS) {
    for (const Node item : array) items.push_back(item);
  }
  return items;
}

simdjson::dom::object members_of(Node node) {
  return node.get_object().value();
}

// The last two parts of a dotted name.
sql::TableName name_of(Field parts) {
  sql::TableName name;
  for (const Node part : items_of(parts))
    name = {std::move(name.table), text_of(part["String"]["sval"])};
  return name;
}

// Such as "CREATE TABLE AS" for CreateTableAsStmt.
Error write_refusal(std::string_view node) {
  std::string words;
  for (const char letter : node.substr(0, node.rfind("Stmt"))) {
    if (is_upper(letter) && !words.empty()) words += ' ';
    words += letter;
  }
  return {ErrorCode::kNotReadOnly,
          (words == "Variable Set" ? "SET" : to_upper(words)) + " is not a read-only statement.",
          "Only SELECT, VALUES, EXPLAIN and SHOW run here."};
}

void check_setting(const std::string& name) {
  if (is_public_setting(name)) return;
  throw Error(ErrorCode::kNotAllowed,
              "Most of the server's settings may not be read, since some hold credentials.",
              "Those that may include TimeZone, server_version and search_path. To see tables, "
              "call list_tables.");
}

// Looks at every node, so that a construct it does not know by name cannot hide anything.
class Walker {
 public:
  explicit Walker(ReferencedObjects& referenced) : referenced_(referenced) {}

  void statement(Node wrapper) {
    const auto [type, node] = *members_of(wrapper).begin();
    if (type == "SelectStmt") {
      referenced_.has_limit = has(node["limitCount"]);
      select(node);
    } else if (type == "ExplainStmt") {
      statement(node["query"].value());
      referenced_.kind = StatementKind::kExplain;
    } else if (type == "VariableShowStmt") {
      check_setting(text_of(node["name"]));
      referenced_.kind = StatementKind::kShow;
    } else {
      throw write_refusal(type);
    }
  }

  // In FROM, a function's result can be any value, where a table's is a row.
  void finish() {
    for (const std::string& name : fields_)
      referenced_.routines.insert(
          {has_function_table_ ? Use::kFieldOfAnything : Use::kFieldOfRow, {}, name});
  }

 private:
  void visit(Node node) {
    if (simdjson::dom::array array; node.get(array) == simdjson::SUCCESS) {
      for (const Node item : array) visit(item);
    } else if (simdjson::dom::object object; node.get(object) == simdjson::SUCCESS) {
      for (const auto [key, child] : object) member(key, child);
    }
  }

  void member(std::string_view key, Node node) {
    if (key == "SelectStmt") {
      select(node);
      return;
    }
    if (key.ends_with("Stmt")) throw write_refusal(key);
    note(key, node);
    visit(node);
  }

  // Not inlined, so that its locals do not stand on the stack at every level of a deep tree.
  [[gnu::noinline]] void note(std::string_view key, Node node) {
    if (key == "RangeVar") {
      table(node);
    } else if (key == "FuncCall") {
      call(node);
    } else if (key == "A_Expr" || key == "SubLink" || key == "SortBy") {
      const sql::TableName name = name_of(node[key == "A_Expr"    ? "name"
                                               : key == "SubLink" ? "operName"
                                                                  : "useOp"]);
      const bool is_common = name.database.empty() && is_built_in_operator(name.table);
      if (!name.table.empty() && !is_common)
        referenced_.routines.insert({Use::kOperator, name.database, name.table});
    } else if (key == "ColumnRef") {
      const sql::TableName name = name_of(node["fields"]);
      if (!name.database.empty() && !name.table.empty()) fields_.insert(name.table);
    } else if (key == "A_Indirection") {
      for (const Node step : items_of(node["indirection"])) {
        if (has(step["String"]))
          referenced_.routines.insert({Use::kFieldOfAnything, {}, text_of(step["String"]["sval"])});
      }
    } else if (key == "typeName" || key == "TypeName") {
      referenced_.types.insert(name_of(node["names"]));
    } else if (key == "RangeFunction") {
      has_function_table_ = true;
    }
  }

  // Not inlined, for the same reason.
  [[gnu::noinline]] static void refuse_writing_clauses(Node node) {
    if (has(node["intoClause"])) {
      throw Error(ErrorCode::kNotReadOnly, "SELECT INTO would create a table.",
                  "Remove INTO: the rows come back in the reply.");
    }
    if (has(node["lockingClause"])) {
      throw Error(ErrorCode::kNotReadOnly, "FOR UPDATE and FOR SHARE would lock rows.",
                  "Remove the clause.");
    }
  }

  void select(Node node) {
    refuse_writing_clauses(node);
    const std::size_t outer = common_tables_.size();
    with(node["withClause"]);
    for (const auto [key, child] : members_of(node)) {
      if (key == "larg" || key == "rarg") {
        select(child);
      } else if (key != "withClause") {
        member(key, child);
      }
    }
    common_tables_.resize(outer);
  }

  // An entry sees those before it. Under RECURSIVE it sees them all.
  void with(Field clause) {
    const std::vector<Node> entries = items_of(clause["ctes"]);
    const auto declare = [this](Node entry) {
      common_tables_.push_back(text_of(entry["CommonTableExpr"]["ctename"]));
    };
    if (has(clause["recursive"])) std::ranges::for_each(entries, declare);
    for (const Node entry : entries) {
      visit(entry);
      declare(entry);
    }
  }

  void table(Node node) {
    sql::TableName name{text_of(node["schemaname"]), text_of(node["relname"])};
    if (name.database.empty() && contains(common_tables_, name.table)) return;
    referenced_.tables.push_back({std::move(name), node["location"].get_uint64().value()});
  }

  void call(Node node) {
    const sql::TableName name = name_of(node["funcname"]);
    const std::vector<Node> arguments = items_of(node["args"]);
    if (name.table == "current_setting" && is_one_of(name.database, {"", "pg_catalog"}) &&
        !arguments.empty()) {
      check_setting(text_of(arguments.front()["A_Const"]["sval"]["sval"]));
    } else if (name == sql::TableName{"pg_catalog", "extract"}) {
      // This grammar makes that call of EXTRACT, where PostgreSQL 13 calls date_part.
      referenced_.routines.insert({Use::kCall, name.database, "date_part"});
    } else {
      referenced_.routines.insert({Use::kCall, name.database, name.table});
    }
  }

  ReferencedObjects& referenced_;
  std::vector<std::string> common_tables_;
  std::set<std::string> fields_;
  bool has_function_table_ = false;
};

}  // namespace

ReferencedObjects read_statement(std::string_view sql) {
  const std::string tree = sql::postgres::parse(sql);
  simdjson::dom::parser parser;
  Node root;
  simdjson::error_code error = parser.allocate(tree.size(), std::min(kMaxTreeDepth, tree.size()));
  if (error == simdjson::SUCCESS) error = parser.parse(tree).get(root);
  if (error == simdjson::DEPTH_ERROR) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The statement's tree is more than {} levels deep.", kMaxTreeDepth),
                "Name the inner parts in a WITH clause, or use IN or VALUES for a long list.");
  }
  if (error != simdjson::SUCCESS)
    throw Error(ErrorCode::kInvalidSql, "The SQL holds text that is not UTF-8.");

  const std::vector<Node> statements = items_of(root["stmts"]);
  if (statements.empty())
    throw Error(ErrorCode::kInvalidSql, "The SQL holds no statement.", "Send a SELECT.");
  if (statements.size() > 1) {
    throw Error(ErrorCode::kNotReadOnly, "The SQL holds more than one statement.",
                "Send one statement a call.");
  }
  ReferencedObjects referenced;
  Walker walker(referenced);
  walker.statement(statements.front()["stmt"].value());
  walker.finish();
  return referenced;
}

}  // namespace assay::guard::postgres
