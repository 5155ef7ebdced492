#include "query/sql/translation/scope.h"

#include "base/nearest.h"
#include "base/text.h"

namespace assay::sql::translation {
namespace {

void append_fingerprint(Node node, const Columns& columns, std::string& out) {
  if (const Field* field = columns.find(node["ColumnRef"]["fields"].names())) {
    out += field->value.sql;
    return;
  }
  const Columns none;
  out += fmt::format("({}:{} {}", node.text().size(), node.text(), node.number());
  for (const Node item : node.items()) append_fingerprint(item, columns, out);
  for (const auto& [key, member] : node.members()) {
    if (is_one_of(key, {"location", "funcformat"})) continue;
    out += key;
    if (is_one_of(key, {"funcname", "names"})) {
      out += member.name();
    } else {
      // A subquery's names are its own.
      append_fingerprint(member, key == "subselect" ? none : columns, out);
    }
  }
  out += ')';
}

// The name that an expression has of its own, and keeps inside a cast.
std::string own_name(Node expression) {
  const std::string_view kind = expression.kind();
  const Node body = expression.body();
  if (kind == "ColumnRef") return body["fields"].names().back();
  if (kind == "FuncCall") return body["funcname"].names().back();
  if (kind == "TypeCast") return own_name(body["arg"]);
  if (kind == "CaseExpr") return own_name(body["defresult"]);
  if (kind == "CoalesceExpr") return "coalesce";
  if (kind == "GroupingFunc") return "grouping";
  if (body["kind"].text() == "AEXPR_NULLIF") return "nullif";
  if (is_one_of(kind, {"MinMaxExpr", "SQLValueFunction"})) {
    const std::string_view operation = body["op"].text();
    return to_lower(operation.substr(operation.find('_') + 1));
  }
  if (body["subLinkType"].text() == "EXISTS_SUBLINK") return "exists";
  const std::vector<Node> targets = body["subselect"]["SelectStmt"]["targetList"].items();
  if (body["subLinkType"].text() != "EXPR_SUBLINK" || targets.empty()) return {};
  const Node target = targets.front()["ResTarget"];
  return target["name"] ? std::string(target["name"].text()) : default_name(target["val"]);
}

}  // namespace

std::string Context::hoist(const std::string& sql) {
  std::string name = new_alias();
  with_clause_ += fmt::format("{} {} AS ({}) ", with_clause_.empty() ? "WITH" : ",", name, sql);
  return name;
}

const Field* Columns::find(std::span<const std::string> name) const {
  const Field* found = nullptr;
  if (name.empty()) return found;
  for (const Field& field : name.size() == 1 ? visible : qualified) {
    if (field.name != name.back() || (name.size() > 1 && field.table != name[name.size() - 2]))
      continue;
    if (found != nullptr) {
      reject(fmt::format("The column {} is ambiguous.", abbreviate(join(name, "."))),
             "Put its table's name or alias before it.");
    }
    found = &field;
  }
  return found;
}

void unknown_column(std::span<const std::string> name, const Scope& scope, const Context& context) {
  const std::string& wanted = name.back();
  std::vector<std::string> names;
  for (const Field& field : scope.columns.qualified) {
    if (field.table == wanted || wanted == "*") refuse("A whole row as a value");
    names.push_back(field.name);
  }
  // ClickHouse also sees aliases here, keeps the case of names, and calls some functions bare.
  const auto is_alike = [&](const std::string& other) {
    return equals_ignoring_case(other, wanted);
  };
  if (std::ranges::any_of(context.output_names, is_alike)) {
    throw NotPostgres(
        fmt::format("PostgreSQL takes the alias {} only by itself in GROUP BY and ORDER BY",
                    abbreviate(wanted)));
  }
  if (const auto alike = std::ranges::find_if(names, is_alike); alike != names.end()) {
    throw NotPostgres(fmt::format("PostgreSQL has no column {}, only \"{}\"",
                                  abbreviate(join(name, ".")), abbreviate(*alike)));
  }
  if (is_one_of(wanted, {"now", "today", "curdate", "nan", "inf"}))
    throw NotPostgres("PostgreSQL has no column " + wanted);
  throw Error(ErrorCode::kNotFound,
              fmt::format("There is no column {}.", abbreviate(join(name, "."))),
              names.empty() ? "Quote text with single quotes." : nearest_hint(wanted, names));
}

std::string fingerprint(Node node, const Columns& columns) {
  std::string text;
  append_fingerprint(node, columns, text);
  return text;
}

std::string default_name(Node expression) {
  if (std::string name = own_name(expression); !name.empty() && name != "*") return name;
  if (expression["TypeCast"]) return expression["TypeCast"]["typeName"]["names"].names().back();
  return expression["CaseExpr"] ? "case" : "?column?";
}

}  // namespace assay::sql::translation
