#include "features/semantic/layer/time_types.h"

#include "features/semantic/layer/table_key.h"
#include "query/sql/builder/renderer.h"

namespace assay::semantic {
namespace {

// The types only make the SQL quicker, so they are not worth a long wait.
constexpr double kSecondsForTypes = 5;

using TypeOf = std::function<std::string(const Expr& column)>;

void add_types(Expr& expr, const TypeOf& type_of) {
  for (Expr& part : expr.parts) add_types(part, type_of);
  if (expr.kind != Expr::Kind::kInZone && expr.kind != Expr::Kind::kInstantBound) return;
  Expr& time = expr.parts[0];
  if (time.kind != Expr::Kind::kOwnColumn) return;
  if (std::string type = type_of(time); !type.empty())
    time = wrap(Expr::Kind::kTyped, std::move(time), std::move(type));
}

}  // namespace

TimeTypes::Types TimeTypes::types_of(const sql::TableName& table, const warehouse::Source& source,
                                     const CallContext& context) const {
  const CallContext brief = context.with_timeout(kSecondsForTypes);
  const std::string key = table_key(source, table, context);
  if (auto known = tables_.find(key);
      known &&
      (known->version.empty() || known->version == source.engine->table_version(known->table)))
    return std::move(*known);
  Types types;
  try {
    types.table = source.table(table.database, table.table, brief);
    types.version = source.engine->table_version(types.table);
    for (const engine::ColumnDescription& each :
         source.engine->describe(types.table, brief).columns)
      types.by_column[each.name] = each.type;
  } catch (const Error&) {
    context.check();
  }
  tables_.keep(key, types);
  return types;
}

std::optional<Plan> TimeTypes::added_to(const Plan& plan, const Model& model,
                                        const warehouse::Source& source,
                                        const CallContext& context) const {
  if (model.format != Model::Format::kCube ||
      !source.engine->dialect().renderer().gains_from_types())
    return std::nullopt;
  Plan typed = plan;
  bool has_one = false;
  for (Step& step : typed.steps) {
    Select& select = step.select;
    const TypeOf type_of = [&](const Expr& column) -> std::string {
      const auto is_cube = [&](const From& from) {
        return from.alias == column.table && from.kind != From::Kind::kStep;
      };
      if (!is_cube(select.from) && std::ranges::none_of(select.joins, is_cube, &JoinClause::from))
        return "";
      if (std::ranges::count(model.tables, column.table, &Table::alias) != 1) return "";
      const sql::TableName table = std::ranges::find(model.tables, column.table, &Table::alias)
                                       ->stored_table(/*with_its_columns=*/true);
      if (table.table.empty()) return "";
      const auto types = types_of(table, source, context).by_column;
      const auto found = types.find(sql::unquoted(column.text));
      if (found == types.end()) return "";
      has_one = true;
      return found->second;
    };
    for (Output& output : select.outputs) add_types(output.value, type_of);
    for (Expr& condition : select.conditions) add_types(condition, type_of);
  }
  return has_one ? std::optional(std::move(typed)) : std::nullopt;
}

}  // namespace assay::semantic
