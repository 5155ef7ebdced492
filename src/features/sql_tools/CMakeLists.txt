assay_library(features/sql_tools
  USES base/yaml query/engine/clickhouse query/sql query/warehouse query/warehouse/copies
       query/warehouse/sandbox server/mcp toolkit
  LINKS yaml-cpp)
