#include "features/sql_tools/tools.h"

namespace assay::warehouse {
namespace {

constexpr std::int64_t kOfferedResults = 1000;

mcp::Blank table_blank(const Warehouse& warehouse) {
  return {.name = "table",
          .choices = [&warehouse](const mcp::Texts& filled, const mcp::Call& call) {
            const Source& source = warehouse.source({});
            const auto given = filled.find("database");
            const Control control = warehouse.timed(call.control);
            const std::string database =
                source.database(given == filled.end() ? "" : given->second, control);
            return source.engine->tables(database, control).names;
          }};
}

mcp::Blank result_blank(const Warehouse& warehouse) {
  return {.name = "result_id",
          .choices = [&warehouse](const mcp::Texts& /*filled*/, const mcp::Call& call) {
            return warehouse.receipts().recent_ids(call.caller, kOfferedResults);
          }};
}

}  // namespace

mcp::Blank database_blank(const Warehouse& warehouse) {
  return {.name = "database",
          .description = "The database to look in.",
          .choices = [&warehouse](const mcp::Texts& /*filled*/, const mcp::Call& call) {
            std::vector<std::string> names;
            for (auto& database :
                 warehouse.source({}).engine->databases(warehouse.timed(call.control))) {
              names.push_back(std::move(database.name));
            }
            return names;
          }};
}

void add_resources(mcp::Registry& registry, const Warehouse& warehouse) {
  registry.add(
      mcp::ResourceTemplate{.prefix = "assay://tables/",
                            .variables = {database_blank(warehouse), table_blank(warehouse)},
                            .name = "table",
                            .description = "A table's columns, as describe_table gives them.",
                            .tool = "describe_table"});
  registry.add(mcp::ResourceTemplate{
      .prefix = "assay://results/",
      .variables = {result_blank(warehouse)},
      .name = "result",
      .description = "A stored result and its receipt, as get_result gives them.",
      .tool = "get_result"});
}

}  // namespace assay::warehouse
