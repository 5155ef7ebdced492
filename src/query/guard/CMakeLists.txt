assay_library(query/guard USES query/sql)
assay_library(query/guard/clickhouse
  USES query/engine query/engine/clickhouse query/guard query/sql)
assay_library(query/guard/postgres
  USES query/engine query/guard query/sql query/sql/postgres
  LINKS simdjson::simdjson)
