assay_library(query/engine USES query/sql)
assay_library(query/engine/clickhouse USES query/engine query/sql query/sql/builder LINKS ${CCTZ})
assay_library(query/engine/embedded
  USES query/engine query/engine/clickhouse query/files query/files/conversion query/files/parquet
       query/files/text query/files/values query/sql
  LINKS ${SECCOMP} ${CMAKE_DL_LIBS})
assay_library(query/engine/exact
  USES query/engine query/engine/clickhouse query/guard/clickhouse query/sql)
assay_library(query/engine/postgres
  USES query/engine query/engine/clickhouse query/sql query/sql/builder query/sql/postgres
  LINKS PostgreSQL::PostgreSQL)
assay_library(query/engine/remote
  USES base/http query/engine query/engine/clickhouse query/sql
  LINKS ${ZSTD})
assay_library(query/engine/file_columns USES query/engine query/engine/exact query/sql)
assay_ignore_string_overruns(assay_query_engine_exact)
