#include "query/sql/translation/translation.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/query.h"

namespace assay::sql::translation {
namespace {

void gather_output_names(Node node, std::set<std::string>& names) {
  if (const Node name = node["ResTarget"]["name"]) names.emplace(name.text());
  for (const Node item : node.items()) gather_output_names(item, names);
  for (const auto& [key, member] : node.members()) gather_output_names(member, names);
}

// The first construct that the two engines may not answer alike, if any.
std::string ambiguous_construct(Node node) {
  if (const Node call = node["FuncCall"];
      call && !is_one_of(call["funcname"].name(), {"count", "sum", "avg", "min", "max", "abs",
                                                   "row_number", "rank", "dense_rank"}))
    return abbreviate(call["funcname"].name()) + "()";
  if (node["TypeCast"]) return "a cast";
  const Node test = node["A_Expr"];
  const auto is_in = [](Node each) {
    return each["SubLink"]["subLinkType"].text() == "ANY_SUBLINK" ||
           each["A_Expr"]["kind"].text() == "AEXPR_IN";
  };
  if ((test["kind"].text() == "AEXPR_IN" && test["name"].name() == "<>") ||
      (node["boolop"].text() == "NOT_EXPR" && std::ranges::any_of(node["args"].items(), is_in)))
    return "NOT IN";
  std::vector<Node> parts = node.items();
  for (const auto& [key, member] : node.members()) parts.push_back(member);
  for (const Node part : parts) {
    if (std::string found = ambiguous_construct(part); !found.empty()) return found;
  }
  return {};
}

}  // namespace

bool may_be_postgres(std::string_view sql, std::string& rejection) {
  return read_query(sql, rejection).has_value();
}

std::optional<Translation> translate(std::string_view sql,
                                     std::span<const std::optional<std::string>> parameters,
                                     std::span<const Table> tables, const Locale& locale,
                                     std::string& rejection) {
  const std::optional<json::Value> tree = read_query(sql, rejection);
  if (!tree) return std::nullopt;
  const Node explain = Node(*tree)["ExplainStmt"];
  if (explain["options"]) refuse("EXPLAIN with an option");
  Context context;
  context.tables = tables;
  context.parameters = parameters;
  context.locale = locale;
  gather_output_names(Node(*tree), context.output_names);
  try {
    const OuterLookup none = [](std::span<const std::string>) { return std::optional<Value>(); };
    const Relation result =
        query(explain ? explain["query"] : Node(*tree), context, none, Use::kResult);
    Translation translation{context.statement(result.sql)};
    if (explain) return Translation{"EXPLAIN " + translation.sql};
    for (const Field& column : result.columns)
      translation.columns.push_back({column.name, resolved(column.value).type});
    translation.keeps_fraction = context.kept_fractions > 0;
    return translation;
  } catch (const ForeignTable& cause) {
    rejection = cause.what();
  } catch (const NotPostgres& cause) {
    rejection = cause.what();
    // Nothing shows that its author meant ClickHouse's SQL.
    if (const std::string construct = ambiguous_construct(Node(*tree)); !construct.empty()) {
      reject(
          fmt::format(
              "{}. As ClickHouse's SQL, {} might give another answer over this cube of PostgreSQL.",
              rejection, construct),
          "Write it as PostgreSQL takes it. In place of an alias, repeat its expression.");
    }
  }
  return std::nullopt;
}

}  // namespace assay::sql::translation
