assay_library(query/sources
  USES base/config platform/store platform/store/postgres query/engine/embedded query/engine/exact
       query/engine/file_columns query/engine/postgres query/engine/remote query/files
       query/files/options query/guard/clickhouse query/guard/postgres query/sql query/warehouse
       query/warehouse/copies
  OPTIMISE -Os)
assay_starts_children(assay_query_sources)
