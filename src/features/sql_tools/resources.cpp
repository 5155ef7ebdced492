#include "features/sql_tools/tools.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

constexpr std::int64_t kOfferedResults = 1000;

mcp::PromptArgument table_variable(const warehouse::Warehouse& warehouse) {
  return {.name = "table",
          .choices = [&warehouse](const mcp::Texts& filled, const mcp::Call& call) {
            const warehouse::Source& source = warehouse.source({}, call.context);
            const auto given = filled.find("database");
            const CallContext context = warehouse.timed(call.context);
            const std::string database =
                source.database(given == filled.end() ? "" : given->second, context);
            return source.engine->tables(database, context).names;
          }};
}

mcp::PromptArgument result_variable(const warehouse::Warehouse& warehouse) {
  return {.name = "result_id",
          .choices = [&warehouse](const mcp::Texts& /*filled*/, const mcp::Call& call) {
            return warehouse.receipts().recent_ids(call.caller, kOfferedResults);
          }};
}

}  // namespace

void add_resources(mcp::Registry& registry, const warehouse::Warehouse& warehouse) {
  registry.add(mcp::ResourceTemplate{
      .prefix = "assay://tables/",
      .variables = {toolkit::database_argument_with_choices(warehouse), table_variable(warehouse)},
      .name = "table",
      .description = "A table's columns, as describe_table gives them.",
      .tool = "describe_table"});
  registry.add(mcp::ResourceTemplate{
      .prefix = "assay://results/",
      .variables = {result_variable(warehouse)},
      .name = "result",
      .description = "A stored result and its receipt, as get_result gives them.",
      .tool = "get_result"});
}

}  // namespace assay::sql_tools
