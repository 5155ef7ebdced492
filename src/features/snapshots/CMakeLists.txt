assay_library(features/snapshots
  USES base/calendar platform/store query/engine query/engine/clickhouse query/engine/postgres
       query/sql query/sql/text query/sql/translation query/warehouse query/warehouse/copies)
assay_library(features/snapshots/module
  USES features/catalog/module features/snapshots features/snapshots/tools toolkit
  OPTIMISE -Os)
assay_library(features/snapshots/pivot
  USES base/calendar query/engine query/sql/builder query/warehouse)
assay_library(features/snapshots/tools
  USES base/calendar features/catalog/finder features/snapshots features/snapshots/pivot
       query/engine query/sql/builder query/warehouse server/mcp toolkit
  OPTIMISE -Os)
