assay_library(compat/clickhouse
  USES query/engine/embedded query/guard/clickhouse query/policy query/sql query/warehouse
       server/mcp
  OPTIMISE -Os)
assay_library(compat/clickhouse/module
  USES base/content compat/clickhouse query/sources toolkit
  OPTIMISE -Os)
