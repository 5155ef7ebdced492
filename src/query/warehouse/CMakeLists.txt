assay_library(query/warehouse
  USES platform/store query/engine query/engine/postgres query/groups query/guard
       query/guard/clickhouse query/policy query/sql query/sql/text)
assay_library(query/warehouse/copies
  USES platform/store query/engine query/engine/clickhouse query/engine/embedded query/engine/exact
       query/engine/postgres query/engine/remote query/files query/files/parquet query/files/values
       query/policy query/sql query/sql/postgres query/sql/text query/warehouse query/warehouse/xlsx
  LINKS ${ZSTD})
assay_library(query/warehouse/xlsx USES query/engine LINKS ${UTF8PROC} ${XLSXWRITER})
assay_library(query/warehouse/sandbox
  USES platform/store query/engine query/engine/clickhouse query/engine/embedded query/engine/exact
       query/guard/clickhouse query/sql query/warehouse query/warehouse/copies)
assay_library(query/warehouse/policy
  USES query/engine query/guard query/policy query/sql query/sql/postgres query/sql/text
       query/warehouse)
