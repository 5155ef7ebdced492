#include "sql/translation/translation.h"

#include "sql/translation/conversion.h"
#include "sql/translation/query.h"

namespace assay::sql::translation {
namespace {

void gather_output_names(Node node, std::set<std::string>& names) {
  if (const Node name = node["ResTarget"]["name"]) names.emplace(name.text());
  for (const Node item : node.items()) gather_output_names(item, names);
  for (const auto& [key, member] : node.members()) gather_output_names(member, names);
}

}  // namespace

bool may_be_postgres(std::string_view sql) {
  return read_query(sql).has_value();
}

std::optional<Translation> translate(std::string_view sql,
                                     std::span<const std::optional<std::string>> parameters,
                                     std::span<const Table> tables, const Locale& locale) {
  const std::optional<json::Value> tree = read_query(sql);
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
    return translation;
  } catch (const NotPostgres&) {
    return std::nullopt;
  }
}

}  // namespace assay::sql::translation
